"""An inference server, and the weights that it is to have."""

import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..caret import Json
from .server import Server


@dataclass(frozen=True)
class Weights:
    version: int  # Later ones are higher.
    fetch: Callable[[], dict[str, bytes]] | None = None  # Files of an adapter or a model.


class Sampler:
    """Each request names the oldest weights that will do, so one that restarts catches up."""

    def __init__(self, model: str, flags: list[str]) -> None:
        self._server = Server(["serve", "--model", model, *flags])
        self._wanted = Weights(0)
        self._loaded = (0, 0)  # The server's life, and the version that it was given.
        self._folder: Path | None = None
        self._lock = threading.Lock()

    def load(self, weights: Weights) -> int:
        """Gives the server's process id."""
        with self._lock:
            life = self._server.ensure()
            self._wanted = max(self._wanted, weights, key=lambda each: each.version)
            if self._wanted.version and self._loaded != (life, self._wanted.version):
                self._replace_weights()
                self._loaded = (life, self._wanted.version)
            return life

    def complete(self, path: str, body: Json, weights: Weights) -> Json:
        """The reply gains the `version` that made it. It need not wait for a swap to newer ones."""
        life, version = self._loaded
        if life != self._server.ensure() or version < weights.version:
            self.load(weights)
        reply = self._server.ask(path, {"model": "default", **body})
        named = reply["system_fingerprint"]
        reply["version"] = int(named) if named.isdigit() else 0
        if reply["version"] < weights.version:
            raise ConnectionError("the inference server started again, with its first weights")
        return reply

    def close(self) -> None:
        self._server.close()
        if self._folder:
            shutil.rmtree(self._folder)

    def _replace_weights(self) -> None:
        files = self._wanted.fetch() if self._wanted.fetch else {}
        old, self._folder = self._folder, Path(tempfile.mkdtemp(prefix="caret-weights-"))
        for name, data in files.items():
            (self._folder / name).write_bytes(data)
        if old:
            shutil.rmtree(old)
        order = {"version": str(self._wanted.version)}
        if files:
            order["adapter" if "adapter_config.json" in files else "model"] = str(self._folder)
        self._server.ask("/v1/weights", order, self._server.admin_key)
