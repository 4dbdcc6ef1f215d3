"""SIGKILL writers and the daemon at random, while every kind of connector is busy.

`make test-crash` runs the long form.
"""

import hmac
import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from itertools import count

import httpx
import pytest

from tests.daemon import Daemon
from tests.sensors.test_live_feeds import Broker
from tests.support import memwell, memwell_json, stored, wait_for

KILLS = int(os.environ.get("CRASH_KILLS", "20"))
SECRET = "crash-test-secret"
# Starts a little before its last acknowledged batch, as a client that retries would.
WRITER = """
import itertools, os, sys, time
from memwell import Memory
name, receipts = sys.argv[1], os.open(sys.argv[2], os.O_WRONLY | os.O_APPEND)
with Memory() as memory:
    for n in itertools.count(max(len(set(open(sys.argv[2]))) - 2, 0)):
        memory.log_many(
            {"type": "load.item", "timestamp": f"2026-03-0{1 + part}", "data": f"{name}-{n}-{part}",
             "metadata": {"padding": "." * 3000}}
            for part in range(3)
        )
        os.write(receipts, b"%d\\n" % n)
        time.sleep(0.002)
"""


class Writer:
    def __init__(self, folder, name):
        self.name, self.receipts = name, folder / f"{name}.receipts"
        self.receipts.touch()

    def start(self):
        before = self.receipts.stat().st_size
        self.process = subprocess.Popen([sys.executable, "-c", WRITER, self.name, self.receipts])
        wait_for(lambda: self.receipts.stat().st_size > before)

    def kill(self):
        assert self.process.poll() is None
        self.process.kill()
        self.process.wait()

    def acknowledged(self):
        batches = self.receipts.read_text().split()
        return {f"{self.name}-{n}-{part}" for n in batches for part in range(3)}


def append_line(folder, n):
    log = folder / "events.jsonl"
    if n % 400 == 399:
        log.rename(folder / f"rotated-{n}.jsonl")
    line = json.dumps({"type": "load.line", "timestamp": "2026-03-01", "data": f"line-{n}"})
    with log.open("a") as file:
        for half in (line[:20], line[20:] + "\n"):
            file.write(half)
            file.flush()
    return f"line-{n}"


def deliver(daemon, n):
    body = json.dumps({"zen": f"hook-{n}"}).encode()
    headers = {
        "Content-Type": "application/json",
        "X-GitHub-Event": "ping",
        "X-GitHub-Delivery": f"delivery-{n}",
        "X-Hub-Signature-256": "sha256=" + hmac.digest(SECRET.encode(), body, "sha256").hex(),
    }

    def is_acknowledged():
        try:
            return daemon.http.post("/webhooks/github", content=body, headers=headers).is_success
        except httpx.TransportError:
            return False

    wait_for(is_acknowledged)
    return f"hook-{n}"


def publish(broker, n):
    broker.send(("load/meter", {"time": 1772445600 + n, "number": n}))
    return f"reading-{n}"


def name_of(event):
    if event["type"] == "sensor.reading":
        return f"reading-{event['data']['values']['number']}"
    return event["data"]["payload"]["zen"] if event["type"] == "github.ping" else event["data"]


@pytest.fixture
def broker(tmp_path):
    running = Broker(tmp_path)
    running.start("allow_anonymous true", "max_queued_messages 0")
    yield running
    running.stop()


def test_nothing_acknowledged_is_lost_and_nothing_is_stored_twice(
    tmp_path, home, configure, broker
):
    configure(f'[[mqtt]]\nhost = "127.0.0.1"\nport = {broker.port}\ntopics = ["load/#"]')
    (watched := tmp_path / "watched").mkdir()
    writers = [Writer(tmp_path, name) for name in ("first", "second")]
    acknowledged, stop, chance = set(), threading.Event(), random.Random(1)

    def keep_sending(send, target):
        for n in count():
            acknowledged.add(send(target, n))
            if stop.wait(0.02):
                return

    with Daemon(home, "--watch", watched, env={"MEMWELL_GITHUB_SECRET": SECRET}) as daemon:
        # Until the first subscription, the broker keeps nothing for this store.
        wait_for(lambda: publish(broker, 0) and stored("--type", "sensor.*"))
        feeds = ((append_line, watched), (deliver, daemon), (publish, broker))
        senders = [threading.Thread(target=keep_sending, args=feed) for feed in feeds]
        for each in (*writers, *senders):
            each.start()
        try:
            for _ in range(KILLS):
                time.sleep(chance.random() / 4)
                victim = chance.choice([daemon, *writers])
                victim.kill()
                victim.start()
        finally:
            stop.set()
            for writer in writers:
                writer.kill()
            for sender in senders:
                sender.join()
        acknowledged.update(*(writer.acknowledged() for writer in writers))
        wait_for(lambda: acknowledged <= set(map(name_of, stored())), 120)

    times_stored = Counter(map(name_of, stored()))
    assert [name for name, times in times_stored.items() if times > 1] == []
    kinds = Counter(name.partition("-")[0] for name in acknowledged)
    assert set(kinds) == {"first", "second", "line", "hook", "reading"}
    memwell("verify")
    torn = memwell_json("rejects")["total"]
    print(f"\n{KILLS} kills; acknowledged {dict(kinds)}; {torn} torn lines set aside")
