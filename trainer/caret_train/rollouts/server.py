"""One of Caret's servers, on loopback behind a key. It is started again when it has died."""

import json
import os
import secrets
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from .. import caret
from ..caret import Json
from ..errors import TrainingError

PATIENCE_SECONDS = 3600


class Refusal(TrainingError):
    """Asking again would not help."""


class Server:
    def __init__(self, words: list[str], folder: Path | None = None) -> None:
        self.key, self.admin_key = secrets.token_hex(16), secrets.token_hex(16)
        self.port = 0
        self._words = words
        self._folder = folder
        self._processes: list[subprocess.Popen[bytes]] = []
        self._lock = threading.RLock()

    def ensure(self) -> int:
        """Gives its process id, which tells one life from the next."""
        with self._lock:
            if not self._processes or self._processes[-1].poll() is not None:
                self._stop()
                self._start()
            return self._processes[-1].pid

    def close(self) -> None:
        with self._lock:
            self._stop()

    def ask(self, path: str, body: Json | None = None, key: str = "") -> Json:
        """Throws ConnectionError for a failure that may pass."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        headers = {"Authorization": f"Bearer {key or self.key}"}
        try:
            connection.request(
                "POST" if body else "GET", path, json.dumps(body) if body else None, headers
            )
            response = connection.getresponse()
            reply: Json = json.loads(response.read())
        except (OSError, HTTPException, ValueError) as error:
            if isinstance(error, TimeoutError):
                self.close()
            raise ConnectionError(f"caret {self._words[0]} did not answer: {error!r}") from error
        finally:
            connection.close()
        if response.status == 200:
            return reply
        message = str(reply.get("error", {}).get("message", response.status))
        may_pass = response.status in (408, 429, 500, 502, 503, 504)
        raise ConnectionError(message) if may_pass else Refusal(message)

    def _start(self) -> None:
        keys = {"CARET_API_KEY": self.key, "CARET_ADMIN_KEY": self.admin_key}
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                [caret.binary(), *self._words, "--port", "0"],
                cwd=self._folder,
                env=os.environ | keys,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
            # However we end, the pipe closes, and this ends the server.
            watch = ["sh", "-c", 'read -r _; kill "$0"', str(process.pid)]
            watcher = subprocess.Popen(watch, stdin=subprocess.PIPE, start_new_session=True)
            self._processes = [watcher, process]
            assert process.stdout
            self.port = int(process.stdout.readline().rpartition(b":")[2] or 0)
            while process.poll() is None:
                try:
                    self.ask("/health")
                    return
                except ConnectionError:
                    time.sleep(0.05)
            self._stop()
            errors.seek(0)
            said = errors.read().decode(errors="replace").rpartition("caret: ")[2].strip()
        if process.returncode < 0:
            raise ConnectionError(f"caret {self._words[0]} was killed as it started")
        raise Refusal(said)

    def _stop(self) -> None:
        for process in self._processes:
            with process:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(5)
                process.kill()
        self._processes = []
