"""Ships this store's events to a hub.

The local log is the buffer. Positions move only after the hub says that a batch is on its disk,
and the hub drops what it already has, so an outage or a crash on either side repeats nothing.
"""

import threading
from collections.abc import Iterator

import httpx

from memwell.connectors.runner import Runner
from memwell.pipeline.errors import MemwellError
from memwell.pipeline.stm.log import Log

_BATCH_BYTES = 2 << 20
_IDLE_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 15.0

Positions = dict[str, list[int]]  # A partition's generation, and the bytes of it that were sent.


def run_forwarder(runner: Runner, url: str, token: str | None, stop: threading.Event) -> None:
    """Send until `stop`, retrying for as long as it takes. `memwell status` shows any trouble."""
    target = url.rstrip("/").removesuffix("/events") + "/events"
    name = f"forward:{target}"
    headers = {"Content-Type": "application/x-ndjson"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    sent_version, wait = None, 0.0
    with httpx.Client(headers=headers, timeout=httpx.Timeout(60, connect=5)) as client:
        while not stop.wait(wait):
            try:
                version = runner.store.log.version()
                if version != sent_version:
                    _send_new(runner, name, client, target, stop)
                sent_version, wait = version, _IDLE_SECONDS
            except (httpx.HTTPError, MemwellError) as error:
                runner.cursors.fail(name, f"{error}; the events wait here until the hub takes them")
                wait = min(max(2 * wait, _IDLE_SECONDS), _LONGEST_WAIT_SECONDS)


def _send_new(
    runner: Runner, name: str, client: httpx.Client, target: str, stop: threading.Event
) -> None:
    for body, positions in _batches(runner.store.log, runner.cursors.get(name) or {}):
        stored, rejected = _post(client, target, body)
        position = f"sent up to {max(positions)[:10]}"
        runner.cursors.advance(name, positions, position, stored, rejected)
        if stop.is_set():
            return


def _batches(log: Log, positions: Positions) -> Iterator[tuple[bytes, Positions]]:
    partitions, body = log.partitions(), bytearray()
    positions = {name: positions[name] for name in positions if name in partitions}
    for name, partition in partitions.items():
        generation, sent = positions.get(name, (None, 0))
        for offset, line in log.lines(partition, sent if generation == partition.generation else 0):
            if body and len(body) + len(line) > _BATCH_BYTES:
                yield bytes(body), positions
                body.clear()
            body += line
            positions[name] = [partition.generation, offset + len(line)]
    if body:
        yield bytes(body), positions


def _post(client: httpx.Client, target: str, body: bytes) -> tuple[int, int]:
    response = client.post(target, content=body)
    if response.status_code == httpx.codes.UNAUTHORIZED:
        raise MemwellError(
            "the hub refused the token; set MEMWELL_FORWARD_TOKEN to the hub's token"
        )
    try:
        # Only memwell's own receipt counts: a captive portal also answers 200.
        receipt = response.json()
        if response.is_success or receipt["rejected"]:
            return int(receipt["stored"]), int(receipt["rejected"])
    except (ValueError, KeyError, TypeError):
        pass
    raise MemwellError(f"the hub answered {response.status_code} {response.text[:200]!r}")
