"""Reaches into payloads, in which anything may be null, absent or of another type."""

from typing import Any


def dig(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *paths: str) -> str:
    """The first text at any of the dotted paths, or none."""
    return next((text for path in paths if isinstance(text := dig(value, path), str) and text), "")


def list_at(value: Any, path: str) -> list[Any]:
    found = dig(value, path)
    return found if isinstance(found, list) else []
