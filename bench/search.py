#!/usr/bin/env python3
"""How well `caret search` finds code, beside plain BM25 and semble. See docs/search.md.

Run it with the Python of `scripts/venv.sh search`. A hit is a result that overlaps the function
sought, so the mean length of results is reported too: longer ones would hit more easily.
"""

import argparse
import json
import math
import os
import re
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from apply_corpus import CACHE, split_lines
from search_corpus import NAMES, Corpus, Span, functions, intact, packages, stripped, write

ROOT = Path(__file__).resolve().parent.parent
DEPTH = 10
WINDOW_LINES = 20
KINDS = ("docstring", "question", "name", "message", "line")

Search = Callable[[str], list[Span]]
System = Callable[[Corpus, Path], Search]


def split_words(text: str) -> list[str]:
    """Each identifier's parts, and the identifier itself if it has several."""
    words = []
    for word in re.findall(r"\w+", text):
        parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", word)
        words += [part.lower() for part in (parts if len(parts) < 2 else [*parts, word])]
    return words


def bm25(corpus: Corpus, spans: list[Span]) -> Search:
    """With Lucene's formula and its constants, k1 = 1.2 and b = 0.75."""
    lines = {path: split_lines(text) for path, text in corpus.files.items()}
    bags = [Counter(split_words("\n".join(lines[s.path][s.first - 1 : s.last]))) for s in spans]
    average = mean(bag.total() for bag in bags)
    postings = defaultdict(list)
    for number, bag in enumerate(bags):
        damping = 1.2 * (0.25 + 0.75 * bag.total() / average)
        for word, count in bag.items():
            postings[word].append((number, count / (count + damping)))

    def search(query: str) -> list[Span]:
        scores: dict[int, float] = defaultdict(float)
        for word in split_words(query):
            found = postings[word]
            rarity = math.log1p((len(spans) - len(found) + 0.5) / (len(found) + 0.5))
            for number, weight in found:
                scores[number] += rarity * weight
        return [spans[number] for number in sorted(scores, key=lambda n: -scores[n])[:DEPTH]]

    return search


def bm25_by_window(corpus: Corpus, _: Path) -> Search:
    spans = [
        Span(path, first, min(first + WINDOW_LINES - 1, count))
        for path, text in corpus.files.items()
        for count in [len(split_lines(text))]
        for first in range(1, count + 1, WINDOW_LINES)
    ]
    return bm25(corpus, spans)


def bm25_by_function(corpus: Corpus, _: Path) -> Search:
    """It is told that the answer is a function, which no other system is."""
    code = {path: text for path, text in corpus.files.items() if not path.endswith(".md")}
    return bm25(corpus, [function.span for function in functions(corpus.language, code)])


def caret(binary: Path, model: str, _: Corpus, root: Path) -> Search:
    def run(command: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        line = [str(binary), "-C", str(root), command, "--model", model, *arguments]
        result = subprocess.run(line, capture_output=True, text=True)
        if result.returncode not in (0, 1):
            raise SystemExit(f"{' '.join(line)} failed:\n{result.stderr}")
        return result

    def search(query: str) -> list[Span]:
        result = run("search", "--json", "-k", str(DEPTH), "--", query)
        if "words alone" in result.stderr:
            raise SystemExit(f"{model} was not used: {result.stderr}")
        hits = map(json.loads, result.stdout.splitlines())
        return [Span(hit["path"], hit["start_line"], hit["end_line"]) for hit in hits]

    run("index")
    return search


def searcher_of(index: Any) -> Search:
    return lambda query: [
        Span(hit.chunk.file_path, hit.chunk.start_line, hit.chunk.end_line)
        for hit in index.search(query, top_k=DEPTH)
    ]


def semble(model: str | None, _: Corpus, root: Path) -> Search:
    from semble import SembleIndex

    return searcher_of(SembleIndex.from_path(root, model_path=model))


class Encoder:
    """A sentence-transformers model in the shape of the static ones, which are all semble loads."""

    def __init__(self, name: str) -> None:
        from sentence_transformers import SentenceTransformer

        self.model = SentenceTransformer(name, device="cpu")
        self.dim = len(self.encode(["a"])[0])

    def encode(self, texts: list[str], **_: object) -> Any:
        return self.model.encode(texts, show_progress_bar=False)


def semble_with_encoder(encoder: Encoder, _: Corpus, root: Path) -> Search:
    from semble import SembleIndex
    from semble.index.create import create_index_from_path

    words, vectors, chunks, _manifest = create_index_from_path(root, encoder, display_root=root)
    return searcher_of(SembleIndex(encoder, words, vectors, chunks, "encoder", root=root))


@dataclass
class Tally:
    reciprocal_ranks: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    result_lines: list[int] = field(default_factory=list)
    index_seconds: float = 0


def measure(system: System, corpus: Corpus, root: Path, tally: Tally) -> None:
    started = time.perf_counter()
    search = system(corpus, root)
    tally.index_seconds += time.perf_counter() - started
    for case in corpus.cases:
        results = search(case.query)
        hits = [any(map(result.overlaps, case.answers)) for result in results]
        reciprocal = 1 / (hits.index(True) + 1) if any(hits) else 0
        tally.reciprocal_ranks[case.kind].append(reciprocal)
        if case.kind == "docstring":
            tally.reciprocal_ranks[corpus.language].append(reciprocal)
        tally.result_lines += [result.last - result.first + 1 for result in results]


def print_row(name: str, cells: list[str]) -> None:
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def choose_systems(options: argparse.Namespace) -> dict[str, System]:
    systems: dict[str, System] = {
        f"BM25, windows of {WINDOW_LINES} lines": bm25_by_window,
        "BM25, functions only": bm25_by_function,
    }
    for model in ["none", *options.model]:
        systems[f"Caret, {model.rpartition('/')[2]}"] = partial(caret, options.caret, model)
    for model in options.semble:
        chosen = None if model == "default" else model
        systems[f"semble, {model.rpartition('/')[2]}"] = partial(semble, chosen)
    for model in options.semble_encoder:
        name = f"semble, {model.rpartition('/')[2]} through an adapter"
        systems[name] = partial(semble_with_encoder, Encoder(model))
    return systems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=list(NAMES), default="tuning")
    parser.add_argument("--set", choices=["docstrings", "typed"], default="docstrings")
    parser.add_argument("--caret", type=Path, default=ROOT / "build/bin/caret")
    for flag, meaning in [
        ("--model", "an embedder for Caret"),
        ("--semble", "a model2vec model for semble, or 'default'"),
        ("--semble-encoder", "a sentence-transformers model for semble"),
    ]:
        parser.add_argument(flag, action="append", default=[], help=f"{meaning}; may be repeated")
    options = parser.parse_args()

    make = stripped if options.set == "docstrings" else intact
    corpora = [make(package) for package in packages(options.split)]
    roots = [write(corpus, CACHE.parent / "search") for corpus in corpora]
    counts = Counter(case.kind for corpus in corpora for case in corpus.cases)
    columns = [kind for kind in KINDS if kind in counts]
    if options.set == "docstrings":
        columns += sorted({corpus.language for corpus in corpora})
    megabytes = sum(len(text) for corpus in corpora for text in corpus.files.values()) / 1e6
    print(f"MRR@{DEPTH} on {len(corpora)} packages, {megabytes:.1f} MB; queries: {dict(counts)}\n")
    print_row("", [*columns, "lines a result", "indexing, s"])
    print_row("---", ["---"] * (len(columns) + 2))
    with tempfile.TemporaryDirectory() as scratch:
        # With a CARET_HOME of your own, vectors are kept from run to run, and so are not timed.
        os.environ.setdefault("CARET_HOME", f"{scratch}/caret")
        os.environ.setdefault("CARET_DAEMON_IDLE", "3")
        os.environ["SEMBLE_CACHE_LOCATION"] = f"{scratch}/semble"
        for name, system in choose_systems(options).items():
            tally = Tally()
            for corpus, root in zip(corpora, roots, strict=True):
                measure(system, corpus, root, tally)
            cells = [f"{mean(tally.reciprocal_ranks[column]):.3f}" for column in columns]
            lines = f"{mean(tally.result_lines):.1f}"
            print_row(name, [*cells, lines, f"{tally.index_seconds:.1f}"])


if __name__ == "__main__":
    main()
