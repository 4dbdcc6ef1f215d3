"""Feeds the log's events to the search index."""

from collections.abc import Iterator
from functools import lru_cache

from memwell.pipeline.event import (
    AGENT_RESPONSE,
    SENSOR_READING,
    USER_MESSAGE,
    MemoryEvent,
    tags_of,
)
from memwell.pipeline.event import label as metadata_text
from memwell.pipeline.event_text import event_text
from memwell.pipeline.index.rows import Row, documents, label, number_for
from memwell.pipeline.index.shelf import Batch, Feed, Position
from memwell.pipeline.index.terms import terms
from memwell.pipeline.stm.partition import Partition
from memwell.pipeline.store import Store

DIALOGUE_TYPES = (USER_MESSAGE, AGENT_RESPONSE)


def event_row(event: MemoryEvent) -> Row:
    tags = tags_of(event) if "tags" in event.metadata else []
    if not event.type.startswith("conversation."):
        tags.append(event.type)
    return Row(
        event.id,
        event.timestamp,
        event.type,
        metadata_text(event, "source"),
        metadata_text(event, "project"),
        metadata_text(event, "userId"),
        " ".join(tags)[:500],
        0,
        1,
        event_text(event),
    )


def _read(store: Store, position: Position, batch: Batch) -> Iterator[Position]:
    version = store.log.version()  # First, so that a later append is never taken as read.
    partitions = store.log.partitions()
    done: dict[str, list[int]] = {}
    for name, (generation, size) in position.get("partitions", {}).items():
        if name in partitions and partitions[name].generation == generation:
            done[name] = [generation, size]
        else:
            batch.delete(label("partition", name))
    for name, partition in partitions.items():
        start = done[name][1] if name in done else 0
        if start < partition.size:
            _add_partition(store, partition, start, batch)
            done[name] = [partition.generation, partition.size]
            yield {"partitions": dict(done)}
    yield {"partitions": done, "version": version}


def _add_partition(store: Store, partition: Partition, start: int, batch: Batch) -> None:
    lengths: dict[int, int] = {}
    for _, event in store.log.scan(partition, start):
        batch.items += 1
        conversation = metadata_text(event, "conversationId")
        marker = ""
        if (run := _run_of(event, conversation)) is None:
            turn = number_for(event.id)
        else:
            first = number_for(f"{partition.name} {run}")
            marker = f" run:{first}"
            if first not in lengths:
                lengths[first] = batch.snapshot.count("labels", marker[1:]) if start else 0
            if lengths[first] and event.type == SENSOR_READING:
                continue
            turn = first + lengths[first]
            lengths[first] += 1
        row = event_row(event)
        labels, thread = _labels(partition.name, row.type, row.project, row.speaker, conversation)
        for document in documents(row, labels, turn, thread or turn):
            if marker:  # On the first passage alone, so that counting it counts events.
                document.add_text("labels", marker)
                marker = ""
            batch.add(document)


def _run_of(event: MemoryEvent, conversation: str | None) -> str | None:
    """Names the events of a day that are numbered together.

    A conversation's turns are, so that each can find its neighbours. So are readings that differ
    only in their numbers: the first stands for them all, and roll-ups answer for the rest.
    """
    if event.type in DIALOGUE_TYPES:
        return conversation
    data = event.data
    if event.type == SENSOR_READING and isinstance(data, dict):
        values = data.get("values")
        if isinstance(values, dict):
            states = [(name, isinstance(value, str) and value) for name, value in values.items()]
            return f"{data.get('sensor')} {event.metadata.get('project')} {states}"
    return None


@lru_cache(maxsize=4096)
def _labels(
    partition: str, type_: str, project: str | None, speaker: str | None, conversation: str | None
) -> tuple[str, int]:
    labels = [label("partition", partition), label("type", type_)]
    labels += [label("name", term) for term in terms(f"{speaker or ''} {project or ''}")]
    if project:
        labels.append(label("project", project))
    if conversation:
        labels.append(label("conversation", conversation))
    return " ".join(labels), number_for(conversation) if conversation else 0


EVENTS = Feed("events", lambda store: store.log.version(), _read)
