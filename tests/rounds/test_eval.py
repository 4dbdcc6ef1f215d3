import json
from pathlib import Path

import pytest

from tests.support import memwell, memwell_json

FIXTURES = {
    "rounds": [
        {"kind": "design", "title": "Cache plan", "keywords": ["redis"], "body": "Evict by age."},
        {"kind": "debug", "title": "Slow cart", "keywords": "sql", "body": "A redis timeout."},
        {"kind": "note", "title": "Rollout", "body": "Ship on Tuesday."},
        {"kind": "note", "title": "Old memories", "keywords": [], "body": ""},
    ],
    "links": [[1, 3]],
    "queries": [
        {"query": "redis", "relevant": [2]},
        {"query": "cache", "graph": True, "relevant": [1, 3]},
        {"query": "memory", "fuzzy": True, "relevant": [4]},
        {"query": "memory", "relevant": [4]},
        {"query": "cart", "relevant": []},
    ],
}


def command(fixtures):
    Path("f.json").write_text(fixtures if isinstance(fixtures, str) else json.dumps(fixtures))
    return "rounds", "eval", "--fixtures", "f.json"


def test_the_four_measures_match_a_count_by_hand(home):
    result = memwell_json(*command(FIXTURES))

    assert [query["recall"] for query in result["queries"]] == [1, 1, 1, 0, None]
    assert (result["k"], result["mean_recall"]) == (5, 0.75)
    assert result["lossiness_delta"] == 0.25  # Only the body of round 2 mentions redis.
    assert result["descent_efficiency"] == (2 + 2 + 1 + 0) / 4
    assert [tuple(point.values()) for point in result["flywheel_gain"]] == [
        (1, 0.125, 1),
        (2, 0.375, 1),
        (3, 0.5, 1),
        (4, 0.75, 0.75),
    ]
    assert not home.exists()


def test_k_limits_the_hits():
    assert "mean recall@1       0.375" in memwell(*command(FIXTURES), "--k", 1).stdout


@pytest.mark.parametrize(
    ("fixtures", "cause"),
    [
        ('{"rounds": [', "invalid JSON"),
        ([], "must be a JSON object"),
        (FIXTURES | {"rounds": [{"title": 3}]}, '"title" in round 1 must be text'),
        (FIXTURES | {"links": [[1]]}, "link 1 must be a pair"),
        (FIXTURES | {"queries": [{"query": "a", "relevant": [0]}]}, "ids run from 1 to 4"),
        (FIXTURES | {"queries": []}, "nothing to measure"),
    ],
)
def test_bad_fixtures_name_the_place(fixtures, cause):
    message = memwell(*command(fixtures), status=1).stderr
    assert "f.json" in message
    assert cause in message
