import shutil
from pathlib import Path

import pytest

from memwell.pipeline.rounds.record import record_round
from memwell.pipeline.rounds.sync import unfollow
from tests.support import files_holding, memwell


@pytest.fixture
def path(store):
    return record_round(store, Path("root"), "shop", "design", "Queue", "We chose kafka.", ["bus"])


def found(memory, text):
    return [hit.text for hit in memory.recall(text, layer="stm")]


def test_a_round_is_recalled_by_body_and_keyword(memory, path):
    (hit,) = memory.recall("kafka", layer="stm", project="shop")
    assert memory.get(hit.id).data["path"] == str(path.resolve())
    assert found(memory, "bus") == [hit.text]


def test_recall_follows_edits_undoing_and_deletion(memory, path):
    original = path.read_text()
    path.write_text(original.replace("kafka", "pulsar"))
    (text,) = found(memory, "queue")
    assert "pulsar" in text

    path.write_text(original)
    (text,) = found(memory, "queue")
    assert "kafka" in text

    path.unlink()
    assert found(memory, "queue") == []


def test_a_file_added_by_hand_is_recalled(memory, path):
    path.with_name("0002-idea.md").write_text("Try a zeppelin")
    assert len(found(memory, "zeppelin")) == 1


def test_any_verb_adopts_a_folder_and_moving_it_adds_nothing(memory, path):
    shutil.move("root", "moved")
    assert len(found(memory, "kafka")) == 1

    Path("moved/shop/rounds/0002-idea.md").write_text("Try a zeppelin")
    memwell("rounds", "recall", "--project", "shop", "--root", "moved", "--query", "x")
    assert len(memory.get_by_type("flywheel.round")) == 2

    Path("moved/shop/rounds", path.name).write_text("Queue: pulsar")
    (text,) = found(memory, "queue")
    assert "pulsar" in text


def test_an_unfollowed_folder_leaves_no_name_in_the_state(memory, store, path):
    other = record_round(store, Path("root"), "Skunkworks", "design", "Wings", "Longer.")
    unfollow(store, "skunkworks")
    assert files_holding(store.state, "skunkworks") == []
    for each in (path, other):
        each.with_name("0002-idea.md").write_text("Try a zeppelin")
    assert [hit.project for hit in memory.recall("zeppelin", layer="stm")] == ["shop"]


def test_forgetting_a_project_forgets_its_folder(home, store):
    record_round(store, Path("root"), "skunkworks", "design", "Wings", "Longer.")
    memwell("forget", "--project", "skunkworks", "--yes")
    assert files_holding(home, "skunkworks") == []
