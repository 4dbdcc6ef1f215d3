"""A new user's first few messages, which nobody has consolidated."""

import pytest

from tests.support import memwell, said

MESSAGES = [
    "I live in Lisbon.",
    "We use MySQL for the database.",
    "My editor is Vim.",
    "My name is Dana and I work at Acme.",
    "I moved to Berlin.",
    "We switched from MySQL to Postgres.",
    "I switched to Helix.",
    "My dog Biscuit is allergic to chicken.",
    "My sister's birthday is on 14 June.",
    "The wifi password for the office is on the fridge",
    "The dentist appointment is on Tuesday at 3pm",
    "I drive a blue Toyota Corolla.",
]


@pytest.fixture(autouse=True)
def diary(memory):
    memory.log_many(
        said(text, f"2025-03-{day:02}T10:00Z", conversationId=str(day))
        for day, text in enumerate(MESSAGES, 1)
    )


@pytest.mark.parametrize(
    ("question", "new", "old"),
    [
        ("where do I live", "Berlin", "Lisbon"),
        ("which database do we use", "Postgres", "MySQL"),
        ("what's my editor", "Helix", "Vim"),
    ],
)
def test_a_changed_fact_needs_no_consolidation(memory, question, new, old):
    first, second, *_ = memory.recall(question)
    assert (new in first.text, first.superseded) == (True, False)
    assert (old in second.text, second.superseded) == (True, True)


def test_broken_rules_do_not_stop_recall(configure):
    configure('[rules]\nfiles = ["missing.toml"]')
    assert "Biscuit" in memwell("recall", "dog").stdout


def test_another_thing_of_the_same_kind_is_no_answer(memory):
    for question in (
        "what is my cat's name",
        "when is my brother's birthday",
        "what is my bank password",
        "when is the doctor appointment",
        "where does my sister live",
    ):
        assert max(hit.confidence for hit in memory.recall(question)) < 0.3, question


def test_an_answer_in_other_words_is_one(memory):
    for question, answer in (
        ("what's my dog's name", "Biscuit"),
        ("what car do I drive", "Corolla"),
        ("the dentist on Tuesday", "3pm"),
    ):
        best = memory.recall(question)[0]
        assert answer in best.text
        assert best.confidence >= 0.3


def test_neither_a_sentences_other_facts_nor_summaries_pad_the_hits(memory):
    assert [hit.text for hit in memory.recall("where do I work")] == ["user works at Acme"]


def test_a_budget_too_small_is_not_called_an_empty_memory():
    assert "No hit fits in 3 tokens" in memwell("recall", "dog", "--budget", 3).stdout


def test_a_state_answers_for_any_time_at_which_it_held(memory):
    for when, city in (("today", "Berlin"), ("last week", "Berlin"), ("on 3 March 2025", "Lisbon")):
        best = memory.recall(f"where did I live {when}")[0]
        assert city in best.text
        assert best.confidence >= 0.5
    assert all(hit.confidence < 0.3 for hit in memory.recall("what did we decide last week"))
