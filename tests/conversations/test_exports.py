"""ChatGPT and Claude.ai exports, and OpenAI chat JSON Lines."""

import json
import zipfile

from tests.conversations.reading import chatgpt, events, ingest, story, texts, write

TRIP = [
    ("s", "root", "system", "x", {"metadata": {"is_visually_hidden_from_conversation": True}}),
    ("typo", "s", "user", "Plan a trap"),
    ("u", "s", "user", {"content_type": "multimodal_text", "parts": ["Plan a trip"]}),
    ("c", "u", "assistant", {"content_type": "code", "text": "Oslo"}, {"recipient": "browser"}),
    ("t", "c", "tool", {"content_type": "tether_quote", "text": "Oslo is cold"}),
    ("a", "t", "assistant", "Pack a coat."),
]


def test_chatgpt_gives_the_visible_thread_and_a_newer_export_only_what_is_new(store):
    ingest(store, write("conversations.json", [chatgpt(TRIP)]))
    assert story(store) == [
        ("message", "Plan a trip"),
        ("call", "browser Oslo"),
        ("result", "Oslo is cold"),
        ("response", "Pack a coat."),
    ]
    assert events(store)[0].timestamp == "2026-03-02T10:00:00.500Z"
    with zipfile.ZipFile("export.zip", "w") as archive:
        newer = chatgpt([*TRIP, ("u2", "a", "user", "Thanks")])
        archive.writestr("conversations.json", json.dumps([newer]))
    assert ingest(store, "export.zip").stored == 1


def test_chatgpt_with_a_loop_or_no_current_node_is_still_read(store):
    loop = chatgpt([("a", "b", "user", "one"), ("b", "a", "assistant", "two")])
    lost = chatgpt([("c", "root", "user", "three")], current="gone")
    ingest(store, write("conversations.json", [loop, lost]))
    assert texts(store) == ["one", "two", "three"]


def test_damage_to_one_conversation_costs_no_other(store):
    cut = json.dumps(chatgpt([("x", "root", "user", "lost")]))[:-40]
    export = f'[{{"title": oops}}, {json.dumps(chatgpt(TRIP))}, {cut}'
    report = ingest(store, write("conversations.json", export))
    assert report.stored == 4
    assert [r["position"] for r in store.rejects.read()] == [
        "record 1 (line 1)",
        "record 3 (line 1)",
    ]


def test_odd_values_in_an_export_cost_no_event(store):
    call = {"type": "tool_use", "name": "sum", "input": {"n": 10**30, "x": 0.5}}
    text = "😀 \ud83d"
    messages = [
        {"uuid": "1", "sender": "human", "text": text},
        {"uuid": "2", "sender": "assistant", "content": [call]},
    ]
    ingest(store, write("conversations.json", [{"chat_messages": messages}]))
    assert texts(store, "user.message") == ["😀 \ufffd"]
    assert events(store, "tool.call")[0].data["input"] == {"n": 10**30, "x": 0.5}


def test_claude_ai_prefers_blocks_and_keeps_attachments_apart(store):
    file = {"file_name": "memo.txt", "extracted_content": "I love spam"}
    blocks = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "It is spam."}]
    messages = [
        {"uuid": "1", "sender": "human", "text": "Sum up", "content": [], "attachments": [file]},
        {"uuid": "2", "sender": "assistant", "text": "Hmm. It is spam.", "content": blocks},
    ]
    chat = {"uuid": "c", "created_at": "2026-03-02T10:00:00Z", "chat_messages": messages}
    ingest(store, write("one.json", chat))
    assert story(store) == [
        ("message", "Sum up"),
        ("attachment", "[file: memo.txt]\nI love spam"),
        ("reasoning", "Hmm."),
        ("response", "It is spam."),
    ]


def test_openai_chat_lines_are_conversations(store):
    call = {"id": "1", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
    line = {
        "messages": [
            {"role": "system", "content": "Be brief"},
            {"role": "user", "content": [{"type": "text", "text": "Cold?"}]},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": "-3"},
            {"role": "assistant", "function_call": {"name": "done", "arguments": "{broken"}},
        ]
    }
    log = write("chat.jsonl", line)
    ingest(store, log)
    assert story(store) == [
        ("instructions", "Be brief"),
        ("message", "Cold?"),
        ("call", "weather city: Oslo"),
        ("result", "-3"),
        ("call", "done {broken"),
    ]
    report = ingest(store, write(log, line, {"messages": "hi"}, append=True))
    assert (report.stored, report.rejected) == (5, 1)
    assert ingest(store, write("copy.jsonl", line, line)).stored == 0


def test_claude_ai_text_serves_when_the_blocks_are_empty(store):
    message = {
        "uuid": "m",
        "sender": "human",
        "text": "Hi",
        "content": [{"type": "text", "text": ""}],
    }
    ingest(store, write("conversations.json", [{"uuid": "c", "chat_messages": [message]}]))
    assert story(store) == [("message", "Hi")]
