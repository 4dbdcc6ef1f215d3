"""An event as one line of the log."""

import re
from datetime import UTC

import orjson

from memwell.pipeline import jsonio
from memwell.pipeline.errors import BadRecord
from memwell.pipeline.event import MemoryEvent
from memwell.pipeline.redact.redactor import Redactor
from memwell.pipeline.times import normalize_time

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def encode(event: MemoryEvent, redactor: Redactor) -> bytes:
    """The event's line. The event is changed to match it: redacted, and valid Unicode."""
    try:
        line = orjson.dumps(event.to_dict())
    except TypeError:
        _mend_surrogates(event)
        line = jsonio.dumps(event.to_dict())
    if redactor.may_hold_secret(line):
        event.data = redactor.value(event.data)
        event.metadata = redactor.value(event.metadata)
        line = jsonio.dumps(event.to_dict())
    return line


def _mend_surrogates(event: MemoryEvent) -> None:
    """UTF-8 cannot hold half of a surrogate pair, so each becomes U+FFFD and is noted."""
    import json

    text = json.dumps([event.data, event.metadata], ensure_ascii=False)
    if found := _LONE_SURROGATE.findall(text):
        event.data, event.metadata = json.loads(_LONE_SURROGATE.sub("\ufffd", text))
        event.metadata["replacedSurrogates"] = [f"U+{ord(half):04X}" for half in found[:100]]


def decode(line: bytes) -> MemoryEvent | None:
    """The event on a line, or None if the line is damaged."""
    try:
        record = jsonio.loads(line)
        event = MemoryEvent(
            id=record["id"],
            timestamp=normalize_time(record["timestamp"], UTC),
            type=record["type"],
            data=record["data"],
            metadata=record.get("metadata") or {},
        )
    except (BadRecord, KeyError, TypeError):
        return None
    whole = type(event.id) is str and type(event.type) is str and type(event.metadata) is dict
    return event if whole else None
