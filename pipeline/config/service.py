"""Settings for the daemon and the flows."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Http:
    host: str = "127.0.0.1"
    port: int = 8765
    token: str | None = field(default=None, metadata={"env": "MEMWELL_TOKEN"})


@dataclass(frozen=True)
class Flows:
    cron: str = "0 * * * *"
    retention_cron: str = "30 3 * * *"


@dataclass(frozen=True)
class Forward:
    url: str | None = None
    token: str | None = field(default=None, metadata={"env": "MEMWELL_FORWARD_TOKEN"})
