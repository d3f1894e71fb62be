"""Files that a kill leaves whole."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .caret import Json


def replace_file(path: Path, write: Callable[[Path], object]) -> None:
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        write(temporary)
        with temporary.open("rb") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_lines(path: Path, records: Iterable[Json]) -> None:
    text = "".join(json.dumps(record) + "\n" for record in records)
    replace_file(path, lambda temporary: temporary.write_text(text))


def append_lines(path: Path, records: Iterable[Json]) -> None:
    with path.open("a") as file:
        file.write("".join(json.dumps(record) + "\n" for record in records))


def read_lines(path: Path) -> Iterator[Json]:
    """Passes over a missing file, and each line that is not an object."""
    try:
        file = path.open("rb")
    except FileNotFoundError:
        return
    with file:
        for line in file:
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(record, dict):
                yield record
