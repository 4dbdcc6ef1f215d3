"""Settings for agent integrations."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Hooks:
    rounds: Literal["off", "remind", "record"] = "off"
