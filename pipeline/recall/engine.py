"""One recall across facts, summaries and events."""

from memwell.pipeline.index.events import EVENTS
from memwell.pipeline.index.knowledge import KNOWLEDGE
from memwell.pipeline.index.shelf import Shelf
from memwell.pipeline.recall.candidates import event_filters, find_candidates
from memwell.pipeline.recall.excerpt import excerpt
from memwell.pipeline.recall.hit import Hit, Question, Recollection
from memwell.pipeline.recall.inquiry import read_question
from memwell.pipeline.recall.rank import rank
from memwell.pipeline.store import Store
from memwell.pipeline.times import now


class Recaller:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.close()

    def catch_up(self) -> int:
        self._known.catch_up()
        return self._events.catch_up()[1]

    def recall(self, question: Question) -> Recollection:
        events, known = self._events.catch_up()[0], self._known.catch_up()[0]
        inquiry = read_question(question, events, known, now().astimezone(self._store.zone))
        ranked = rank(find_candidates(events, inquiry, event_filters(question, events)), inquiry)
        weights = {term: c.weight for c in inquiry.concepts for term in c.forms}
        hits = []
        for scored in ranked[: question.k]:
            row = scored.row
            line, highlights = excerpt(row.text, weights)
            hits.append(
                Hit(
                    id=row.id,
                    layer="stm",
                    text=row.text,
                    timestamp=row.timestamp,
                    score=scored.score,
                    confidence=scored.confidence,
                    event_ids=[row.id],
                    source=row.source,
                    project=row.project,
                    type=row.type,
                    speaker=row.speaker,
                    excerpt=line,
                    highlights=highlights,
                )
            )
        return Recollection(hits, inquiry.understood())

    def close(self) -> None:
        self._events, self._known = Shelf(self._store, EVENTS), Shelf(self._store, KNOWLEDGE)
