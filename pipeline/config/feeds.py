"""Settings for GitHub and for sensor feeds."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class GitHub:
    secret: str | None = field(default=None, metadata={"env": "MEMWELL_GITHUB_SECRET"})
    token: str | None = field(default=None, metadata={"env": "GITHUB_TOKEN"})
    api_url: str = "https://api.github.com"
    repositories: list[str] = field(default_factory=list)  # Synced on `sync_cron`.
    sync_cron: str = "*/30 * * * *"


@dataclass(frozen=True)
class Sensors:
    missing: list[str] = field(default_factory=list)  # Markers of a missing value.


@dataclass(frozen=True)
class Mqtt:
    host: str
    topics: list[str]
    port: int | None = None
    username: str | None = None
    password: str | None = None
    tls: bool = False


@dataclass(frozen=True)
class Poll:
    url: str
    sensor: str
    seconds: float = 60
