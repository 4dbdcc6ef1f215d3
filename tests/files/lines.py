"""Event lines for the tests of files."""

import json

from memwell.pipeline.stm.select import Selection, select
from tests.support import said


def line(text, **fields):
    return json.dumps(said(text) | fields, ensure_ascii=False).encode() + b"\n"


def lines(*texts):
    return b"".join(map(line, texts))


def append(path, content):
    with open(path, "ab") as file:
        file.write(content)


def messages(store):
    events = select(store.log, Selection(type="conversation.*"))
    return sorted(event.data["message"] for event in events)


def readings(store):
    events = select(store.log, Selection(type="sensor.reading"))
    return [value for event in events for value in event.data["values"].values()]
