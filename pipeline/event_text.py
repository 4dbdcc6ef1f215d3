"""What an event says, as a person would read it."""

from collections.abc import Iterator
from typing import Any

from memwell.pipeline.event import ROUND, SENSOR_READING, TOOL_CALL, MemoryEvent

_TEXT_KEYS = ("message", "content", "text")


def event_text(event: MemoryEvent) -> str:
    """The text that is searched, quoted and shown. Any type and any data give one."""
    data = event.data
    if not isinstance(data, dict):
        return "\n".join(_lines(data, ""))
    if event.type.startswith("conversation."):
        for key in _TEXT_KEYS:
            if isinstance(text := data.get(key), str):
                return text
        if event.type == TOOL_CALL and "tool" in data:
            return " ".join((str(data["tool"]), "\n".join(_lines(data.get("input"), ""))))
    elif event.type == SENSOR_READING and isinstance(data.get("values"), dict):
        return _reading(data)
    elif event.type == ROUND and "body" in data:
        return "\n".join(_lines([data.get("title"), data["body"], data.get("keywords")], ""))
    elif "payload" in data and isinstance(data.get("text"), str):
        return str(data["text"])  # The connector's rendering of a bulky payload.
    return "\n".join(_lines(data, ""))


def _reading(data: dict[str, Any]) -> str:
    units = data["units"] if isinstance(data.get("units"), dict) else {}
    values = (f"{name} {value} {units.get(name, '')}" for name, value in data["values"].items())
    return f"{data.get('sensor', 'sensor')}: {', '.join(value.rstrip() for value in values)}"


def _lines(value: Any, name: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _lines(child, "" if key in _TEXT_KEYS else key)
    elif isinstance(value, list):
        for child in value:
            yield from _lines(child, name)
    elif value is not None:
        yield f"{name}: {value}" if name else str(value)
