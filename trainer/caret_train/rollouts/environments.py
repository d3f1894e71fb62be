"""A server of the gym's environments, with one for each worker that asks."""

import json
from pathlib import Path

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from ..caret import Json
from .server import PATIENCE_SECONDS, Refusal, Server

MOST_OPEN = 240  # The server's limit.


class Environments:
    def __init__(self, root: Path, flags: list[str]) -> None:
        self._server = Server(["gym", "serve", *flags], root)
        self._links: dict[str, ClientConnection] = {}
        self._lives: dict[str, object] = {}  # What tells each worker's episode from its last.

    def start(self) -> int:
        """Gives the server's process id."""
        return self._server.ensure()

    def reset(self, worker: str, task: str) -> Json:
        self._server.ensure()
        self._lives[worker] = object()
        if worker not in self._links:
            self._links[worker] = connect(
                f"ws://127.0.0.1:{self._server.port}/ws",
                additional_headers={"Authorization": f"Bearer {self._server.key}"},
                proxy=None,
                max_size=None,
                ping_interval=None,
            )
        return self._exchange(worker, "reset", {"task_id": task})

    def step(self, worker: str, action: Json) -> Json:
        return self._exchange(worker, "step", action)

    def close(self) -> None:
        self._server.close()

    def _exchange(self, worker: str, kind: str, data: Json) -> Json:
        # A worker that was killed during this exchange, and has begun again, has another link.
        life, link = self._lives.get(worker), self._links.pop(worker, None)
        if link is None:
            raise ConnectionError("the environment was lost")
        try:
            link.send(json.dumps({"type": kind, "data": data}))
            reply = json.loads(link.recv(PATIENCE_SECONDS))
        except (OSError, WebSocketException) as error:
            link.close()
            raise ConnectionError(f"the environment was lost: {error}") from error
        if self._lives[worker] is life:
            self._links[worker] = link
        else:
            link.close()
        if reply["type"] != "error":
            return dict(reply["data"]["observation"])
        is_ours = reply["data"].get("code") == "VALIDATION_ERROR"
        raise (Refusal if is_ours else ConnectionError)(reply["data"]["message"])
