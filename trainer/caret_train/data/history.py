"""Commits, as far as they touch files that may be trained on today."""

import difflib
import re
import subprocess
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

MOST_COMMITS = 2000
MOST_FILES = 5  # A larger commit is seldom one thought.
MOST_BYTES = 200_000
MOST_LINES = 3000  # Comparing them may take quadratic time.
# History may hold a key that today's file has lost.
SECRET = re.compile(
    r"""(key|secret|token|passw(or)?d)\w{0,40}["']?\s{0,9}[:=]+"""
    r"""\s{0,9}["'](?=\S{0,99}\d)\S{8}|PRIVATE KEY-""",
    re.IGNORECASE,
)
GIT = ("git", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "--no-pager")


@dataclass(frozen=True)
class Change:
    path: str
    before: list[str]
    after: list[str]

    def hunks(self) -> list[tuple[int, int, int, int]]:
        """Where each begins and ends in `before`, and then in `after`."""
        codes = difflib.SequenceMatcher(None, self.before, self.after).get_opcodes()
        return [code[1:] for code in codes if code[0] != "equal"]


@dataclass(frozen=True)
class Commit:
    subject: str
    changes: list[Change]


def read_commits(root: Path, paths: Collection[str]) -> Iterator[Commit]:
    """The newest first. There are none without git, or outside a repository."""
    words = [
        "log",
        f"-n{MOST_COMMITS}",
        "--no-merges",
        "--no-renames",
        "--raw",
        "--no-abbrev",
        "-z",
    ]
    try:
        log = subprocess.run(
            [*GIT, *words, "--format=%x01%s"], cwd=root, capture_output=True
        ).stdout
    except FileNotFoundError:
        return
    reader = subprocess.Popen(
        [*GIT, "cat-file", "--batch"],
        -1,
        None,
        subprocess.PIPE,
        subprocess.PIPE,
        subprocess.DEVNULL,
        cwd=root,
    )
    with reader:
        for entry in log.decode(errors="replace").split("\x01")[1:]:
            subject, *fields = entry.rstrip("\0").split("\0")
            changes = []
            for status, path in zip(fields[::2], fields[1::2], strict=False):
                if len(fields) <= 2 * MOST_FILES and path in paths and status.endswith(" M"):
                    before, after = (_lines_of(reader, blob) for blob in status.split()[2:4])
                    is_fit = before and after and not any(map(SECRET.search, {*before, *after}))
                    changes += [Change(path, before, after)] if is_fit else []
            if changes:
                yield Commit(subject, changes)


def _lines_of(reader: "subprocess.Popen[bytes]", blob: str) -> list[str]:
    assert reader.stdin and reader.stdout
    reader.stdin.write(f"{blob}\n".encode())
    reader.stdin.flush()
    header = reader.stdout.readline().split()
    data = reader.stdout.read(int(header[2]) + 1)[:-1] if len(header) == 3 else b""
    if len(data) > MOST_BYTES:
        return []
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    lines = [line.decode() + "\n" for line in text.encode().splitlines()]
    return lines if len(lines) <= MOST_LINES and "\0" not in text else []
