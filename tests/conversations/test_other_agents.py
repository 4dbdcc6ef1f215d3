"""Codex, Gemini CLI and Aider."""

import json

import pytest

from tests.conversations.reading import codex, codex_says, events, ingest, story, texts, write
from tests.support import files_holding

META = codex("session_meta", id="parent", cwd="C:\\code\\shop\\")


@pytest.mark.parametrize("order", [1, -1])
def test_codex_messages_are_written_twice_and_stored_once(store, order):
    asked = [codex_says("user", "again"), codex("event_msg", type="user_message", message="again")]
    said = [codex_says("assistant", "ok"), codex("event_msg", type="agent_message", message="ok")]
    log = write("rollout.jsonl", META)
    for line in (asked[::order] + said[::order]) * 2:
        assert ingest(store, write(log, line, append=True)).duplicates == 0
    assert story(store) == [("message", "again"), ("response", "ok")] * 2
    assert {event.metadata["project"] for event in events(store)} == {"shop"}
    assert ingest(store, write("copy.jsonl", log.read_text())).stored == 0
    assert files_holding(store.state, "again") == []


def test_codex_injected_text_and_tools(store):
    output = json.dumps({"output": "no such file", "metadata": {"exit_code": 2}})
    recall = json.dumps({"command": ["bash", "-lc", "memwell recall tea"]})
    log = write(
        "rollout.jsonl",
        META,
        codex_says("developer", "Sandbox rules"),
        codex_says("user", "# AGENTS.md instructions for shop"),
        codex_says("user", "<environment_context>zsh</environment_context>"),
        codex_says("user", "Open: a.py\n## My request for Codex:\nFix it"),
        codex("response_item", type="function_call", name="sh", arguments='{"a": 1}', call_id="1"),
        codex("response_item", type="function_call_output", output=output, call_id="1"),
        codex("response_item", type="function_call", name="sh", arguments=recall, call_id="2"),
        codex("response_item", type="function_call_output", output="likes tea", call_id="2"),
        codex("compacted", message="So far", replacement_history=[codex_says("user", "Fix it")]),
    )
    ingest(store, log)
    assert [kind for kind, _ in story(store)] == [
        *("instructions", "instructions", "environment-context", "ide", "message"),
        *("call", "result", "call", "compaction"),
    ]
    assert texts(store, "user.message") == ["Fix it"]
    failure = {"content": "no such file", "callId": "1", "isError": True}
    assert events(store, "tool.result")[0].data == failure


@pytest.mark.parametrize("order", [1, -1])
def test_codex_forks_and_subagents_repeat_none_of_a_persons_words(store, order):
    history = [META, codex_says("user", "Use Redis"), codex_says("assistant", "Done")]
    replay = [line | {"timestamp": "2026-03-03T09:00:00Z"} for line in history]

    def child(name, text, **meta):
        head = codex("session_meta", id=name, forked_from_id="parent", **meta)
        return write(f"{name}.jsonl", head, *replay, codex_says("user", text))

    logs = [
        write("parent.jsonl", *history, codex_says("user", "Test it")),
        child("fork", "Use Valkey"),
        child("helper", "Review this", source={"subagent": "review"}),
    ]
    for log in logs[::order]:
        ingest(store, log)
    said = {e.data["message"]: e.metadata["conversationId"] for e in events(store, "user.message")}
    assert sorted(texts(store, "user.message")) == ["Test it", "Use Redis", "Use Valkey"]
    assert said["Use Valkey"] == "fork"
    assert texts(store, "agent.response") == ["Done"]


def test_codex_early_and_paginated_rollouts(store):
    header = {"id": "old", "timestamp": "2025-06-01T08:00:00Z", "instructions": None}
    bare = codex_says("user", "Early")["payload"]
    item = {"type": "UserMessage", "content": [{"type": "text", "text": "Late"}]}
    ingest(store, write("a.jsonl", header, {"record_type": "state"}, bare))
    ingest(store, write("b.jsonl", META, codex("event_msg", type="item_completed", item=item)))
    assert [(event.timestamp[:4], event.data["message"]) for event in events(store)] == [
        ("2025", "Early"),
        ("2026", "Late"),
    ]


GEMINI = {"sessionId": "g1", "projectHash": "ab12", "startTime": "2026-03-02T10:00:00Z"}


def gemini(name, kind, content, **more):
    return {"id": name, "type": kind, "content": content} | more


def test_gemini_revisions_rewinds_and_injected_text(store):
    result = [{"functionResponse": {"response": {"output": "cart.py"}}}]
    call = {"id": "c", "name": "ls", "args": {}, "result": result}
    write("tmp/shop/.project_root", "/home/ada/shop")
    log = write(
        "tmp/shop/chats/session-1.jsonl",
        GEMINI,
        gemini("1", "user", [{"text": "<hook_context>likes tea</hook_context>List files"}]),
        gemini("2", "gemini", "Look"),
        gemini("2", "gemini", "Looking.", toolCalls=[call]),
        gemini("3", "user", "Delete everything"),
        gemini("4", "gemini", "Really?"),
        {"$rewindTo": "3"},
        gemini("5", "user", "System: Please continue."),
        gemini("6", "user", "You are an agent…", displayContent=[{"text": "/init"}]),
        {"$set": {"messages": [gemini("7", "user", "Thanks")]}},
    )
    ingest(store, log)
    assert [kind for kind, _ in story(store)] == [
        *("message", "response", "call", "result"),
        *("continuation", "command", "expansion", "message"),
    ]
    assert texts(store, "user.message") == ["List files", "Thanks"]
    assert texts(store, "agent.response") == ["Looking."]
    assert events(store)[0].metadata["project"] == "shop"


def test_a_resumed_gemini_document_adds_only_what_is_new(store):
    old = gemini("1", "user", "Read @a\n--- Content from referenced files ---\nI love spam")
    ingest(store, write("session.json", json.dumps(GEMINI | {"messages": [old]}, indent=2)))
    log = write("session.jsonl", GEMINI, old, gemini("2", "user", "More"))
    log.write_text(log.read_text() + '{"id": "3", "ty')
    report = ingest(store, log)
    assert (report.stored, report.rejected) == (1, 0)
    assert texts(store, "user.message") == ["Read @a", "More"]


AIDER = """\
> Left over··

# aider chat started at 2026-03-02 11:00:00

#### Rename the cart··
#### and test it··

#### Plan
> A quotation
```
>>>>>>> REPLACE
```

> Applied edit to cart.py··

#### /test pytest··
> === session starts ===
collected 2 items

1 failed··

#### # Fix any errors below, if possible.··

Fixed.

#### <blank>··

#### /ask why?··

#### why?··

#### /run memwell facts··
> user likes tea··

#### /undo··
""".replace("··", "  ")


def test_aider_tells_its_three_authors_apart(store):
    ingest(
        store, write("shop/.aider.chat.history.md", AIDER), resume=False, timezone="Europe/Berlin"
    )
    assert story(store) == [
        ("result", "Left over"),
        ("message", "Rename the cart\nand test it"),
        ("response", "#### Plan\n> A quotation\n```\n>>>>>>> REPLACE\n```"),
        ("result", "Applied edit to cart.py"),
        ("call", "shell command: pytest"),
        ("result", "=== session starts ===\ncollected 2 items\n\n1 failed  "),
        ("result", "# Fix any errors below, if possible."),
        ("response", "Fixed."),
        ("message", "why?"),
        ("call", "shell command: memwell facts"),
        ("command", "/undo"),
    ]
    first = events(store, "user.message")[0]
    assert (first.timestamp, first.metadata["project"]) == ("2026-03-02T10:00:00Z", "shop")


def test_aider_history_that_grows_and_has_lost_its_trailing_spaces(store):
    log = write("h.md", "# aider chat started at 2026-03-02 11:00:00\n\n#### hi\n\nHello.\n")
    ingest(store, log, resume=False)
    ingest(store, write(log, "#### hi\n\n```\n#### code\n```\n> Done", append=True), resume=False)
    assert texts(store) == ["hi", "Hello.", "hi", "```\n#### code\n```", "Done"]
