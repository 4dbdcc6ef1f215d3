import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import run

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwell.pipeline.rounds.folder import read_rounds
from memwell.pipeline.rounds.record import record_round
from tests.support import MEMWELL, memwell, memwell_json

FOLDER = Path(".agent-memory/shop")


def rounds(verb, *arguments, **options):
    return memwell("rounds", verb, "--project", "shop", *arguments, **options)


def recalled(query, *flags):
    lines = rounds("recall", "--query", query, *flags).stdout.splitlines()
    return [int(Path(line.split("\t")[1]).name[:4]) for line in lines]


@pytest.fixture
def add(store):
    def record(title, body="", keywords=()):
        return record_round(store, FOLDER.parent, "shop", "note", title, body, keywords)

    return record


def test_record_writes_the_documented_file_and_index():
    body = "  first line\n---\nid: 9\n\nno final newline"
    flags = "--kind", "Design Review", "--title", "Cache: a | b", "--keywords", "redis, ttl"
    result = rounds("record", *flags, "--ts", "2026-03-02", stdin=body)

    path = FOLDER / "rounds/0001-design-review.md"
    assert result.stdout == f"{path}\n"
    assert path.read_text() == (
        "---\nid: 0001\nkind: design-review\ntitle: Cache: a | b\nts: 2026-03-02\n"
        f"keywords: [redis, ttl]\n---\n{body}"
    )
    assert (FOLDER / "INDEX.md").read_text().splitlines()[2:] == [
        "| id | kind | title | keywords |",
        "|---|---|---|---|",
        r"| 0001 | design-review | Cache: a \| b | redis, ttl |",
    ]
    assert sorted(each.name for each in FOLDER.iterdir()) == ["INDEX.md", "rounds"]


def test_root_comes_from_the_flag_then_the_environment():
    flags, env = ("--kind", "k", "--title", "t"), {"AGENT_MEMORY_ROOT": "from-env"}
    assert rounds("record", *flags, env=env).stdout == "from-env/shop/rounds/0001-k.md\n"
    assert rounds("record", *flags, "--root", "r", env=env).stdout == "r/shop/rounds/0001-k.md\n"


def test_body_keeps_its_bytes():
    body = b"caf\xe9\r\nnul \x00\r\n"
    command = [MEMWELL, "rounds", "record", "--project", "shop", "--kind", "k", "--title", "t"]
    run(command, input=body, check=True, capture_output=True)
    assert (FOLDER / "rounds/0001-k.md").read_bytes().endswith(b"]\n---\n" + body)


def test_secrets_reach_no_file(tmp_path):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    flags = [f"--{name}={secret}" for name in ("kind", "title", "keywords", "ts")]
    rounds("record", *flags, stdin=f"the token is {secret} for now")

    for path in tmp_path.rglob("*"):
        written = path.name.encode() + (path.read_bytes() if path.is_file() else b"")
        assert secret[4:].lower().encode() not in written.lower(), path
    assert read_rounds(FOLDER)[0].body.endswith(" for now")


def test_twenty_concurrent_records_give_twenty_rounds():
    def record(number):
        flags = "--kind", f"kind{number % 3}", "--title", f"title {number}"
        return rounds("record", *flags, stdin=f"body {number}")

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(record, range(20)))

    found = read_rounds(FOLDER)
    assert [each.id for each in found] == [f"{number:04}" for number in range(1, 21)]
    assert {each.body for each in found} == {f"body {number}" for number in range(20)}
    assert (FOLDER / "INDEX.md").read_text().count("| title ") == 21
    assert len(memwell("events", "--json", "--limit", 0).stdout.splitlines()) == 20


@pytest.mark.parametrize("project", ["..", "../out", "/abs", "a/b", "a\\b", "", "a\nb", "x" * 300])
def test_a_project_cannot_steer_the_path(project):
    flags = "--project", project, "--kind", "k", "--title", "t"
    assert "plain name" in memwell("rounds", "record", *flags, status=2).stderr
    assert not FOLDER.parent.exists()


NASTY = st.lists(
    st.sampled_from(["../", "\n---\n", "\nid: 7", "|", "\\", "]", "\u2028", "\r", "<b>", "\0"])
    | st.text(max_size=4),
    max_size=5,
).map("".join)


@given(kind=NASTY.filter(bool), title=NASTY, keyword=NASTY, ts=NASTY)
def test_no_field_breaks_the_file_or_the_table(store, kind, title, keyword, ts):
    path = record_round(store, FOLDER.parent, "shop", kind, title, "the body", [keyword], ts)

    found = read_rounds(FOLDER)
    assert path.parent == FOLDER / "rounds"
    assert len(path.read_text().splitlines()) == 8
    assert (found[-1].id, found[-1].body) == (f"{len(found):04}", "the body")
    table = (FOLDER / "INDEX.md").read_text().splitlines()[4:]
    assert len(table) == len(found)
    assert table[-1].replace("\\\\", "").replace("\\|", "").count("|") == 5


WHOLE = "---\nid: 0007\nkind: debug\ntitle: Slow cart\nkeywords: [sql, n+1]\n---\nThe join.\n"


@pytest.mark.parametrize(
    "content",
    [
        WHOLE.encode(),
        WHOLE.encode("utf-8-sig").replace(b"\n", b"\r\n"),
        WHOLE.encode("utf-16"),
        WHOLE.replace("---\nThe", "The").encode(),
        WHOLE.removeprefix("---\n").encode(),
        WHOLE.replace(" [sql, n+1]", "\n  - sql\n  - n+1").encode(),
        WHOLE.replace("id: 0007\nkind: debug", "id: oops\nowner: me\n\xff").encode("latin-1"),
    ],
    ids=["plain", "bom-crlf", "utf-16", "unclosed", "unopened", "yaml-list", "junk"],
)
def test_files_edited_by_hand_still_read(content):
    (FOLDER / "rounds").mkdir(parents=True)
    (FOLDER / "rounds/0007-debug.md").write_bytes(content)

    rounds("index")

    assert "| 0007 | debug | Slow cart | sql, n+1 |" in (FOLDER / "INDEX.md").read_text()
    assert read_rounds(FOLDER)[0].body.endswith("The join.\n")


def test_an_existing_folder_is_continued(add, tmp_path):
    (FOLDER / "rounds").mkdir(parents=True)
    (FOLDER / "rounds/0041-idea.md").write_text("# Try a queue\nNo frontmatter here.")
    (tmp_path / "private.txt").write_text("private")
    (FOLDER / "rounds/0002-link.md").symlink_to(tmp_path / "private.txt")

    assert add("Next").name == "0042-note.md"
    index = (FOLDER / "INDEX.md").read_text()
    assert "| 0041 | idea | Try a queue |  |" in index
    assert "private" not in index


def test_recall_ranks_and_prints_score_tab_path(add):
    add("Lunch", "We mentioned the cache once, among many other words about soup.")
    add("Cache design", "The cache evicts by age.", ["cache"])
    add("Unrelated", "Nothing here.")

    lines = [line.split("\t") for line in rounds("recall", "--query", "CACHE").stdout.splitlines()]

    assert [path for _, path in lines] == [f"{FOLDER}/rounds/000{n}-note.md" for n in (2, 1)]
    assert int(lines[0][0]) > int(lines[1][0]) > 0
    assert recalled("cache", "--top", 1) == [2]
    assert memwell_json("rounds", "recall", "--project", "shop", "--query", "((*")["hits"] == []


def test_recall_finds_parts_accents_and_unspaced_text_and_fuzzy_widens(add):
    for body in ("Old memories", "ERR_PAY_4021 at the café", "我们决定放弃缓存方案"):
        add("Round", body)

    assert (recalled("memory"), recalled("memory", "--fuzzy")) == ([], [1])
    assert (recalled("4021"), recalled("cafe"), recalled("缓存")) == ([2], [2], [3])


def test_links_are_stored_once_and_followed_one_hop_both_ways(add):
    for word in ("apple", "berry", "cherry"):
        add(word)
    for start, end in (("1", "3"), ("0001", "0003"), ("3", "2")):
        rounds("link", "--from", start, "--to", end)

    assert json.loads((FOLDER / "graph.json").read_text()) == {"0001": ["0003"], "0003": ["0002"]}
    assert (recalled("apple"), recalled("apple", "--graph")) == ([1], [1, 3])
    assert recalled("cherry", "--graph") == [3, 1, 2]

    (FOLDER / "rounds/0003-note.md").unlink()
    assert add("date").name == "0004-note.md"
    assert recalled("apple", "--graph") == [1]


def test_unknown_ids_and_a_broken_graph_are_refused_and_change_nothing(add):
    add("one"), add("two")
    assert "no round '0009'" in rounds("link", "--from", 1, "--to", 9, status=1).stderr
    assert not (FOLDER / "graph.json").exists()

    (FOLDER / "graph.json").write_text('{"0001": [')
    assert "graph.json" in rounds("link", "--from", 1, "--to", 2, status=1).stderr
    assert (FOLDER / "graph.json").read_text() == '{"0001": ['
    assert add("three").name == "0003-note.md"


def test_a_round_that_the_store_cannot_take_is_kept_and_logged_later(home):
    blocker = home / "stm/2026-03-02"
    blocker.parent.mkdir(parents=True)
    blocker.touch()
    flags = "--kind", "k", "--title", "t", "--ts", "2026-03-02"
    assert "0001-k.md was saved" in rounds("record", *flags, status=1).stderr

    blocker.unlink()
    rounds("index")
    assert memwell_json("events")["type"] == "flywheel.round"
