"""Measures `rounds recall` on labelled queries. A query with no relevant round is in no mean."""

from dataclasses import dataclass, replace
from statistics import fmean

from memwell.pipeline.rounds.fixtures import Fixtures, Query
from memwell.pipeline.rounds.rank import Ranker

_CURVE_POINTS = 20


@dataclass(frozen=True)
class QueryResult:
    query: str
    relevant: list[int]
    retrieved: list[int]
    recall: float | None
    summary_recall: float | None  # With only what INDEX.md shows: kind, title and keywords.
    opened: int  # Files read in rank order, until every relevant one is found or the hits end.
    found: int


@dataclass(frozen=True)
class CurvePoint:
    """Recall with only the first `rounds` recorded."""

    rounds: int
    recall: float  # Of all relevant rounds, so it rises as they are recorded.
    recall_of_recorded: float | None  # Of those recorded so far: falls if others crowd them out.


@dataclass(frozen=True)
class Evaluation:
    k: int
    queries: list[QueryResult]
    mean_recall: float
    summary_recall: float
    lossiness_delta: float
    descent_efficiency: float | None  # Leaves opened per relevant leaf found; 1 is the best.
    flywheel_gain: list[CurvePoint]


def evaluate(fixtures: Fixtures, k: int) -> Evaluation:
    verbatim = Ranker(fixtures.rounds, fixtures.links)
    summaries = Ranker([replace(each, body="") for each in fixtures.rounds], fixtures.links)
    results = [_result(query, verbatim, summaries, k) for query in fixtures.queries]
    labelled = [each for each in results if each.relevant]
    recall = fmean(each.recall or 0 for each in labelled)
    summary_recall = fmean(each.summary_recall or 0 for each in labelled)
    found = sum(each.found for each in labelled)
    total = len(fixtures.rounds)
    sizes = sorted({-(-total * step // _CURVE_POINTS) for step in range(1, _CURVE_POINTS + 1)})
    return Evaluation(
        k=k,
        queries=results,
        mean_recall=recall,
        summary_recall=summary_recall,
        lossiness_delta=recall - summary_recall,
        descent_efficiency=sum(each.opened for each in labelled) / found if found else None,
        flywheel_gain=[_curve_point(fixtures, size, k) for size in sizes],
    )


def _result(query: Query, verbatim: Ranker, summaries: Ranker, k: int) -> QueryResult:
    retrieved = _retrieve(verbatim, query, k)
    ranks = [rank for rank, each in enumerate(retrieved, 1) if each in query.relevant]
    return QueryResult(
        query=query.text,
        relevant=sorted(map(int, query.relevant)),
        retrieved=list(map(int, retrieved)),
        recall=_share(query.relevant, retrieved),
        summary_recall=_share(query.relevant, _retrieve(summaries, query, k)),
        opened=ranks[-1] if ranks and len(ranks) == len(query.relevant) else len(retrieved),
        found=len(ranks),
    )


def _curve_point(fixtures: Fixtures, size: int, k: int) -> CurvePoint:
    ranker = Ranker(fixtures.rounds[:size], fixtures.links)
    recorded = {each.id for each in fixtures.rounds[:size]}
    of_all, of_recorded = [], []
    for query in fixtures.queries:
        found = len(query.relevant.intersection(_retrieve(ranker, query, k)))
        if query.relevant:
            of_all.append(found / len(query.relevant))
        if findable := query.relevant & recorded:
            of_recorded.append(found / len(findable))
    return CurvePoint(size, fmean(of_all), fmean(of_recorded) if of_recorded else None)


def _retrieve(ranker: Ranker, query: Query, k: int) -> list[str]:
    return [
        hit.round.id for hit in ranker.rank(query.text, k, fuzzy=query.fuzzy, graph=query.graph)
    ]


def _share(relevant: frozenset[str], retrieved: list[str]) -> float | None:
    return len(relevant.intersection(retrieved)) / len(relevant) if relevant else None
