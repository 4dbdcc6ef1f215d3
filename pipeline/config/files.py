"""Settings for reading and watching files."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Watch:
    """A `[[watch]]` entry: a file or folder that `memwell run` tails."""

    path: str
    format: str | None = None
    project: str | None = None
    timezone: str | None = None
    sensor: str | None = None
    date_order: str | None = None


@dataclass(frozen=True)
class Files:
    exclude: list[str] = field(default_factory=list)  # Globs of paths that are never read.
