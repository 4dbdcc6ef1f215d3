"""Reads the fixtures of `rounds eval`: rounds, links and labelled queries, with ids from 1."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memwell.pipeline import jsonio
from memwell.pipeline.errors import BadRecord, MemwellError
from memwell.pipeline.rounds.links import Link
from memwell.pipeline.rounds.round_file import Round, round_id, split_keywords


@dataclass(frozen=True)
class Query:
    text: str
    fuzzy: bool
    graph: bool
    relevant: frozenset[str]


@dataclass(frozen=True)
class Fixtures:
    rounds: list[Round]
    links: list[Link]
    queries: list[Query]


def read_fixtures(path: Path) -> Fixtures:
    try:
        return _fixtures(jsonio.loads(path.read_bytes()))
    except BadRecord as error:
        raise MemwellError(
            f"{path}: {error}; `memwell rounds eval --help` shows the form"
        ) from None


def _fixtures(document: Any) -> Fixtures:
    listed = enumerate(_field(document, "rounds", list, "the file"), 1)
    rounds = [_round(record, number) for number, record in listed]
    known = {each.id for each in rounds}
    links = []
    for number, pair in enumerate(_field(document, "links", list, "the file"), 1):
        if not isinstance(pair, list) or len(pair) != 2:
            raise BadRecord(f"link {number} must be a pair of ids, like [1, 3]")
        start, end = _ids(pair, known, f"link {number}")
        links.append((start, end))
    listed = enumerate(_field(document, "queries", list, "the file"), 1)
    queries = [_query(record, known, f"query {number}") for number, record in listed]
    if not any(query.relevant for query in queries):
        raise BadRecord('no query names a "relevant" round, so there is nothing to measure')
    return Fixtures(rounds, links, queries)


def _round(record: Any, number: int) -> Round:
    where = f"round {number}"
    kind, title, body = (_field(record, key, str, where) for key in ("kind", "title", "body"))
    keywords = record.get("keywords") or []
    return Round(
        id=round_id(number),
        kind=kind,
        title=title,
        keywords=split_keywords(map(str, keywords if isinstance(keywords, list) else [keywords])),
        body=body,
    )


def _query(record: Any, known: set[str], where: str) -> Query:
    if not (text := _field(record, "query", str, where)):
        raise BadRecord(f'{where} has no "query" text')
    relevant = _ids(_field(record, "relevant", list, where), known, where)
    return Query(text, bool(record.get("fuzzy")), bool(record.get("graph")), frozenset(relevant))


def _field(record: Any, key: str, kind: type, where: str) -> Any:
    """A value of this type, which is empty where the key is absent."""
    if not isinstance(record, dict):
        raise BadRecord(f"{where} must be a JSON object")
    if (value := record.get(key)) is not None and not isinstance(value, kind):
        raise BadRecord(f'"{key}" in {where} must be {"a list" if kind is list else "text"}')
    return value or kind()


def _ids(values: list[Any], known: set[str], where: str) -> list[str]:
    for value in values:
        if round_id(value) not in known:
            raise BadRecord(f"{where} names round {value!r}, but ids run from 1 to {len(known)}")
    return [round_id(value) for value in values]
