"""Settings for extracting facts from conversations."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Rules:
    files: list[str] = field(default_factory=list)  # Users' rule files, relative to the store.


@dataclass(frozen=True)
class Llm:
    model: str | None = field(default=None, metadata={"env": "MEMWELL_LLM_MODEL"})
    base_url: str | None = field(default=None, metadata={"env": "MEMWELL_LLM_BASE_URL"})
    api_key: str | None = field(default=None, metadata={"env": "OPENAI_API_KEY"})
    context_tokens: int = 8192
    daily_tokens: int = 200_000
    timeout_seconds: float = 60
