"""A daemon on a small store that has something for every view."""

import math
from datetime import UTC, datetime, timedelta

import pytest

from memwell import Memory
from memwell.flows.journal import journalled
from memwell.pipeline.llm.spend import reserve
from memwell.pipeline.store import Store
from tests.daemon import Daemon
from tests.support import said

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


def conversation():
    talk = {"project": "shop", "conversationId": "c1", "source": "claude-code"}
    reply = said("", "2026-03-02T10:01:00Z", "reply", **talk)
    return [
        said("I live in Lisbon.", "2026-02-01T09:00:00Z", "old-home"),
        said("I live in Porto.", "2026-03-01T09:00:00Z", "new-home"),
        said("Why is checkout slow since #7?", "2026-03-02T10:00:00Z", "question", **talk),
        reply | {"type": "conversation.agent.response", "data": {"content": "🙂🙂 A zebra lock."}},
        said("Thanks, that explains it.", "2026-03-02T10:02:00Z", "thanks/../#1", **talk),
        said(f"I like {MARKUP} quokka", "2026-03-02T11:00:00Z", project=MARKUP, userId=MARKUP),
    ]


def merge():
    item = {"number": 7, "title": "Lock the cart", "merged": True}
    origin = {"repository": "acme/shop", "actor": "ana"}
    return {
        "id": "merge",
        "timestamp": "2026-03-02T12:00:00Z",
        "type": "github.pr.merged",
        "data": item | origin | {"payload": {"pull_request": item}},
        "metadata": {"project": "shop", "source": "github"},
    }


def readings():
    """Sixty days by the hour, with one hot afternoon on 2 March."""
    start = datetime(2026, 1, 3, tzinfo=UTC)
    for hour in range(60 * 24):
        moment = start + timedelta(hours=hour)
        hot = moment.date().isoformat() == "2026-03-02" and 13 <= moment.hour <= 15
        value = 60 if hot else round(18 + 2 * math.sin(hour * math.pi / 12), 2)
        data = {"sensor": "attic", "values": {"heat": value}, "units": {"heat": "°C"}}
        yield {"timestamp": moment, "type": "sensor.reading", "data": data}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    home = tmp_path_factory.mktemp("web")
    limit = '[[threshold]]\nseries = "attic.heat"\nabove = 50\n'
    (home / "memwell.toml").write_text(f'timezone = "Asia/Tokyo"\n{limit}')
    with Memory(home) as memory:
        memory.log_many([*conversation(), merge(), *readings()])
        memory.consolidate()
    with Store(home) as store, journalled(store, "consolidate", "run-1", scheduled=False):
        reserve(store, 1234)
    with Daemon(home) as running:
        running.http.post("/events", content='{"type": "note", "data": "kept"}\n{"type": 5}\n')
        yield running
