"""Settings for recall."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Semantic:
    model: str | None = None  # Naming one turns semantic search on.
    base_url: str | None = None
