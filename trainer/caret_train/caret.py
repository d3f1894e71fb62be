"""Caret's binary, which knows the user's files, the models and their formats."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from .errors import TrainingError

Json: TypeAlias = dict[str, Any]


def binary() -> Path:
    found = shutil.which(os.environ.get("CARET_BINARY") or "caret")
    if not found:
        raise TrainingError("caret is not on PATH; install it, or name it in CARET_BINARY")
    return Path(found).resolve()


def state_folder() -> Path:
    if home := os.environ.get("CARET_HOME"):
        return Path(home).absolute() / "state"
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (state if state.is_absolute() else Path.home() / ".local/state") / "caret"


def output(*words: str | Path, folder: Path | None = None, given: bytes = b"") -> bytes:
    """A status of 1, which says that there was nothing or not all, is no failure."""
    done = subprocess.run([binary(), *words], cwd=folder, input=given, capture_output=True)
    if done.returncode not in (0, 1):
        said = done.stderr.decode(errors="replace").strip().splitlines()[-5:]
        cause = "\n".join(said).removeprefix("caret: ")
        raise TrainingError(cause or f"caret {words[0]} ended with status {done.returncode}")
    return done.stdout


def objects(*words: str | Path, folder: Path | None = None, given: bytes = b"") -> list[Json]:
    return [json.loads(line) for line in output(*words, folder=folder, given=given).splitlines()]


def workspace_root(folder: Path) -> Path:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def absolute_spec(spec: str, folder: Path) -> str:
    """A model's path made to hold from anywhere, or any other spec as it is."""
    path = folder / Path(spec).expanduser()
    return str(path.resolve()) if spec and os.path.exists(path) else spec


def model_folder(spec: str, role: str = "") -> Path:
    """Downloads it if need be. An empty `spec` is the model of `role`."""
    if not spec and not role:
        raise TrainingError("--model is needed: an instruct model, such as hf:Qwen/Qwen3-0.6B")
    path = Path(spec)
    if not spec or spec.startswith("hf:"):
        path = _cached(spec) or _pulled(spec or role)
    if path.suffix == ".gguf" or not path.is_dir():
        raise TrainingError(
            f"{spec or path} cannot be trained; give --model a folder of safetensors, or "
            "hf:ORG/NAME"
        )
    return path


def _cached(spec: str) -> Path | None:
    whole = [each for each in objects("models", "list", "--json") if not each["partial"]]
    return next((Path(each["path"]) for each in whole if each["model"] == spec), None)


def _pulled(name: str) -> Path:
    pull = subprocess.run([binary(), "models", "pull", "--json", name], stdout=subprocess.PIPE)
    if pull.returncode != 0:
        raise TrainingError(f"the model for '{name}' could not be had; choose one with --model")
    return Path(json.loads(pull.stdout)["path"])


def encode(model: Path, examples: Iterable[Json], flags: Sequence[str] = ()) -> list[Json]:
    """The tokens that Caret would give that model, or for each that it cannot an `error`."""
    lines = "".join(json.dumps(example) + "\n" for example in examples)
    return objects("models", "encode", model, *flags, given=lines.encode())
