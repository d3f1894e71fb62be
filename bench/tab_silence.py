#!/usr/bin/env python3
"""What `caret-train tab-policy` makes of replayed edits. See tab_replay.py for the replay.

Each candidate enters a log when it first comes up, and counts as accepted if it is exactly one of
the real edits. One log has every candidate, and one only those that Tab's own policy shows. The
packages are interleaved, so the newest fifth of a log is the end of each.
"""

import argparse
import json
import os
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import apply_corpus
import tab_cases
import tab_strokes
from lsp_client import Json
from tab_player import Options, play

ROOT = Path(__file__).resolve().parent.parent


def candidates_of(options: Options, package: apply_corpus.Package) -> list[Json]:
    return [json.loads(line) for line in play(tab_cases.load(package), options).candidates]


def log_of(packages: list[list[Json]], only_shown: bool) -> str:
    placed: list[tuple[float, Json]] = []
    for rows in packages:
        first: dict[tuple[object, ...], Json] = {}
        for row in rows:
            if row["shown"] or not only_shown:
                first.setdefault((row["source"], row["path"], row["line"], row["new"]), row)
        placed += [(at / len(first), row) for at, row in enumerate(first.values())]
    records = []
    for number, (_, row) in enumerate(sorted(placed, key=lambda each: each[0])):
        head = {"version": 1, "id": str(number)}
        fields = {name: row[name] for name in ("source", "features", "probability")}
        records.append({**head, "type": "shown", **fields})
        records += [{**head, "type": "accepted"}] if row["verdict"] == "right" else []
    return "".join(json.dumps(record) + "\n" for record in records)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=apply_corpus.SPLITS, default="held-out")
    parser.add_argument("--caret", type=Path, default=ROOT / "build/bin/caret")
    arguments = parser.parse_args()
    options = Options(arguments.caret.resolve(), tab_strokes.trimmed, None, False, True)
    with ProcessPoolExecutor(2) as pool:
        packages = list(
            pool.map(partial(candidates_of, options), apply_corpus.SPLITS[arguments.split])
        )
    for name, only_shown in [("every candidate", False), ("what Tab shows", True)]:
        with tempfile.TemporaryDirectory() as home:
            log = log_of(packages, only_shown)
            Path(home, "state/tab").mkdir(parents=True)
            Path(home, "state/tab/suggestions.jsonl").write_text(log)
            print(f"== {name}: {log.count('shown')} suggestions", flush=True)
            env = os.environ | {"CARET_HOME": home, "CARET_BINARY": str(options.caret)}
            subprocess.run([ROOT / "caret-train", "tab-policy"], env=env)


if __name__ == "__main__":
    main()
