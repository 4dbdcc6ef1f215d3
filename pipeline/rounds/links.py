"""`graph.json`: links between rounds, stored one way and followed both ways."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from memwell.pipeline import jsonio
from memwell.pipeline.disk import write_file
from memwell.pipeline.errors import BadRecord, MemwellError
from memwell.pipeline.rounds.folder import editing, read_rounds
from memwell.pipeline.rounds.round_file import round_id

Link = tuple[str, str]


def read_links(folder: Path) -> list[Link]:
    path = folder / "graph.json"
    raw = path.read_bytes() if path.exists() else b""
    advice = 'correct it to the form {"0001": ["0003"]}, or delete it'
    try:
        graph = jsonio.loads(raw) if raw.strip() else {}
    except BadRecord as error:
        raise MemwellError(f"{path}: {error}; {advice}") from None
    if not isinstance(graph, dict) or not all(isinstance(each, list) for each in graph.values()):
        raise MemwellError(f"{path} does not map ids to lists of ids; {advice}")
    return [(round_id(start), round_id(end)) for start, ends in graph.items() for end in ends]


def highest_linked(folder: Path) -> int:
    """The highest number that the file mentions, even if it no longer parses."""
    path = folder / "graph.json"
    numbers = re.findall(rb'"([0-9]{4,9})"', path.read_bytes()) if path.exists() else []
    return max(map(int, numbers), default=0)


def add_link(folder: Path, start: str, end: str) -> Link:
    link = round_id(start), round_id(end)
    with editing(folder):
        known = {each.id for each in read_rounds(folder)}
        for given in link:
            if given not in known:
                raise MemwellError(f"{folder} has no round {given!r}; its INDEX.md lists the ids")
        if link[0] == link[1]:
            raise MemwellError(f"round {link[0]} cannot be linked to itself; name another")
        graph = defaultdict(list)
        for source, target in sorted({*read_links(folder), link}):
            graph[source].append(target)
        write_file(folder / "graph.json", jsonio.dumps(graph, indent=True) + b"\n")
    return link


def both_ways(links: Iterable[Link]) -> dict[str, set[str]]:
    neighbours = defaultdict(set)
    for start, end in links:
        neighbours[start].add(end)
        neighbours[end].add(start)
    return neighbours
