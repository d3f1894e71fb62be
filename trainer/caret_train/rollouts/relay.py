"""Runs a command on a node of a Ray cluster, joined to our standard input and output.

As the `wrap` of [jobs], it puts each background job's tools on the cluster.
"""

import os
import re
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Any

import ray

from ..errors import TrainingError
from .cluster import connected

SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
READ_BYTES = 1 << 20


class Command:
    """A Ray actor. The command's input closes when it goes."""

    def start(self, words: list[str], variables: dict[str, str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(words, -1, None, pipe, pipe, self._errors, env=variables)

    def write(self, data: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(data)
        self._process.stdin.flush() if data else self._process.stdin.close()

    def read(self) -> bytes:
        assert self._process.stdout
        return os.read(self._process.stdout.fileno(), READ_BYTES)

    def end(self) -> tuple[int, bytes]:
        status = self._process.wait()
        self._errors.seek(0)
        return status, self._errors.read(READ_BYTES)


def relay(address: str, words: list[str]) -> int:
    """Each command takes one of the cluster's CPUs, and waits until one is free."""
    words = words[1:] if words[:1] == ["--"] else words
    if not words:
        raise TrainingError("relay needs a command")
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that Ray prints may reach the link.
    variables = {name: value for name, value in os.environ.items() if not SECRET.search(name)}
    with output, connected(address):
        actor_class: Any = ray.remote(Command)
        command = actor_class.options(num_cpus=1, max_concurrency=3).remote()

        def feed() -> None:
            with suppress(ray.exceptions.RayError):
                while data := os.read(0, READ_BYTES):
                    ray.get(command.write.remote(data))
                ray.get(command.write.remote(b""))

        try:
            ray.get(command.start.remote(words, variables))
            threading.Thread(target=feed, daemon=True).start()
            while data := ray.get(command.read.remote()):
                output.write(data)
                output.flush()
            status, errors = ray.get(command.end.remote())
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None) or error
            raise TrainingError(f"{words[0]} failed on the cluster: {cause}") from error
    sys.stderr.buffer.write(errors)
    return int(status)
