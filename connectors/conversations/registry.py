"""The conversation formats, in the order in which they are tried."""

from collections.abc import Sequence

from memwell.connectors.conversations import (
    aider,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    gemini,
    openai_chat,
)
from memwell.connectors.formats import Format

FORMATS: Sequence[Format] = (
    aider.FORMAT,  # First, since Markdown can quote any of the JSON formats.
    claude_code.FORMAT,
    codex.FORMAT,
    gemini.FORMAT,
    chatgpt.FORMAT,
    claude_ai.FORMAT,
    openai_chat.FORMAT,
)
