"""A run's folder: its options, state, curves and data. The dashboard reads it too."""

import fcntl
import math
import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

from . import caret
from .caret import Json
from .errors import TrainingError
from .options import COMMANDS, Options
from .progress import StatusLine
from .storage import append_lines, read_lines, write_lines

VERSION = 1
MODEL_FIELDS = ("model", "teacher", "judge", "policy")
OnStep: TypeAlias = Callable[[dict[str, float]], None]


def training_folder() -> Path:
    return caret.state_folder() / "training"


def list_runs() -> list[Json]:
    """Oldest first."""
    files = sorted(training_folder().glob("runs/*/run.json"))
    records = [(file.parent.name, record) for file in files for record in read_lines(file)]
    blank = {"state": "unknown", "step": 0, "summary": ""}
    return [{**blank, **record, "id": name} for name, record in records]


class Run:
    def __init__(self, name: str, options: Options, root: Path, record: Json) -> None:
        self.id = name
        self.folder = training_folder() / "runs" / name
        self.options = options
        self.root = root
        self.status = StatusLine()
        self._record = record
        self._is_new = "state" not in record
        self._on_step: OnStep | None = None

    @classmethod
    def create(cls, options: Options, folder: Path) -> Self:
        given = asdict(options)
        specs: Json = {
            name: caret.absolute_spec(given[name], folder) for name in MODEL_FIELDS if name in given
        }
        now = time.time()
        started = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now))
        name = f"{started}-{int(now % 1 * 1000):03}{secrets.token_hex(1)}-{options.command}"
        record = {"version": VERSION, "command": options.command, "started_ms": int(now * 1000)}
        run = cls(name, replace(options, **specs), caret.workspace_root(folder), record)
        run.folder.parent.parent.mkdir(0o700, parents=True, exist_ok=True)
        run.folder.mkdir(0o700, parents=True)
        return run

    @classmethod
    def open(cls, start: str) -> Self:
        found = [record for record in list_runs() if record["id"].startswith(start)]
        if not found or (start and len(found) > 1):
            amount = "several runs" if found else "no run"
            raise TrainingError(f"{amount} to go on with; 'caret-train runs' lists them")
        record = found[-1]
        name = record.pop("id")
        if record.get("version") != VERSION:
            raise TrainingError(f"the run {name} is from a later release, and is left alone")
        try:
            options = COMMANDS[record["command"]](**record["options"])
            return cls(name, options, Path(record["root"]), record)
        except (KeyError, TypeError) as error:
            raise TrainingError(f"the run {name} has a damaged run.json: {error}") from error

    def update(self, **changes: Any) -> None:
        self._record.update(changes, updated_ms=int(time.time() * 1000))
        write_lines(self.folder / "run.json", [self._record])

    @contextmanager
    def in_progress(self, on_step: OnStep | None) -> Iterator[None]:
        """Holds the run's lock, and records how it ends. One that fails at once leaves nothing."""
        self._on_step = on_step
        with (self.folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise TrainingError(f"the run {self.id} is going on elsewhere") from None
            options = asdict(self.options)
            self.update(state="running", summary="", root=str(self.root), options=options)
            try:
                yield
            except KeyboardInterrupt:
                self.update(state="stopped")
                raise
            except Exception as error:
                self.update(state="failed", summary=str(error))
                if self._is_new and not any(
                    file.stat().st_size for file in self.folder.glob("*.jsonl")
                ):
                    shutil.rmtree(self.folder)
                raise

    def base(self, spec: str, role: str = "") -> Path:
        """The model that it began from. A role or a name may mean another when it is resumed."""
        if "base" not in self._record:
            self.update(base=str(caret.model_folder(spec, role).resolve()))
        return caret.model_folder(self._record["base"])

    def plot(self, step: int, figures: dict[str, float]) -> None:
        point = {"step": step} | {name: x for name, x in figures.items() if math.isfinite(x)}
        append_lines(self.folder / "curves.jsonl", [point])
        shown = ", ".join(f"{name.replace('_', ' ')} {x:.3g}" for name, x in figures.items())
        self.status.show(f"Step {step} of {self.options.steps}: {shown}")
        if time.time() * 1000 > self._record["updated_ms"] + 1000:
            self.update(step=step)
        if self._on_step:
            self._on_step(point)

    def forget_after(self, step: int) -> None:
        """What came after a checkpoint is done again, and must not count twice."""
        for path in (self.folder / "curves.jsonl", self.folder / "episodes.jsonl"):
            if path.exists():
                write_lines(path, [each for each in read_lines(path) if each["step"] <= step])

    def gathered(
        self, name: str, keys: Sequence[str], make: Callable[[set[str]], Iterator[Json]]
    ) -> list[Json]:
        """Records that cost money, each with its `key`. `make` gets the keys that none has yet."""
        path = self.folder / f"{name}.jsonl"
        found = {record["key"]: record for record in read_lines(path)}
        write_lines(path, found.values())  # A kill may have cut the last line.
        if missing := set(keys) - found.keys():
            for record in make(missing):
                append_lines(path, [record])
                found[record["key"]] = record
        return [found[key] for key in keys if key in found]

    def kept(self, name: str, make: Callable[[], list[Json]]) -> list[Json]:
        """Data that is costly to make, and that a resumed run reads back."""
        path = self.folder / f"{name}.jsonl"
        if not path.exists():
            write_lines(path, make())
        return list(read_lines(path))
