"""A real `memwell run` for tests.

with Daemon(home, "--watch", folder) as daemon:
    daemon.http.post("/events", json=event)
"""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

import httpx
import psutil

from tests.support import MEMWELL, free_port, wait_for

TOKEN = "test-token-0123456789"
START_SECONDS = 600  # Prefect's first start, on a busy machine.


class Daemon:
    """Has no Prefect unless `flows=True`. After a stop or a kill it starts on the same port."""

    def __init__(self, home, *arguments, flows=False, port=None, env=None):
        self.home = Path(home)
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.token = TOKEN
        self.http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {TOKEN}"},
            timeout=120,
            trust_env=False,
        )
        options = ["--home", home, "--port", self.port, *([] if flows else ["--no-flows"])]
        self._command = [MEMWELL, "run", *map(str, [*options, *arguments])]
        self._env = {"MEMWELL_TOKEN": TOKEN} | (env or {})
        self._log = tempfile.NamedTemporaryFile("ab")  # noqa: SIM115
        self.process = None

    def start(self):
        self.process = subprocess.Popen(
            self._command,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            env=os.environ | self._env,
        )
        wait_for(self._answers, START_SECONDS)
        return self

    def stop(self, how=signal.SIGTERM):
        """The exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(120)
        finally:
            self.process.kill()

    def kill(self):
        self.stop(signal.SIGKILL)

    def output(self):
        return Path(self._log.name).read_text()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        output = self.output()
        self.http.close()
        self._log.close()
        assert "Traceback (most recent call last)" not in output, output

    def _answers(self):
        assert self.process.poll() is None, self.output()
        try:
            return self.http.get("/healthz").is_success
        except httpx.TransportError:
            return False


def is_gone(process):
    """Of a psutil.Process. An orphan stays a zombie where nothing reaps it, as in a container."""
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
