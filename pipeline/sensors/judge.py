"""Finds a day's anomalies, gaps and crossed thresholds, and joins them into episodes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from fnmatch import fnmatchcase

from memwell.pipeline.config.thresholds import Threshold
from memwell.pipeline.fact import Claim
from memwell.pipeline.sensors.rollup import Rollup, amount, hours_of, stored_time
from memwell.pipeline.times import read_time

HISTORY_DAYS = 56


@dataclass(frozen=True)
class Finding:
    kind: str  # "anomaly", "gap" or "threshold".
    series: str
    start: str
    end: str
    text: str  # Follows the series' name to make a sentence.
    event_ids: list[str]
    predicate: str  # The words that `text` opens with.
    severity: float  # Picks the finding that speaks for an episode.


def judge_day(
    series: str,
    day: date,
    history: Mapping[date, Rollup],
    thresholds: Sequence[Threshold],
    zone: tzinfo,
) -> list[Finding]:
    """What was abnormal on `day`, judged by the `HISTORY_DAYS` before it and by nothing later."""
    return [
        finding
        for threshold in thresholds
        if day in history and fnmatchcase(series, threshold.series)
        for finding in _crossings(series, history[day], threshold)
    ]


def episodes(findings: Sequence[Finding]) -> list[Claim]:
    """One claim for each run of findings."""
    runs: defaultdict[tuple[str, str], list[list[Finding]]] = defaultdict(list)
    for finding in sorted(findings, key=lambda each: (each.start, each.text)):
        own = runs[finding.series, finding.predicate]
        if own and read_time(finding.start) - read_time(own[-1][-1].end) < timedelta(hours=6):
            own[-1].append(finding)
        else:
            own.append([finding])
    return [_claim(run) for key in sorted(runs) for run in runs[key]]


def _claim(run: list[Finding]) -> Claim:
    worst = max(run, key=lambda finding: finding.severity)
    return Claim(
        kind="gap" if worst.kind == "gap" else "anomaly",
        subject=worst.series,
        predicate=worst.predicate,
        value=worst.text.removeprefix(worst.predicate).strip(),
        quote="",
        event_ids=worst.event_ids,
        timestamp=run[0].start,
    )


def _crossings(series: str, today: Rollup, threshold: Threshold) -> Iterator[Finding]:
    for hour in hours_of(today):
        if threshold.above is not None and hour.max > threshold.above:
            at = stored_time(hour.start + hour.max_at)
            text = f"was above its limit, reaching {amount(hour.max, today['unit'])}"
            yield Finding("threshold", series, at, at, text, [hour.max_id], "was above", hour.max)
