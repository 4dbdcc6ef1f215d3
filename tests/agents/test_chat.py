import json

import pytest

from tests.llm_standin import Raw, StandIn, calls
from tests.support import memwell, said


@pytest.fixture
def llm():
    with StandIn(default="Fine.") as standin:
        yield standin


def test_the_model_uses_the_tools_and_every_turn_is_logged(memory, llm):
    memory.log_many([said("The spare key is under the gnome.")])
    llm.script(calls("recall", query="spare key"), "Under the \x1b[31mgnome.")
    printed = memwell("chat", stdin="Where is my key?\n", env=llm.env).stdout
    assert "gnome" in printed
    assert "\x1b" not in printed
    assert "under the gnome" in llm.requests[1]["messages"][-1]["content"]
    logged = [event.type for event in memory.get_recent(1)]
    assert logged == [f"conversation.{t}" for t in ("user.message", "tool.call", "agent.response")]


def test_history_can_be_switched_off_and_on(llm):
    typed = "marmot\n/memory history-disable\nsecond\n/memory history-enable\nthird\n/exit\nlate\n"
    memwell("chat", stdin=typed, env=llm.env)
    sent = [json.dumps(request["messages"]) for request in llm.requests]
    assert ["marmot" in each for each in sent] == [True, False, True]


def test_a_failing_or_looping_model_does_not_end_the_chat(memory, llm):
    llm.script(Raw(500), *[calls("no_such_tool")] * 7)
    result = memwell("chat", stdin="one\ntwo\nthree\n", env=llm.env)
    assert "HTTP 500" in result.stderr
    assert "gave no answer" in result.stdout
    assert result.stdout.strip().endswith("Fine.")
    assert len(memory.get_by_type("conversation.user.message")) == 3


def test_memory_commands_work_without_a_model(memory):
    memory.log_many([said("We decided to use Postgres for orders.")])
    verbs = ["", "recent", "summarize", "summaries", "view 2026-03-02", "view never", "dance"]
    result = memwell("chat", stdin="".join(f"/memory {verb}\n" for verb in verbs) + "hello\n")
    for expected in ("In all: 1 event", "user said: “We decided", "\n2026-03-02\n", "# "):
        assert expected in result.stdout
    for complaint in ("'never' is not a day", "unknown command", "MEMWELL_LLM_MODEL"):
        assert complaint in result.stderr
