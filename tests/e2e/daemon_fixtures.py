"""Finds and watches the daemons that a test's own commands have started."""

import json
import os
import select
import signal
from pathlib import Path

import pytest


class Daemon:
    """Holds the process itself, so that a signal cannot reach a later one of the same number."""

    def __init__(self, status):
        self.pid = status["pid"]
        self.holds = status["holds"]
        self.socket = Path(status["socket"])
        self.handle = os.pidfd_open(self.pid)

    def send(self, number):
        signal.pidfd_send_signal(self.handle, number)

    def has_ended(self, within=0):
        return bool(select.select([self.handle], [], [], within)[0])

    def await_end(self):
        assert self.has_ended(within=60)

    def kill(self):
        self.send(signal.SIGKILL)
        self.await_end()

    def freeze(self):
        self.send(signal.SIGSTOP)
        tasks = Path(f"/proc/{self.pid}/task")
        while any("State:\tT" not in path.read_text() for path in tasks.glob("*/status")):
            os.sched_yield()


@pytest.fixture
def daemons(caret, caret_env):
    """Lists those of one kind. They stay until the test ends them, or is over."""
    caret_env["CARET_DAEMON_IDLE"] = "120"
    found = []

    def running(kind="repository", **options):
        lines = caret("daemon", "status", "--json", **options).stdout.splitlines()
        listed = [Daemon(status) for status in map(json.loads, lines) if status["kind"] == kind]
        found.extend(listed)
        return listed

    yield running
    for daemon in found:
        if not daemon.has_ended():
            daemon.kill()
        os.close(daemon.handle)
