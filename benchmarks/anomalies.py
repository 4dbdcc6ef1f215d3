"""How many faults the default anomaly setting catches, and on what share of days it cries wolf.

python -m benchmarks.anomalies [--nab FOLDER] [--seeds N]

Each series goes into a fresh store through `Memory`. A window is caught if an anomaly fact cites
a reading inside it. A day has a false alarm if a fact cites a reading on it outside every window.
"""

import argparse
import csv
import json
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.synthetic_series import FAULTS, KINDS, Series, make_series
from memwell import Memory


@dataclass(frozen=True)
class Score:
    caught: int = 0
    windows: int = 0
    false_days: int = 0
    days: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def score(series: Series) -> Score:
    with TemporaryDirectory() as home:
        Path(home, "memwell.toml").write_text('timezone = "UTC"\n')
        with Memory(home) as memory:
            memory.log_many(
                {
                    "id": str(n),
                    "timestamp": time,
                    "type": "sensor.reading",
                    "data": {"sensor": "probe", "values": {"value": value}},
                }
                for n, (time, value) in enumerate(zip(series.times, series.values, strict=True))
            )
            facts = memory.search_facts(kind="anomaly", history=True)
    alarms = [series.times[int(event_id)] for fact in facts for event_id in fact.event_ids]
    inside = [[at for at in alarms if start <= at <= end] for start, end in series.windows]
    false_days = {at.date() for at in set(alarms).difference(*inside)}
    days = {time.date() for time in series.times}
    return Score(sum(map(bool, inside)), len(inside), len(false_days), len(days))


def read_nab(folder: Path) -> dict[str, Series]:
    """The series that `windows.json` in this folder labels."""

    def moment(text: str) -> datetime:
        return datetime.fromisoformat(text).replace(tzinfo=UTC)

    found = {}
    for name, windows in json.loads((folder / "windows.json").read_text()).items():
        rows = list(csv.DictReader((folder / name).read_text().splitlines()))
        found[name] = Series(
            [moment(row["timestamp"]) for row in rows],
            [float(row["value"]) for row in rows],
            [(moment(start), moment(end)) for start, end in windows],
        )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nab", type=Path, help="a folder of NAB's CSV files and windows.json")
    parser.add_argument("--seeds", type=int, default=2, help="series of each kind and fault")
    args = parser.parse_args()
    print(f"{'series':42}{'caught':>8}{'false days':>18}  missed")
    for name, series in read_nab(args.nab).items() if args.nab else ():
        _show(name, score(series), [])
    for kind in KINDS if args.seeds else ():
        runs = [
            (fault, score(make_series(kind, fault, seed)))
            for fault in (None, *FAULTS)
            for seed in range(args.seeds)
        ]
        missed = [fault for fault, result in runs if fault and not result.caught]
        _show(kind, sum((result for _, result in runs), Score()), missed)


def _show(name: str, result: Score, missed: list[str]) -> None:
    caught = f"{result.caught}/{result.windows}"
    false_days = f"{result.false_days}/{result.days} = {result.false_days / result.days:.1%}"
    print(f"{name:42}{caught:>8}{false_days:>18}  {', '.join(missed)}".rstrip(), flush=True)


if __name__ == "__main__":
    main()
