"""Scores candidates by their own words, their neighbours', their speaker and their time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from memwell.pipeline.event import AGENT_RESPONSE
from memwell.pipeline.index.rows import OUTPUT_TYPES, Row
from memwell.pipeline.index.terms import folded, terms
from memwell.pipeline.recall.candidates import TOLD_WITHIN, Candidate
from memwell.pipeline.recall.inquiry import NAME, Inquiry
from memwell.pipeline.times import read_time

K1 = 1.0
B = 0.3
USUAL_LENGTH = 30
AFTER_QUESTION = 0.7
BEFORE = 0.4
AFTER = 0.3
TWO_AWAY = 0.3
THREAD = 0.5
PAIR = 0.2
NAMED = 1.5
IN_PERIOD = 3.0
SOON_AFTER = 2.0
LONG_REPLY = 0.6
OUTPUT = 0.4
SUBSTANCE = 0.1
ASKS = 1.0
IDENTIFIER = 0.5


@dataclass(slots=True)
class Scored:
    candidate: Candidate
    row: Row  # Its best passage.
    strengths: dict[int, float]  # For each concept that it holds, by position.
    length: int
    bonus: float
    score: float = 0.0
    confidence: float = 0.0


def rank(candidates: Sequence[Candidate], inquiry: Inquiry) -> list[Scored]:
    """Best first; of equals, the newest."""
    reader = _Reader(inquiry)
    by_turn = {candidate.turn: reader.read(candidate) for candidate in candidates}
    for turn, scored in by_turn.items():
        evidence = dict(scored.strengths)
        for step, share in ((-1, BEFORE), (1, AFTER), (-2, TWO_AWAY), (2, TWO_AWAY)):
            if near := by_turn.get(turn + step):
                asked = step == -1 and "?" in near.row.text
                for at, strength in near.strengths.items():
                    borrowed = strength * (AFTER_QUESTION if asked else share)
                    evidence[at] = max(evidence.get(at, 0.0), borrowed)
        reader.judge(scored, evidence)
    return in_order([scored for scored in by_turn.values() if scored.score > 0])


def in_order(ranked: list[Scored]) -> list[Scored]:
    return sorted(ranked, key=lambda s: (s.score, s.row.timestamp[:-1], s.row.id), reverse=True)


class _Reader:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        concepts = inquiry.concepts
        self._weights = [c.weight * (NAME if c.is_name else 1) for c in concepts]
        self._forms = {
            term: (at, share) for at, c in enumerate(concepts) for term, share in c.forms.items()
        }
        self._names = {term: at for term, (at, _) in self._forms.items() if concepts[at].is_name}
        self._identifiers = [
            (re.compile(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])"), self._weight_of(text))
            for text in inquiry.identifiers
        ]

    def read(self, candidate: Candidate) -> Scored:
        return max(
            (self._read_passage(candidate, row) for row in candidate.rows),
            key=lambda scored: (self._sum(scored.strengths) + scored.bonus, -scored.row.part),
        )

    def judge(self, scored: Scored, evidence: dict[int, float]) -> None:
        row = scored.row
        score = self._sum(evidence) + scored.bonus + bool(self._inquiry.phrases)
        score *= 1 + THREAD * scored.candidate.thread_score
        score *= (min(scored.length + 1, USUAL_LENGTH) / USUAL_LENGTH) ** SUBSTANCE
        named = self._named(row)
        if named:
            score *= NAMED
        if row.type in OUTPUT_TYPES:
            score *= OUTPUT
        elif row.type == AGENT_RESPONSE and row.parts > 1:
            score *= LONG_REPLY
        if row.text.endswith("?"):
            score *= ASKS
        scored.score = round(score * self._timeliness(row), 4)
        total = sum(self._weights) or 1
        scored.confidence = round(
            min(1, self._sum({at: min(1, s) for at, s in evidence.items()}) / total), 2
        )

    def _read_passage(self, candidate: Candidate, row: Row) -> Scored:
        found, forms = terms(f"{row.text} {row.tags}"), self._forms
        places = [(place, *forms[term]) for place, term in enumerate(found) if term in forms]
        counts: dict[int, float] = {}
        for _, at, share in places:
            counts[at] = counts.get(at, 0.0) + share
        norm = K1 * (1 - B + B * len(found) / USUAL_LENGTH)
        strengths = {at: count * (K1 + 1) / (count + norm) for at, count in counts.items()}
        pairs = {
            (min(a, b), max(a, b))
            for (here, a, _), (there, b, _) in pairwise(places)
            if a != b and there - here <= 2
        }
        bonus = PAIR * sum(min(self._weights[a], self._weights[b]) for a, b in sorted(pairs))
        if self._identifiers and places:
            text = folded(row.text)
            bonus += IDENTIFIER * sum(w for whole, w in self._identifiers if whole.search(text))
        return Scored(candidate, row, strengths, len(found), bonus)

    def _sum(self, strengths: dict[int, float]) -> float:
        return sum(self._weights[at] * strength for at, strength in strengths.items())

    def _weight_of(self, text: str) -> float:
        return self._sum({self._forms[t][0]: 1.0 for t in terms(text) if t in self._forms})

    def _named(self, row: Row) -> list[int]:
        if not self._names:
            return []
        found = terms(f"{row.speaker or ''} {row.project or ''}")
        return [self._names[term] for term in found if term in self._names]

    def _timeliness(self, row: Row) -> float:
        if not (period := self._inquiry.period):
            return 1.0
        moment = read_time(row.timestamp)
        if period.covers(moment):
            return IN_PERIOD
        late = period.until and period.until <= moment < period.until + TOLD_WITHIN
        return SOON_AFTER if late else 1.0
