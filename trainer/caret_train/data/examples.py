"""Examples for a language model, before and after they are tokens."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from .. import caret
from ..caret import Json
from ..errors import TrainingError
from ..models.language import Sample
from .corpus import SourceFile
from .history import Commit

CHUNK_BYTES = 2000
GAP_PREFIX_LINES, GAP_SUFFIX_LINES, MOST_GAP_LINES = 40, 12, 6
WINDOW_MARGIN, MOST_HUNK_LINES, MOST_EARLIER_EDITS = 5, 6, 3


@dataclass(frozen=True)
class Example:
    is_held_out: bool
    content: Json  # As `caret models encode` takes it.


def next_edit_format(model: Path) -> str:
    """The one that the model has, or else could learn. Empty if it has no tokens for any."""
    probe = {"kind": "next_edit", "path": "a", "window": "a\n", "answer": "a\n"}
    own = caret.encode(model, [probe])
    for name in ("sweep", "zeta"):
        try:
            found = caret.encode(model, [probe], ["--tab-format", name])
        except TrainingError:
            continue
        if "error" in own[0] or found == own:
            return name
    return ""


def to_samples(
    model: Path, examples: Sequence[Example], context: int, tab_format: str = ""
) -> list[Sample | None]:
    """None for one that the model has no format for, or no room."""
    flags = ["--tab-format", tab_format] if tab_format else []
    samples: list[Sample | None] = []
    for each in caret.encode(model, [example.content for example in examples], flags):
        tokens = each.get("tokens", [])[:context]
        prompt, answer = each.get("prompt", tokens[:1]), each.get("answer", tokens[1:])
        fits = prompt and answer and len(prompt) + len(answer) <= context
        samples.append(Sample(prompt, answer) if fits else None)
    return samples


def chunks_of(file: SourceFile) -> Iterator[Example]:
    at = 0
    while at < len(file.data):
        end = file.data.find(b"\n", at + CHUNK_BYTES) + 1 or len(file.data)
        text = file.data[at:end].decode()
        if text.strip() and end - at < 2 * CHUNK_BYTES:  # Else a line is too long to be code.
            yield Example(file.is_held_out, {"kind": "text", "text": text})
        at = end


def gaps_of(file: SourceFile) -> Iterator[Example]:
    """As many as it has chunks. Each runs from within a line to the end of that or a later one."""
    lines = file.lines()
    starts = [at for at, line in enumerate(lines) if at and 4 < len(line.strip()) < 200]
    chance = random.Random(file.path)
    for at in chance.sample(starts, min(len(starts), len(file.data) // CHUNK_BYTES + 1)):
        line = lines[at]
        column = chance.randrange(len(line) - len(line.lstrip()), len(line.rstrip()) - 2)
        end = at + chance.choice([1, chance.randint(1, MOST_GAP_LINES)])
        gap = {
            "kind": "infill",
            "path": file.path,
            "prefix": "".join(lines[max(0, at - GAP_PREFIX_LINES) : at]) + line[:column],
            "answer": "".join(lines[at:end])[column:].removesuffix("\n"),
            "suffix": "\n" + "".join(lines[end : end + GAP_SUFFIX_LINES]),
        }
        yield Example(file.is_held_out, gap)


def edits_of(commit: Commit, held_out: dict[str, bool]) -> Iterator[Example]:
    """A commit as if made from top to bottom: each hunk, given those before it in its split."""
    earlier: dict[bool, list[Json]] = {False: [], True: []}
    for change in commit.changes:
        hunks, made = change.hunks(), earlier[held_out[change.path]]
        for hunk, following in pairwise([*hunks, (len(change.before),) * 4]):
            old_begin, old_end, begin, end = hunk
            if max(old_end - old_begin, end - begin) > MOST_HUNK_LINES:
                continue
            top = max(0, begin - WINDOW_MARGIN)
            bottom = min(old_end + WINDOW_MARGIN, following[0])
            head, tail = "".join(change.after[top:begin]), "".join(change.before[old_end:bottom])
            old, new = "".join(change.before[old_begin:old_end]), "".join(change.after[begin:end])
            if made and head + old + tail:
                edit = {
                    "kind": "next_edit",
                    "path": change.path,
                    "above": "".join(change.after[max(0, top - WINDOW_MARGIN) : top]),
                    "window": head + old + tail,
                    "below": "".join(change.before[bottom : bottom + WINDOW_MARGIN]),
                    "cursor_byte": len(head.encode()),
                    "changes": made[-MOST_EARLIER_EDITS:],
                    "answer": head + new + tail,
                }
                yield Example(held_out[change.path], edit)
            made.append({"path": change.path, "before": old, "after": new, "line": begin + 1})
