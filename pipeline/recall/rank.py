"""Scores candidates by their own words, their neighbours', their speaker and their time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from memwell.pipeline.index.events import name_labels
from memwell.pipeline.index.rows import OUTPUT_TYPES, Row
from memwell.pipeline.index.terms import folded, terms
from memwell.pipeline.recall.candidates import TOLD_WITHIN, Candidate
from memwell.pipeline.recall.confidence import meaning_confidence, word_confidence
from memwell.pipeline.recall.inquiry import Inquiry
from memwell.pipeline.recall.matches import OUTPUT_SHARE
from memwell.pipeline.times import read_time, time_key

# BM25, with a fixed usual length so that a score does not shift as the store grows.
K1, B, USUAL_LENGTH = 1.0, 0.75, 30
# The share of a neighbour's match that a turn is lent.
FROM_QUESTION = 0.8  # An answer seldom repeats the words of the question.
FROM_LONG_REPLY = 0.8  # A long reply spells out what was asked.
FROM_EARLIER = 0.5
FROM_LATER = 0.3
ECHO = 0.2  # Of what is lent, the part that counts even if the turn has those words itself.
# Additions, as shares of the words' weight.
SIDE_BY_SIDE = 0.2
WHOLE_IDENTIFIER = 0.5
# Factors.
BEST_CONVERSATION = 1.5
NAMED = 1.5
IN_PERIOD, SOON_AFTER = 3.0, 2.0
ABOUT_THE_LISTENER = 0.7
ALL_BORROWED = 0.6
TERSE = 0.2  # The power of a turn's shortfall from the usual length.
MEANING = 1.0

_FIRST_PERSON = re.compile(r"\b(?:i|me|my|we|our)\b")
_SECOND_PERSON = re.compile(r"\byour?\b")


@dataclass(slots=True)
class Ranked:
    candidate: Candidate
    row: Row  # Its best passage.
    strengths: dict[int, float]  # For each concept that the passage holds, by position.
    length: int
    bonus: float
    score: float = 0.0
    confidence: float = 0.0


def rank(candidates: Iterable[Candidate], inquiry: Inquiry) -> list[Ranked]:
    """Those that match at all, best first and, of equals, newest first."""
    judge = _Judge(inquiry)
    by_turn = {candidate.turn: judge.read(candidate) for candidate in candidates}
    for turn, ranked in by_turn.items():
        judge.score(ranked, list(_lenders(turn, by_turn)))
    return sorted(
        (ranked for ranked in by_turn.values() if ranked.score > 0),
        key=lambda ranked: (ranked.score, time_key(ranked.row.timestamp), ranked.row.id),
        reverse=True,
    )


def _lenders(turn: int, by_turn: dict[int, Ranked]) -> Iterator[tuple[Ranked, float]]:
    for step, usual in ((-1, FROM_EARLIER), (1, FROM_LATER)):
        near, far = by_turn.get(turn + step), by_turn.get(turn + 2 * step)
        if near and near.row.is_long_reply:
            # Nothing carries across it: by its end the talk has moved on.
            yield near, FROM_LONG_REPLY if step > 0 else FROM_LATER
            continue
        if near:
            yield near, FROM_QUESTION if step < 0 and "?" in near.row.text else usual
        if far:
            yield far, usual


class _Judge:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, concepts = inquiry, inquiry.concepts
        self._weights = [concept.weight for concept in concepts]
        self._forms = {
            term: (at, share) for at, c in enumerate(concepts) for term, share in c.forms.items()
        }
        self._names = {concept.names: at for at, concept in enumerate(concepts) if concept.names}
        self._identifiers = [
            (re.compile(rf"(?<![^\W_]){re.escape(folded(text))}(?![^\W_])"), self._weight_of(text))
            for text in inquiry.identifiers
        ]

    def read(self, candidate: Candidate) -> Ranked:
        passages = [self._read_passage(candidate, row) for row in candidate.rows]
        if len(passages) == 1:
            return passages[0]
        return max(passages, key=lambda ranked: self._sum(ranked.strengths) + ranked.bonus)

    def score(self, ranked: Ranked, lenders: list[tuple[Ranked, float]]) -> None:
        row, evidence = ranked.row, dict(ranked.strengths)
        score = ranked.bonus + bool(self._inquiry.phrases)
        for lender, share in lenders:
            for at, strength in lender.strengths.items():
                lent = share * strength
                score += ECHO * lent * self._weights[at]
                if lent > evidence.get(at, 0.0):
                    evidence[at] = lent
        named = [self._names[t] for t in name_labels(row.speaker, row.project) if t in self._names]
        if not self._inquiry.has_subject:
            score += sum(self._inquiry.concepts[at].need for at in named)
        score += self._sum(evidence)
        similarity = ranked.candidate.similarity
        score += MEANING * similarity * self._inquiry.usual_score
        if not score:
            return
        timeliness = self._timeliness(row)
        score *= timeliness * self._standing(ranked) * (NAMED if named else 1)
        if not ranked.strengths and all(
            share < FROM_QUESTION or lender.row.is_long_reply for lender, share in lenders
        ):
            score *= ALL_BORROWED
        ranked.score = round(score, 4)
        held = {at: min(strength, 1.0) / 2 for at, strength in evidence.items()}
        held |= dict.fromkeys([*ranked.strengths, *named], 1.0)
        ranked.confidence = max(
            word_confidence(self._inquiry, held), meaning_confidence(similarity)
        )
        if self._inquiry.period and timeliness == 1:
            ranked.confidence /= 2

    def _standing(self, ranked: Ranked) -> float:
        """How likely a turn is to hold an answer, whatever its words."""
        row, candidate = ranked.row, ranked.candidate
        factor = 1 + (BEST_CONVERSATION - 1) * candidate.thread_score
        factor *= min((ranked.length + 1) / USUAL_LENGTH, 1) ** TERSE
        if row.type in OUTPUT_TYPES:
            return factor * OUTPUT_SHARE
        if row.is_long_reply:
            return factor * self._inquiry.reply_share
        text = row.text.lower()
        if "you" in text and len(_SECOND_PERSON.findall(text)) > len(_FIRST_PERSON.findall(text)):
            return factor * ABOUT_THE_LISTENER
        return factor

    def _read_passage(self, candidate: Candidate, row: Row) -> Ranked:
        found, forms, weights = terms(f"{row.text} {row.tags}"), self._forms, self._weights
        places = [(place, *forms[term]) for place, term in enumerate(found) if term in forms]
        counts: dict[int, float] = {}
        shares: dict[int, float] = {}
        for _, at, share in places:
            counts[at] = counts.get(at, 0) + 1
            shares[at] = max(shares.get(at, 0), share)
        norm = K1 * (1 - B + B * len(found) / USUAL_LENGTH)
        strengths = {at: shares[at] * n * (K1 + 1) / (n + norm) for at, n in counts.items()}
        pairs = {
            (min(a, b), max(a, b))
            for (here, a, _), (there, b, _) in pairwise(places)
            if a != b and there - here <= 2
        }
        bonus = SIDE_BY_SIDE * sum(min(weights[a], weights[b]) for a, b in sorted(pairs))
        if self._identifiers and places:
            text = folded(row.text)
            wholes = (weight for whole, weight in self._identifiers if whole.search(text))
            bonus += WHOLE_IDENTIFIER * sum(wholes)
        return Ranked(candidate, row, strengths, len(found), bonus)

    def _sum(self, strengths: dict[int, float]) -> float:
        return sum(self._weights[at] * strength for at, strength in strengths.items())

    def _weight_of(self, text: str) -> float:
        return self._sum({self._forms[t][0]: 1.0 for t in terms(text) if t in self._forms})

    def _timeliness(self, row: Row) -> float:
        if not (period := self._inquiry.period):
            return 1.0
        moment = read_time(row.timestamp)
        if period.covers(moment):
            return IN_PERIOD
        late = period.until and period.until <= moment < period.until + TOLD_WITHIN
        return SOON_AFTER if late and not period.from_now else 1.0
