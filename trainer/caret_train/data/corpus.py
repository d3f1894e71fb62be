"""The workspace's own source code."""

import os
import random
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from .. import caret
from ..options import ModelOptions


@dataclass(frozen=True)
class Function:
    begin: int  # In bytes, from the start of its first line.
    end: int
    summary: str  # The first sentence of its documentation, if that says enough.
    words: str  # What an embedder would read of it, if it had no documentation.


@dataclass(frozen=True)
class SourceFile:
    path: str
    is_held_out: bool
    is_test: bool
    data: bytes  # UTF-8, whose lines end with \n however it was saved.
    functions: list[Function]
    mutations: list[tuple[int, int, str]]

    def lines(self) -> list[str]:
        return [line.decode() for line in self.data.splitlines(keepends=True)]


def read_sources(root: Path, *flags: str) -> list[SourceFile]:
    files = []
    for each in caret.objects("gym", "export", *flags, folder=root):
        data = each["text"].encode()
        functions = [
            Function(
                data.rfind(b"\n", 0, one["begin"]) + 1, one["end"], one["summary"], one["words"]
            )
            for one in each["functions"]
        ]
        is_held_out = each["split"] == "held-out"
        mutations = sorted(map(tuple, each["mutations"]))
        files.append(
            SourceFile(each["path"], is_held_out, each["is_test"], data, functions, mutations)
        )
    return files


class Visibility:
    """Which of a workspace's files are neither ignored nor private, as of now."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        # Its status is 2 if a folder cannot be read. What is not listed counts as hidden.
        words = [str(caret.binary()), "grep", "--files", "--hidden", "--null"]
        listed = subprocess.run(words, cwd=root, input=b"", capture_output=True).stdout
        self._paths = set(os.fsdecode(listed).split("\0"))

    def lists(self, path: str) -> bool:
        return os.path.relpath(os.path.realpath(self._root / path), self._root) in self._paths

    def hides(self, path: str) -> bool:
        """A file that is there, and not listed."""
        return os.path.isfile(self._root / path) and not self.lists(path)


class Splittable(Protocol):
    @property
    def is_held_out(self) -> bool: ...


S = TypeVar("S", bound=Splittable)


def split(examples: Sequence[S], options: ModelOptions) -> tuple[list[S], list[S]]:
    """Of a large repository, a sample. The held-out ones do not depend on the seed."""
    training = [each for each in examples if not each.is_held_out]
    held_out = [each for each in examples if each.is_held_out]
    random.Random(options.seed).shuffle(training)
    random.Random(0).shuffle(held_out)
    return training[: max(options.steps * options.batch, 5000)], held_out[: options.held_out]
