"""Asks the index for the rows that are worth a closer look."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from heapq import nlargest
from typing import NamedTuple

from tantivy import DocAddress, Query

from memwell.pipeline.index.rows import OUTPUT, SAID, Row, label, moment_of, schema
from memwell.pipeline.index.snapshot import (
    Snapshot,
    any_of,
    between,
    has,
    has_any,
    narrowed,
    without,
)
from memwell.pipeline.index.terms import terms
from memwell.pipeline.recall.hit import Question
from memwell.pipeline.recall.inquiry import NAME, Inquiry, plain_words, rarity

MATCHES = 300
SHORTLIST = 60
WITH_NEIGHBOURS = 20
PASSAGES = 2
# People tell of things some days after they happen.
TOLD_WITHIN = timedelta(days=7)
_TIE = 1e-4


class Match(NamedTuple):
    score: float
    moment: int
    turn: int
    thread: int
    address: DocAddress


@dataclass(slots=True)
class Candidate:
    """An event, fact or summary, with those of its passages that were read."""

    turn: int
    thread: int
    rows: list[Row]
    thread_score: float = 0.0  # From 0 to 1: how well its whole conversation matches.


def event_filters(question: Question, snapshot: Snapshot) -> list[Query]:
    filters = time_filters(question.since, question.until)
    if question.project:
        filters.append(has("labels", label("project", question.project)))
    if question.type:
        types = (term for term, _ in snapshot.searcher.terms_with_prefix("labels", "type:"))
        wanted = label("type", question.type)
        filters.append(
            has_any("labels", (t for t in types if t == wanted or fnmatchcase(t, wanted)))
        )
    if question.exclude_conversation:
        filters.append(without(has("labels", label("conversation", question.exclude_conversation))))
    return filters


def time_filters(since: datetime | None, until: datetime | None) -> list[Query]:
    if not since and not until:
        return []
    return [between(moment_of(since) if since else None, moment_of(until) if until else None)]


def find_candidates(snapshot: Snapshot, inquiry: Inquiry, filters: list[Query]) -> list[Candidate]:
    """The best matches by BM25, and the turns around the very best."""
    wanted = max(SHORTLIST, 2 * inquiry.question.k)
    matches = _matches(snapshot, inquiry, filters, max(MATCHES, 2 * wanted))
    timely: list[Match] = []
    if (period := inquiry.period) and not period.from_now:
        window = time_filters(period.since, period.until and period.until + TOLD_WITHIN)
        timely = _matches(snapshot, inquiry, filters + window, wanted)
    passages: defaultdict[int, dict[tuple[int, int], Match]] = defaultdict(dict)
    for match in matches + timely:
        passages[match.turn].setdefault((match.address.segment_ord, match.address.doc), match)
    best = {turn: next(iter(found.values())) for turn, found in passages.items()}
    threads = _thread_scores(list(best.values()))

    def promise(turn: int) -> tuple[float, int]:
        around = sum(best[near].score for near in (turn - 1, turn + 1) if near in best)
        match = best[turn]
        return (match.score + around / 4) * (1 + threads[match.thread]), match.moment

    chosen = nlargest(wanted, best, key=promise)
    leaders = chosen[:WITH_NEIGHBOURS] + [match.turn for match in timely[: WITH_NEIGHBOURS // 2]]
    chosen += [match.turn for match in timely[: wanted // 2]]
    chosen += [turn + step for turn in leaders for step in (-2, -1, 1, 2)]
    found = []
    for turn in dict.fromkeys(chosen):
        if turn in best:
            rows = [snapshot.row(m.address) for m in list(passages[turn].values())[:PASSAGES]]
            found.append(Candidate(turn, best[turn].thread, rows))
    if not inquiry.phrases:
        found += read_turns(snapshot, {turn for turn in chosen if turn not in best}, filters)
    for candidate in found:
        candidate.thread_score = threads.get(candidate.thread, 0.0)
    return found


def read_turns(snapshot: Snapshot, turns: set[int], filters: list[Query]) -> list[Candidate]:
    """The first passage of each of these turns that exists and passes the filters."""
    if not turns:
        return []
    query = narrowed(has_any("turn", turns), [*filters, has("labels", "part:0")])
    return read_rows(snapshot, [address for _, address in snapshot.best(query, len(turns))])


def read_rows(snapshot: Snapshot, addresses: list[DocAddress]) -> list[Candidate]:
    turns, threads = (snapshot.numbers(field, addresses) for field in ("turn", "thread"))
    rows = ([snapshot.row(address)] for address in addresses)
    return list(map(Candidate, turns, threads, rows))


def _thread_scores(matches: Sequence[Match]) -> dict[int, float]:
    """Each conversation's best matches, each counting half as much as the one before."""
    scores: defaultdict[int, float] = defaultdict(float)
    shares: dict[int, float] = {}
    for match in sorted(matches, key=lambda match: -match.score):
        shares[match.thread] = shares.get(match.thread, 2.0) / 2
        scores[match.thread] += shares[match.thread] * match.score
    top = max(scores.values(), default=0) or 1
    return {thread: score / top for thread, score in scores.items()}


def _matches(snapshot: Snapshot, inquiry: Inquiry, filters: list[Query], limit: int) -> list[Match]:
    found = _field_matches(snapshot, inquiry, SAID, filters, limit)
    output = _field_matches(
        snapshot, inquiry, OUTPUT, filters, max(limit // 15, inquiry.question.k)
    )
    found += [match._replace(score=match.score / 2) for match in output]
    if inquiry.phrases:
        found = [m for m in found if _has_phrases(snapshot.row(m.address), inquiry.phrases)]
    return sorted(found, key=lambda match: (-match.score, -match.moment))


def _field_matches(
    snapshot: Snapshot, inquiry: Inquiry, field: str, filters: list[Query], limit: int
) -> list[Match]:
    boosts = _boosts(snapshot, inquiry, field)
    filters = filters + [q for phrase in inquiry.phrases if (q := _in_order(field, phrase))]
    if boosts:
        query = any_of(Query.boost_query(has(field, term), boost) for term, boost in boosts.items())
        scored = _settled(snapshot, query, field, list(boosts), filters, limit)
        for identifier in inquiry.identifiers:
            if len(terms(identifier)) > 1 and (whole := _in_order(field, identifier)):
                scored += snapshot.best(narrowed(query, [*filters, whole]), inquiry.question.k)
    elif inquiry.phrases and field == SAID:
        # The phrase may be all stop words, which are not indexed. Only recent rows are read.
        recent = snapshot.newest(narrowed(Query.all_query(), filters), 10 * limit)
        scored = [(1.0, address) for address in recent]
    else:
        return []
    addresses = [address for _, address in scored]
    columns = (snapshot.numbers(name, addresses) for name in ("moment", "turn", "thread"))
    return list(map(Match, (round(score, 3) for score, _ in scored), *columns, addresses))


def _boosts(snapshot: Snapshot, inquiry: Inquiry, field: str) -> dict[str, float]:
    """Factors that replace tantivy's weight for each term, which counts deleted rows, by ours."""
    boosts = {}
    for concept in inquiry.concepts:
        weight = concept.weight * (NAME if concept.is_name else 1)
        for term, share in concept.forms.items():
            if rows := snapshot.searcher.doc_freq(field, term):
                boosts[term] = weight * share / rarity(rows, snapshot.rows_with_deleted)
    return boosts


def _settled(
    snapshot: Snapshot, query: Query, field: str, asked: list[str], filters: list[Query], limit: int
) -> list[tuple[float, DocAddress]]:
    """The best rows, whatever the order in which they were indexed.

    Tantivy cuts a tie at the limit by that order. So the tied rows are dropped and, if they were
    most of the list, replaced by the newest rows that hold the same terms.
    """
    scored = snapshot.best(narrowed(query, filters), limit)
    if len(scored) < limit:
        return scored
    lowest, last = scored[-1]
    above = [pair for pair in scored if pair[0] > lowest * (1 + _TIE)]
    if len(above) >= limit // 2:
        return above
    row = snapshot.row(last)
    held = set(terms(f"{row.text} {row.tags}")).intersection(asked)
    alike = narrowed(Query.all_query(), filters + [has(field, term) for term in held])
    return above + [(lowest, address) for address in snapshot.newest(alike, limit // 2)]


def _in_order(field: str, text: str) -> Query | None:
    """Rows with a text's terms in order. The slack allows for the parts of identifiers."""
    found: list[str | tuple[int, str]] = list(terms(text))
    if len(found) > 1:
        return Query.phrase_query(schema(), field, found, slop=4)
    return has(field, str(found[0])) if found else None


def _has_phrases(row: Row, phrases: list[str]) -> bool:
    text = f" {plain_words(row.text)} "
    return all((f" {phrase} " if phrase.isascii() else phrase) in text for phrase in phrases)
