"""What a store holds, and the disk that it takes."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memwell.pipeline.store import Store

_LAYERS = ("stm", "mtm", "ltm", "index", "llm", "retained", "rejects", "state")


@dataclass(frozen=True)
class Stats:
    home: str
    events: int
    days: int
    first_day: str | None
    last_day: str | None
    families: dict[str, int]
    rejected: int
    disk_bytes: dict[str, int]


def store_stats(store: Store) -> Stats:
    partitions = [each for each in store.log.partitions().values() if each.events]
    families: Counter[str] = Counter()
    for partition in partitions:
        families[partition.family] += partition.events
    days = {partition.day for partition in partitions}
    return Stats(
        home=str(store.home),
        events=families.total(),
        days=len(days),
        first_day=min(days, default=None),
        last_day=max(days, default=None),
        families=dict(families.most_common()),
        rejected=store.rejects.count(),
        disk_bytes={layer: _folder_bytes(store.home / layer) for layer in _LAYERS},
    )


def _folder_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # Indexes drop files while they merge.
            total += path.stat().st_size if path.is_file() else 0
    return total
