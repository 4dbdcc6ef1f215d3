"""The daemon's Prefect job: keep the server up, and run the flows as they fall due."""

import threading
from contextlib import closing, suppress
from importlib import import_module
from typing import Literal

from memwell.flows.app.daemon.prefect_server import PrefectServer
from memwell.flows.app.daemon.presence import Presence, publish
from memwell.flows.app.daemon.supervision import say
from memwell.flows.app.orchestration import check_server
from memwell.flows.schedules import next_time
from memwell.pipeline.errors import MemwellError
from memwell.pipeline.store import Store
from memwell.pipeline.times import now

POLL_SECONDS = 30  # Also how soon a hung server, or a run that was asked for by hand, is noticed.


def serve_flows(
    store: Store, presence: Presence, server: PrefectServer, stop: threading.Event
) -> None:
    """Raises when Prefect dies, for the supervisor to call it again."""
    _announce(store, presence, "starting")
    try:
        server.start(stop)
        if not stop.is_set():
            _dispatch(store, presence, server, stop)
    except Exception:
        # A server that has worked is worth waiting for. One that cannot start is not.
        _announce(store, presence, "starting" if presence.flows == "ready" else "failing")
        raise
    finally:
        server.stop()


def watch_own_server(store: Store, presence: Presence, url: str, stop: threading.Event) -> None:
    """The user's workers run the schedules, so the daemon only stays ready for queries."""
    try:
        while not stop.is_set():
            check_server(url)
            import_module("memwell.flows.query")
            _announce(store, presence, "ready")
            stop.wait(POLL_SECONDS)
    except Exception:
        _announce(store, presence, "failing")
        raise


def _dispatch(
    store: Store, presence: Presence, server: PrefectServer, stop: threading.Event
) -> None:
    import httpx
    from prefect import get_client

    from memwell.flows.app.daemon.dispatch import Dispatcher

    import_module("memwell.flows.query")  # So that the first query is as quick as the rest.
    try:
        with get_client(sync_client=True) as client, closing(Dispatcher(client, store)) as runs:
            _announce(store, presence, "ready")
            say("Prefect is ready, and the schedules are running")
            wake = 0.0
            while not stop.wait(0.5):
                if not server.is_alive():
                    raise MemwellError("the Prefect server died; ingestion carries on")
                # Wall time, because the monotonic clock stands still during a suspend.
                if runs.reap() or not 0 < wake - now().timestamp() <= POLL_SECONDS:
                    wake = _next_poll(presence)
                    runs.start_due()
    except httpx.HTTPError as error:
        raise MemwellError(f"the Prefect server stopped answering ({error!r})") from None


def _next_poll(presence: Presence) -> float:
    due = (next_time(cron, presence.zone).timestamp() for cron in presence.schedules.values())
    return min(now().timestamp() + POLL_SECONDS, *due)


def _announce(
    store: Store, presence: Presence, state: Literal["starting", "ready", "failing"]
) -> None:
    # Retries of a failing server stay "failing", so that queries do not wait for each.
    if state != presence.flows and (presence.flows, state) != ("failing", "starting"):
        presence.flows = state
        with suppress(OSError):  # The disk is full.
            publish(store, presence)
