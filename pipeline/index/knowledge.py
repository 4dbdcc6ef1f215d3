"""Feeds facts and day summaries to the search index."""

from collections.abc import Iterator
from datetime import date

from memwell.pipeline.fact import Fact
from memwell.pipeline.index.rows import Row, documents, label, number_for
from memwell.pipeline.index.shelf import Batch, Feed, Position
from memwell.pipeline.ltm.read import changes, revision
from memwell.pipeline.store import Store
from memwell.pipeline.times import day_bounds, format_time

SUMMARY = "summary.day"
# The project of facts that hold in every project.
EVERYWHERE = label("project", "")


def fact_row(fact: Fact) -> Row:
    # The quote is searched too, as it has the speaker's own words for the thing.
    return Row(
        id=fact.id,
        timestamp=fact.valid_from,
        type=f"fact.{fact.kind}",
        source=fact.extractor,
        project=fact.project,
        speaker=fact.subject,
        tags=f"{fact.kind} {fact.quote[:500]}",
        part=0,
        parts=1,
        text=fact.text,
    )


def _read(store: Store, position: Position, batch: Batch) -> Iterator[Position]:
    changed = changes(store, position.get("version", 0))
    if changed.reset and batch.snapshot.size:
        for layer in ("ltm", "mtm"):
            batch.delete(label("layer", layer))
    for fact_id in changed.removed_facts:
        batch.delete(label("id", fact_id))
    for fact in changed.facts:
        _replace(batch, fact_row(fact), "ltm", "closed" if fact.valid_to else "")
    for day in changed.days:
        _replace(batch, _summary_row(store, day), "mtm", "")
    yield {"version": changed.revision}


def _summary_row(store: Store, day: date) -> Row:
    start = format_time(day_bounds(day, store.zone)[0])
    return Row(f"summary:{day}", start, SUMMARY, "summary", None, None, "", 0, 1, "")


def _replace(batch: Batch, row: Row, layer: str, state: str) -> None:
    if batch.snapshot.size:
        batch.delete(label("id", row.id))
    labels = [label("id", row.id), label("layer", layer), label("project", row.project or "")]
    turn = number_for(row.id)
    for document in documents(row, " ".join([*labels, state]), turn, turn) if row.text else ():
        batch.add(document)


KNOWLEDGE = Feed("knowledge", revision, _read)
