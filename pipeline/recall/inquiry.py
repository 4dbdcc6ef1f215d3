"""Reads a question: its words and their weights, its phrases and its time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from math import log

from memwell.pipeline.index.rows import OUTPUT, SAID, label, moment_of
from memwell.pipeline.index.snapshot import Snapshot, between
from memwell.pipeline.index.terms import folded, is_unspaced, terms, words
from memwell.pipeline.recall.hit import Question, Understood
from memwell.pipeline.recall.spelling import near_words
from memwell.pipeline.recall.when import Period, find_period
from memwell.pipeline.times import format_time

_LONGEST_QUESTION = 4000
_MOST_CONCEPTS = 24
_MOST_CORRECTIONS = 4
# A small store cannot show which words are rare, so rarity is judged as if it had this many more.
_UNSEEN_ROWS = 50

# Shares of a word's full weight.
FRAMING = 0.3
NAME = 0.2
DATE = 0.3
CORRECTED = 0.7

# Words that frame a question, more often than they are its subject.
_FRAMING_WORDS = """
    according anything ask bring chat conversation describe detail discuss earlier everything
    explain give go going happen help kind know like likely list long many mention much need
    please previous previously provide recall recent recently regarding remember remind say share
    show something sort speak summarize summarise summary talk tell thing think type use want way
"""
_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|「([^」]+)」')
_IDENTIFIER = re.compile(r"#\d+|[^\W_][_./:\\@-]+[^\W_]|[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]{3}")
_EDGES = ".,;:!?\"'`()[]{}<>“”*"


@dataclass(slots=True)
class Concept:
    """A word of the question. Each of its `forms` is a term, and how well that stands for it."""

    forms: dict[str, float]
    weight: float
    rows: int  # How many hold it.
    is_name: bool = False  # Of a speaker or a project.
    is_subject: bool = True  # It does more than frame the question or date it.


@dataclass(slots=True)
class Inquiry:
    question: Question
    concepts: list[Concept] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)  # Must be there, word for word.
    identifiers: list[str] = field(default_factory=list)  # Count for more when they are whole.
    period: Period | None = None
    corrections: dict[str, list[str]] = field(default_factory=dict)

    @property
    def has_subject(self) -> bool:
        return bool(self.phrases) or any(c.is_subject and not c.is_name for c in self.concepts)

    def understood(self) -> Understood:
        understood = Understood(corrections=self.corrections)
        if period := self.period:
            understood.time = period.words
            understood.since = format_time(period.since) if period.since else None
            understood.until = format_time(period.until) if period.until else None
        return understood


def read_question(question: Question, events: Snapshot, known: Snapshot, now: datetime) -> Inquiry:
    """`known` is the index of facts and summaries, and `now` is in the user's zone."""
    text = question.text[:_LONGEST_QUESTION].encode(errors="replace").decode()
    inquiry = Inquiry(question)
    quoted = ("".join(groups) for groups in _QUOTED.findall(text))
    inquiry.phrases = [phrase for phrase in map(plain_words, quoted) if phrase]

    def has_events(since: datetime, until: datetime) -> bool:
        return bool(events.best(between(moment_of(since), moment_of(until)), 1))

    unquoted = _QUOTED.sub(lambda match: " " * len(match[0]), text)
    inquiry.period, dates = find_period(unquoted, now, has_events), ""
    for start, end in inquiry.period.places if inquiry.period else ():
        dates += f" {text[start:end]}"
        text = f"{text[:start]}{' ' * (end - start)}{text[end:]}"
    chunks = (chunk.strip(_EDGES) for chunk in text.split())
    inquiry.identifiers = [folded(chunk) for chunk in chunks if _IDENTIFIER.search(chunk)][:8]

    concepts = _concepts(inquiry, text, events, known)
    if inquiry.period and not inquiry.period.from_now:
        # A date can also be what an event speaks of, as a deadline is.
        for term in terms(dates):
            concepts.setdefault(term, _concept(term, events, DATE))
    rarest = sorted(concepts.values(), key=lambda concept: (not concept.rows, -concept.weight))
    kept = {id(concept) for concept in rarest[:_MOST_CONCEPTS]}
    inquiry.concepts = [concept for concept in concepts.values() if id(concept) in kept]
    return inquiry


def plain_words(text: str) -> str:
    """A text's words, between single spaces: the form in which phrases are compared."""
    return " ".join(words(folded(text)))


def rarity(rows: int, total: int) -> float:
    """BM25's inverse document frequency."""
    return log(1 + (total - rows + 0.5) / (rows + 0.5))


def _concepts(inquiry: Inquiry, text: str, events: Snapshot, known: Snapshot) -> dict[str, Concept]:
    framing, concepts, looked_up = set(terms(_FRAMING_WORDS)), {}, 0
    for word in dict.fromkeys(words(text)):
        found = terms(word)
        for term in found:
            if term in concepts:
                continue
            light = term in framing or (len(term) == 1 < len(word) and is_unspaced(word))
            concepts[term] = concept = _concept(term, events, FRAMING if light else 1.0)
            if events.count("labels", label("name", term)):
                concept.is_name = True
            elif not light and len(found) == 1 and looked_up < _MOST_CORRECTIONS:
                unknown = not concept.rows and not known.count(SAID, term)
                if unknown or inquiry.question.fuzzy:
                    looked_up += 1
                    near = near_words(events, word, wide=inquiry.question.fuzzy)
                    _correct(concept, near, events)
                    inquiry.corrections |= {word: near} if near else {}
    return concepts


def _concept(term: str, events: Snapshot, share: float) -> Concept:
    rows = _rows_with(term, events)
    return Concept({term: 1.0}, share * _weight(rows, events), rows, is_subject=share == 1)


def _correct(concept: Concept, near: Iterable[str], events: Snapshot) -> None:
    """A known word's look-alikes count for less than a misspelt word's corrections."""
    forms = [terms(word)[0] for word in near]
    concept.forms |= dict.fromkeys(forms, CORRECTED / 2 if concept.rows else CORRECTED)
    if forms and not concept.rows:
        concept.rows = max(_rows_with(term, events) for term in forms)
        concept.weight = _weight(concept.rows, events)


def _rows_with(term: str, events: Snapshot) -> int:
    return events.count(SAID, term) + events.count(OUTPUT, term)


def _weight(rows: int, events: Snapshot) -> float:
    return rarity(max(rows, 1), events.size + _UNSEEN_ROWS)
