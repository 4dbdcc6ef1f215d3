"""Real servers and workers on loopback, for `make test-cluster`."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support import said


@pytest.fixture
def launch(tmp_path):
    """Starts a program, from this Python's own folder by default, until the test ends."""
    started = []

    def start(program, *arguments, env=None, **options):
        path = Path(sys.executable).parent / program
        with open(tmp_path / f"{len(started)}-{path.name}.log", "wb") as log:
            process = subprocess.Popen(
                [path, *map(str, arguments)],
                stdout=log,
                stderr=log,
                env=os.environ | (env or {}),
                start_new_session=True,
                **options,
            )
        started.append(process)
        return process

    yield start
    for process in reversed(started):
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def history(memory):
    """Sixty days of messages and readings, in 120 partitions."""
    events = []
    for number in range(60):
        day = date(2026, 1, 1) + timedelta(number)
        text = f"I prefer editor{number} over nano. We decided to ship build {number}."
        events.append(said(text, f"{day}T10:00:00Z", project="shop"))
        for hour in range(24):
            data = {"sensor": "attic", "values": {"temperature": 15 + hour / 3}}
            events.append(
                {"type": "sensor.reading", "timestamp": f"{day}T{hour:02}:00Z", "data": data}
            )
    memory.log_many(events)
