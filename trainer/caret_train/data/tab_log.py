"""Tab's log of suggestions. docs/tab-policy.md has its format."""

import math
from dataclasses import dataclass
from pathlib import Path

from .. import caret
from ..caret import Json
from ..storage import read_lines

VERSION = 1
FILES = [f"suggestions{part}.jsonl" for part in (".3", ".2", ".1", "")]


@dataclass(frozen=True)
class Suggestion:
    shown: Json
    outcome: str  # "accepted", "rejected", or empty if the user passed it by.

    def inputs(self) -> dict[str, float]:
        """As src/tab/policy/silence.cpp takes them."""
        probability = min(max(self.shown["probability"], 0.001), 0.999)
        odds = math.log(probability / (1 - probability))
        features = {name: x for name, x in self.shown["features"].items() if _is_number(x)}
        return features | {"bias": 1, "log_odds": odds}


def tab_folder() -> Path:
    return caret.state_folder() / "tab"


def read_suggestions() -> list[Suggestion]:
    """Oldest first."""
    shown: dict[str, Json] = {}
    outcomes: dict[str, str] = {}
    for record in (each for name in FILES for each in read_lines(tab_folder() / name)):
        key, kind = str(record.get("id")), record.get("type")
        if record.get("version") != VERSION:
            continue
        if kind in ("accepted", "rejected"):
            outcomes[key] = kind
        elif kind == "shown" and _is_whole(record):
            shown[key] = record
    return [Suggestion(record, outcomes.get(key, "")) for key, record in shown.items()]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _is_whole(record: Json) -> bool:
    return (
        isinstance(record.get("source"), str)
        and isinstance(record.get("features"), dict)
        and _is_number(record.get("probability"))
    )
