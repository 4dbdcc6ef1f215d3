"""Replaces secrets with a marker before anything is written."""

import re
from collections.abc import Sequence
from typing import Any


class Redactor:
    def __init__(self, patterns: Sequence[str] = (), *, enabled: bool = True) -> None:
        self._patterns = [re.compile(pattern) for pattern in patterns] if enabled else []

    def may_hold_secret(self, serialized: bytes) -> bool:
        return bool(self._patterns)

    def text(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub("[REDACTED:custom]", text)
        return text

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.value(child) for key, child in value.items()}
        return self.text(value) if isinstance(value, str) else value
