"""Gemini CLI's sessions, as one JSON document or as JSON Lines.

Later lines revise or withdraw earlier ones, so both forms are read whole.
"""

from collections.abc import Iterator
from typing import Any

from memwell.connectors.conversations import parts
from memwell.connectors.conversations.injected import user_parts
from memwell.connectors.conversations.parts import Part
from memwell.connectors.conversations.shapes import (
    Record,
    as_list,
    as_name,
    as_record,
    as_records,
    as_text,
    outlines,
    require_record,
)
from memwell.connectors.conversations.transcript import Transcript, project_of
from memwell.connectors.formats import DocumentFormat, Origin
from memwell.connectors.source import Batch
from memwell.pipeline import jsonio
from memwell.pipeline.errors import BadRecord, MemwellError

_FILES_MARKER = "--- Content from referenced files ---"


def _matches(head: bytes) -> bool:
    found = outlines(head)
    if any({"projectHash", "sessionId"} <= keys.keys() for keys in found):
        return True
    # With sorted keys, a long session's header lies beyond the head.
    return bool(found) and found[0].keys() >= {"lastUpdated", "messages"}


class _Session:
    """The header, and the messages that stand after every line so far."""

    def __init__(self) -> None:
        self.header: Record = {}
        self.messages: dict[str, Record] = {}

    def apply(self, record: Record) -> None:
        if "$rewindTo" in record:
            while as_name(record["$rewindTo"]) in self.messages:
                self.messages.popitem()
        elif "type" in record:
            self._keep(record)
        else:
            # A replaced history is how the CLI compacts. What it drops was still said.
            update = as_record(record.get("$set", record))
            self.header |= update
            for message in as_records(update.get("messages")):
                self._keep(message)

    def _keep(self, message: Record) -> None:
        self.messages[as_name(message.get("id")) or jsonio.dumps(message).decode()] = message


def _read(origin: Origin) -> Iterator[Batch]:
    transcript, batch = Transcript("gemini", origin), Batch()
    session = _load(origin, transcript, batch)
    session_id, cwd = as_name(session.header.get("sessionId")), _project_root(origin)
    subagent = session.header.get("kind") == "subagent"
    transcript.set_time(session.header.get("startTime"), batch)
    for number, (name, message) in enumerate(session.messages.items(), 1):
        with transcript.rejecting(batch, f"message {number}", message):
            transcript.set_time(message.get("timestamp"), batch)
            for part in _parts(message, subagent=subagent):
                transcript.add(
                    batch,
                    # With the content in the key, a revised message adds only what changed.
                    name + jsonio.dumps(part.data).decode(),
                    [part],
                    project=project_of(cwd),
                    conversationId=session_id,
                    agentId=session_id if subagent else None,
                    cwd=cwd,
                )
    yield batch


def _load(origin: Origin, transcript: Transcript, batch: Batch) -> _Session:
    session = _Session()
    with origin.open() as file:
        content = file.read()
    try:
        session.apply(as_record(jsonio.loads(content)))
        return session
    except BadRecord as error:
        if content.lstrip().partition(b"\n")[0].strip() == b"{":
            raise MemwellError(f"{origin.name}: {error}; read it again once it is whole") from None
    lines = content.split(b"\n")
    for number, line in enumerate(lines, 1):
        if number == len(lines) and line.strip() and not _is_whole(line):
            batch.warnings.append(f"{origin.name}: line {number} is unfinished, so it waits")
        elif line.strip():
            with transcript.rejecting(batch, f"line {number}", line):
                session.apply(require_record(jsonio.loads(line), "each line"))
    return session


def _is_whole(line: bytes) -> bool:
    try:
        jsonio.loads(line)
    except BadRecord:
        return False
    return True


def _project_root(origin: Origin) -> str:
    """The working folder, which the CLI keeps beside `chats/`."""
    for folder in origin.path.parents[1:3] if origin.path else ():
        try:
            return (folder / ".project_root").read_text(errors="replace").strip()
        except OSError:
            continue
    return ""


def _parts(message: Record, *, subagent: bool) -> Iterator[Part]:
    kind, content = message.get("type"), message.get("content")
    if kind == "user" and subagent:
        yield from parts.content_parts(content, parts.contexts("subagent-prompt"))
    elif kind == "user":
        yield from _user(content, message.get("displayContent"))
    elif kind == "gemini":
        for thought in as_records(message.get("thoughts")):
            lines = (as_text(thought.get(key)) for key in ("subject", "description"))
            yield parts.reasoning("\n".join(filter(None, lines)))
        yield from parts.content_parts(content, parts.responses)
        for call in as_records(message.get("toolCalls")):
            yield parts.tool_call(call.get("name"), call.get("args"), call.get("id"))
            if result := call.get("result"):
                failed = call.get("status") == "error"
                yield parts.tool_result(_outputs(result), call.get("id"), failed=failed)
    else:
        yield parts.skipped(kind)


def _user(content: Any, displayed: Any) -> list[Part]:
    """`content` is what the model got, with commands and @files expanded. The rest was typed."""
    sent = _text(content)
    typed, marker, files = sent.partition(_FILES_MARKER)
    expansion = marker + files
    shown = _text(displayed).strip()
    if shown and shown != typed.strip():
        typed, expansion = shown, sent
    is_bare_command = typed.startswith("/") and len(typed.split()) == 1
    return [
        *([parts.context("command", typed)] if is_bare_command else user_parts(typed)),
        parts.context("expansion", expansion),
        *parts.content_parts(content, lambda _: []),
    ]


def _text(content: Any) -> str:
    texts = (as_text(block) or as_text(as_record(block).get("text")) for block in as_list(content))
    return "\n".join(texts)


def _outputs(result: Any) -> list[Any]:
    outputs = []
    for block in as_list(result):
        answer = as_record(as_record(as_record(block).get("functionResponse")).get("response"))
        outputs.append(answer.get("output", answer.get("error", answer or block)))
    return outputs


FORMAT = DocumentFormat("gemini", _matches, _read)
