"""Reads LoCoMo and BEAM as events, and as questions with their evidence."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

_LOCOMO_CATEGORIES = {
    1: "multi-hop",
    2: "temporal",
    3: "open-domain",
    4: "single-hop",
    5: "adversarial",
}


class Probe(NamedTuple):
    question: str
    category: str
    evidence: set[str]


class Conversation(NamedTuple):
    name: str
    events: list[dict[str, Any]]
    probes: list[Probe]


def locomo(folder: Path) -> Iterator[Conversation]:
    for path in sorted(folder.glob("*.json")):
        data, events = json.loads(path.read_text()), []
        for session in (key for key in data if re.fullmatch(r"session_\d+", key)):
            time = datetime.strptime(data[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
            for turn in data[session]:
                caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                event = _event(turn["dia_id"], time, "user", turn["text"] + caption, session)
                event["metadata"]["userId"] = turn["speaker"]
                events.append(event)
        probes = [
            Probe(
                qa["question"],
                _LOCOMO_CATEGORIES[qa["category"]],
                set(re.findall(r"D\d+:\d+", " ".join(qa.get("evidence", [])))),
            )
            for qa in data["qa"]
        ]
        yield Conversation(path.stem, events, probes)


def beam(folder: Path) -> Iterator[Conversation]:
    for chat in sorted(path.parent for path in folder.glob("*/chat.json")):
        events, time = [], datetime(2024, 1, 1)
        for batch in json.loads((chat / "chat.json").read_text()):
            for turn in (turn for exchange in batch["turns"] for turn in exchange):
                if turn.get("time_anchor"):
                    time = datetime.strptime(turn["time_anchor"], "%B-%d-%Y")
                session = f"batch_{batch['batch_number']}"
                events.append(_event(str(turn["id"]), time, turn["role"], turn["content"], session))
        questions = json.loads((chat / "probing_questions.json").read_text())
        probes = [
            Probe(each["question"], category, set(_turn_ids(each.get("source_chat_ids"))))
            for category, group in questions.items()
            for each in group
        ]
        yield Conversation(chat.name, events, probes)


def _turn_ids(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _turn_ids(child)
    elif value is not None:
        yield str(value)


def _event(id: str, time: datetime, role: str, text: str, session: str) -> dict[str, Any]:
    user = role == "user"
    return {
        "id": id,
        "timestamp": time.replace(tzinfo=UTC).isoformat(),
        "type": "conversation.user.message" if user else "conversation.agent.response",
        "data": {"message" if user else "content": text},
        "metadata": {"conversationId": session},
    }
