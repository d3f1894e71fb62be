"""Words that someone might search for, each with the function that they were about."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import caret
from ..storage import read_lines
from .corpus import Function, SourceFile
from .history import read_commits

FEWEST_WORDS, MOST_QUERY_BYTES = 3, 300
MOST_FUNCTIONS = 3  # Words that lead to more say little about each.
SHORTEST_LINE = 12  # A shorter one could be anywhere.


@dataclass(frozen=True)
class Pair:
    source: str
    query: str
    passage: str
    path: str
    is_held_out: bool


def read_pairs(root: Path, files: Sequence[SourceFile]) -> list[Pair]:
    by_path = {file.path: file for file in files if not file.is_test}
    pairs = [*_from_docs(by_path), *_from_commits(root, by_path), *_from_agents(root, by_path)]
    uses = Counter(pair.query for pair in pairs)
    # Words that a held-out pair has are not trained on.
    held_out = {pair.query for pair in pairs if pair.is_held_out}
    return [
        pair
        for pair in dict.fromkeys(pairs)
        if uses[pair.query] <= MOST_FUNCTIONS and pair.is_held_out == (pair.query in held_out)
    ]


def _pairs(source: str, query: str, file: SourceFile, functions: list[Function]) -> list[Pair]:
    if len(query.split()) < FEWEST_WORDS or len(query) > MOST_QUERY_BYTES:
        return []
    return [Pair(source, query, each.words, file.path, file.is_held_out) for each in functions]


def _from_docs(files: dict[str, SourceFile]) -> Iterator[Pair]:
    for file in files.values():
        for function in file.functions:
            yield from _pairs("docstrings", function.summary, file, [function])


def _from_commits(root: Path, files: dict[str, SourceFile]) -> Iterator[Pair]:
    """With today's functions that still have a line which the commit wrote."""
    for commit in read_commits(root, files):
        for change in commit.changes:
            file = files[change.path]
            written = {
                line
                for line in {*change.after} - {*change.before}
                if len(line.strip()) >= SHORTEST_LINE
            }
            touched = [
                each
                for each in file.functions
                if written & {*(file.data[each.begin : each.end].decode() + "\n").splitlines(True)}
            ]
            yield from _pairs("commits", commit.subject, file, touched)


def _from_agents(root: Path, files: dict[str, SourceFile]) -> Iterator[Pair]:
    """The latest search, or else the task, with what was read next, in runs that came to an end."""
    for path in sorted(caret.state_folder().glob("conversations/*/*.jsonl")):
        records = read_lines(path)
        head = next(records, {})
        if head.get("version") != 1 or head.get("workspace") != str(root):
            continue
        query, found = "", list[Pair]()
        for record in records:
            if record.get("type") == "end":
                yield from found if record.get("ending") == "done" else []
                found = []
            query = record.get("words") or query
            for call in record.get("message", {}).get("tool_calls", []):
                try:
                    arguments = json.loads(call["arguments"])
                    if call["name"] == "codebase_search":
                        query = arguments["query"].strip()
                    elif call["name"] == "read_file":
                        file = files[str((root / arguments["path"]).relative_to(root))]
                        lines = arguments.get("start_line", 1), arguments.get("end_line", 10**9)
                        found += _pairs("agents", query, file, _functions_in(file, *lines))
                except (ValueError, KeyError, TypeError, AttributeError):
                    continue  # A model's call may be anything, and its file may not be listed.


def _functions_in(file: SourceFile, first_line: int, last_line: int) -> list[Function]:
    lines = file.data.splitlines(keepends=True)
    begin, end = sum(map(len, lines[: first_line - 1])), sum(map(len, lines[:last_line]))
    return [each for each in file.functions if each.begin < end and each.end > begin]
