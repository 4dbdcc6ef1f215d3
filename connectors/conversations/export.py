"""Streams the conversations of an account's export, which can be larger than memory."""

import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from memwell.connectors.conversations.shapes import Record, require_record
from memwell.connectors.conversations.transcript import Transcript
from memwell.connectors.formats import Origin
from memwell.connectors.source import Batch
from memwell.pipeline import jsonio
from memwell.pipeline.errors import BadRecord
from memwell.pipeline.stm.rejects import Reject

_BATCH_EVENTS = 2000
_SURROGATES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_PAIR_BYTES = 12

ReadConversation = Callable[[Record, Transcript, Batch, str], None]


class _MendedStream:
    """Turns half a surrogate pair into U+FFFD. ijson would write "?" for it, or give up."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.mended = False

    def read(self, size: int) -> bytes:
        chunk = bytearray(self._file.read(size))
        while b"\\" in chunk[-_PAIR_BYTES:] and (more := self._file.read(_PAIR_BYTES)):
            chunk += more
        return _SURROGATES.sub(self._mend, chunk)

    def _mend(self, escape: re.Match[bytes]) -> bytes:
        self.mended |= bool(escape[1])
        return rb"\ufffd" if escape[1] else escape[0]


def read_export(source: str, origin: Origin, read: ReadConversation) -> Iterator[Batch]:
    """Reads an array of conversations, or single ones. `read` is told each one's position."""
    import ijson

    with origin.open() as file:
        prefix = "item" if file.read(4096).lstrip().startswith(b"[") else ""
    batch, number = Batch(), 0
    with origin.open() as file:
        stream = _MendedStream(file)
        try:
            for number, item in enumerate(ijson.items(stream, prefix, multiple_values=True), 1):
                transcript, position = Transcript(source, origin), f"conversation {number}"
                with transcript.rejecting(batch, position, b""):
                    read(
                        require_record(_plain(item), "a conversation"), transcript, batch, position
                    )
                if len(batch.events) >= _BATCH_EVENTS:
                    yield batch
                    batch = Batch()
        except (ijson.JSONError, UnicodeDecodeError, ArithmeticError):
            reason = "the JSON is damaged or cut off from here on; download the export again"
            batch.rejects.append(Reject(origin.name, f"conversation {number + 1}", reason))
    if stream.mended:
        batch.warnings.append(f"{origin.name}: halves of surrogate pairs became U+FFFD")
    yield batch


def _plain(item: Any) -> Any:
    """ijson keeps big integers exact only if it may give other numbers as Decimals."""
    import json

    try:
        return jsonio.loads(json.dumps(item, default=float).encode())
    except RecursionError:
        raise BadRecord(f"JSON is nested more than {jsonio.MAX_DEPTH} levels deep") from None
