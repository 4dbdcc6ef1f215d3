"""Keeps facts and indexes current for hooks, which have no daemon to rely on and must not stall.

A small backlog is worked off on the spot. A large one goes to a detached process, which is this
module run as a program, and the hook answers from what is already there.
"""

import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

from memwell.pipeline import consolidate as facts
from memwell.pipeline.disk import locked
from memwell.pipeline.index import search
from memwell.pipeline.store import Store

_INLINE_BYTES = 2 << 20
# Only reached while another process is consolidating at length, as in a reindex.
_PATIENCE_SECONDS = 4


def freshen_facts(store: Store) -> None:
    """Have the facts cover the whole log, if that is quick."""
    backlog = facts.backlog(store)
    if backlog > _INLINE_BYTES:
        _detach(store)
    elif facts.is_stale(store):
        worker = threading.Thread(target=_consolidate, args=(store.home,), daemon=True)
        worker.start()
        worker.join(_PATIENCE_SECONDS)


def index_is_near(store: Store) -> bool:
    """Whether a recall, which first catches the index up, would be quick."""
    if search.backlog(store) <= _INLINE_BYTES:
        return True
    _detach(store)
    return False


def limit_backlog(store: Store) -> None:
    """After storing events, see that the next hook has little left to do."""
    if max(facts.backlog(store), search.backlog(store)) > _INLINE_BYTES:
        _detach(store)


def _consolidate(home: Path) -> None:
    with Store(home) as store:
        facts.consolidate(store, llm=False)


def _detach(store: Store) -> None:
    """At most one runs at a time. It inherits the lock, and so holds it until it ends."""
    with ExitStack() as stack:
        try:
            lock = stack.enter_context(locked(store.lock_path("hook-catch-up"), wait=False))
        except BlockingIOError:
            return
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, store.home],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
            start_new_session=True,
        )


def _catch_up(home: str) -> None:
    os.nice(10)
    with Store(home) as store:
        facts.consolidate(store, llm=False)
        search.catch_up(store)


if __name__ == "__main__":
    _catch_up(sys.argv[1])
