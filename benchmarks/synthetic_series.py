"""Seeded sensor series of many kinds, healthy or with a fault injected."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from statistics import median

START = datetime(2025, 1, 6, tzinfo=UTC)
FAULTS = ("spike", "outage", "shift", "stuck")

# Each kind is given its random source and the time of each reading, in days since a Monday.
Kind = Callable[[random.Random, list[float]], list[float]]


@dataclass(frozen=True)
class Series:
    times: list[datetime]
    values: list[float]
    windows: list[tuple[datetime, datetime]]  # Where an alarm is right.


def wander(rng: random.Random, days: list[float], memory_days: float) -> Iterator[float]:
    """Noise of unit size that forgets its past over about `memory_days`."""
    keep, value = math.exp(-(days[1] - days[0]) / memory_days), rng.gauss(0, 1)
    for _ in days:
        value = keep * value + math.sqrt(1 - keep**2) * rng.gauss(0, 1)
        yield value


def wave(day: float) -> float:
    return -math.cos(2 * math.pi * (day - 0.1))


def at_work(day: float) -> bool:
    return day % 7 < 5 and 8 <= day % 1 * 24 < 18


def noise(rng: random.Random, days: list[float]) -> list[float]:
    return [rng.gauss(50, 2) for _ in days]


def daily(rng: random.Random, days: list[float]) -> list[float]:
    return [20 + 5 * wave(day) + rng.gauss(0, 0.4) for day in days]


def weekly(rng: random.Random, days: list[float]) -> list[float]:
    return [200 + 900 * at_work(day) + rng.gauss(0, 25) for day in days]


def traffic(rng: random.Random, days: list[float]) -> list[float]:
    demand = ((1.3 + wave(day)) * (1 if day % 7 < 5 else 0.6) for day in days)
    moods = wander(rng, days, 0.5)
    return [
        5000 * each * (1 + 0.05 * mood) * rng.gauss(1, 0.04)
        for each, mood in zip(demand, moods, strict=True)
    ]


def spiky(rng: random.Random, days: list[float]) -> list[float]:
    chance = rng.choice((0.3, 1, 4)) * (days[1] - days[0])
    return [rng.gauss(10, 1) + (rng.random() < chance) * rng.uniform(30, 80) for _ in days]


def heavy_tailed(rng: random.Random, days: list[float]) -> list[float]:
    return [rng.lognormvariate(3, 0.8) * (1.5 + wave(day) / 2) for day in days]


def bursty(rng: random.Random, days: list[float]) -> list[float]:
    return [round(20 * math.exp(0.6 * mood + rng.gauss(0, 0.4))) for mood in wander(rng, days, 0.2)]


def scheduled(rng: random.Random, days: list[float]) -> list[float]:
    """A server with a nightly job, and a bigger one on Wednesdays."""
    jobs = (30 * (2 <= day % 1 * 24 < 3) + 55 * (2.5 <= day % 7 < 2.6) for day in days)
    return [8 + job + rng.expovariate(1) for job in jobs]


def flat(rng: random.Random, days: list[float]) -> list[float]:
    return [round(4 + 0.03 * mood, 1) for mood in wander(rng, days, 0.3)]


def seasonal(rng: random.Random, days: list[float]) -> list[float]:
    """Outdoor temperature: the year, the day and the weather."""
    phase = rng.uniform(0, 365)
    return [
        12 + 10 * wave((day + phase) / 365) + 4 * wave(day) + 2.5 * weather + rng.gauss(0, 0.2)
        for day, weather in zip(days, wander(rng, days, 3), strict=True)
    ]


def drifting(rng: random.Random, days: list[float]) -> list[float]:
    return [40 + 0.15 * day + 2 * wave(day) + rng.gauss(0, 0.5) for day in days]


def counter(rng: random.Random, days: list[float]) -> list[float]:
    """What a meter adds at each reading. `make_series` sums it."""
    return [(1.5 + wave(day)) * rng.uniform(0.7, 1.3) for day in days]


KINDS: dict[str, Kind] = {
    kind.__name__.replace("_", "-"): kind
    for kind in (
        *(noise, daily, weekly, traffic, spiky, heavy_tailed, bursty, scheduled),
        *(flat, seasonal, drifting, counter),
    )
}


def make_series(kind: str, fault: str | None, seed: int, length_days: int = 90) -> Series:
    rng = random.Random(f"{kind} {fault} {seed}")
    per_day = rng.choice((24, 48, 96))
    offset = rng.randrange(7)
    days = [offset + n / per_day for n in range(length_days * per_day)]
    values = KINDS[kind](rng, days)
    times = [START + timedelta(minutes=round(day * 1440)) for day in days]
    windows = []
    if fault:
        # From ten in the morning of a Tuesday, Wednesday or Thursday, after at least three weeks.
        day = 7 * rng.randrange(4, length_days // 7 - 1) + rng.randrange(1, 4) - offset
        first = day * per_day + per_day * 10 // 24
        last = _inject(fault, values, first, per_day)
        windows.append((times[first], times[last] + timedelta(days=1)))
    return Series(times, list(accumulate(values)) if kind == "counter" else values, windows)


def _inject(fault: str, values: list[float], first: int, per_day: int) -> int:
    """Change the values in place, and return the index at which the fault has shown itself."""
    recent = sorted(values[first - 21 * per_day : first])
    spread = max(recent[-1] - recent[0], 0.1 * abs(median(recent)))
    if fault == "spike":
        values[first] = recent[-1] + spread
        return first
    if fault == "shift":
        values[first:] = [value + spread / 2 for value in values[first:]]
        return first + per_day
    last = first + per_day * (8 if fault == "outage" else 20) // 24
    values[first:last] = [0 if fault == "outage" else values[first]] * (last - first)
    return last
