"""Settings for judging sensor readings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Threshold:
    series: str  # A glob over "sensor.value" names.
    above: float | None = None
    below: float | None = None
