import json
import shutil
import subprocess
import sys

import pytest

from tests.support import files_holding, memwell, memwell_json, said, stored

LABELS = {"project": "okapiproject", "source": "diary"}
PRIVATE = said("I live in Zanzibarville.", "2025-01-10T10:00:00Z", id="private", **LABELS)
KEPT = said("I prefer green tea.", "2025-02-10T10:00:00Z", id="kept", project="shop")
NEIGHBOUR = said("The build is slow today.", "2025-01-09T10:00:00Z", id="near", project="shop")


@pytest.fixture
def source(tmp_path, home):
    path = tmp_path / "events.jsonl"
    path.write_text("".join(json.dumps(event) + "\n" for event in (PRIVATE, KEPT, NEIGHBOUR)))
    memwell("ingest", path)
    memwell("consolidate", "--direct")
    assert {name.split("/")[0] for name in files_holding(home, "zanzibar")} >= {"stm", "mtm", "ltm"}
    return path


@pytest.mark.parametrize(
    "condition",
    [
        ("--id", "private"),
        ("--match", "zanzibarVILLE"),
        ("--project", "okapiproject"),
        ("--source", "diary"),
        ("--since", "2025-01-10", "--until", "2025-01-10"),
    ],
)
def test_nothing_is_left_and_nothing_comes_back(source, home, condition):
    report = memwell_json("forget", *condition, "--yes")
    assert report["forgotten"] == 1
    assert "diary" in report["out_of_reach"][0]
    assert files_holding(home, "zanzibar") == files_holding(home, "okapiproject") == []
    assert memwell_json("ingest", shutil.copy(source, "copy.jsonl"))["stored"] == 0
    (home / "state/ledger.sqlite").unlink()
    assert memwell_json("ingest", source)["stored"] == 0
    assert [event["id"] for event in stored()] == ["near", "kept"]
    assert memwell_json("recall", "green tea")["hits"][0]["event_ids"] == ["kept"]
    memwell("verify")


def test_it_previews_and_asks(source):
    declined = memwell("forget", "--match", "zanzibar", stdin="n\n", status=1)
    assert "I live in Zanzibarville." in declined.stderr
    assert "--yes" in memwell("forget", "--match", "zanzibar", status=2).stderr
    memwell("forget", "--yes", status=2)
    memwell("forget", "--match", "", "--project", "shop", "--yes", status=2)
    assert len(stored()) == 3
    assert "Forgot 1 event" in memwell("forget", "--match", "zanzibar", stdin="y\n").stdout


@pytest.mark.parametrize("condition", [("--match", "zanzibar"), ("--id", "private")])
@pytest.mark.parametrize("retention", ["", "[retention.expire_after_days]\nconversation = 30"])
def test_it_reaches_archives_and_what_outlived_expiry(
    source, home, configure, retention, condition
):
    configure(retention)
    memwell("retention")
    assert not list(home.glob("stm/*/*.jsonl"))
    assert files_holding(home, "zanzibar")
    memwell("forget", *condition, "--yes")
    assert files_holding(home, "zanzibar") == []
    assert [fact["value"] for fact in memwell_json("facts")["facts"]] == ["green tea"]


def test_it_reaches_rejects_and_keeps_them_out(source, home):
    with source.open("a") as file:
        file.write('{"type": "note", "data": "Zanzibarville\n{"type": "note", "data": "other\n')
    memwell("ingest", source, status=3)
    assert memwell_json("forget", "--match", "zanzibar", "--yes")["unreadable"] == 1
    memwell("ingest", shutil.copy(source, "copy.jsonl"), status=3)
    assert files_holding(home, "zanzibar") == []
    assert "other" in memwell("rejects").stdout


@pytest.mark.parametrize("fatal_call", [2, 3, 4, 6, 9])
def test_a_forget_that_is_killed_is_finished_by_the_next(source, home, fatal_call):
    script = f"""if True:
        import itertools, os, signal
        from memwell.flows.app.cli.main import main
        calls, fsync = itertools.count(1), os.fsync
        os.fsync = lambda fd: os.kill(os.getpid(), 9) if next(calls) == {fatal_call} else fsync(fd)
        main(["forget", "--match", "zanzibar", "--yes"])
    """
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == -9
    assert "forget was interrupted" in memwell("verify", status=1).stdout
    memwell("forget", "--id", "unrelated", "--yes")
    assert files_holding(home, "zanzibar") == []
    assert [event["id"] for event in stored()] == ["near", "kept"]
