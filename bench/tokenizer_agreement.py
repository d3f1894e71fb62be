#!/usr/bin/env python3
"""Checks that Caret's tokens equal those of Hugging Face `tokenizers`, and times them.

The text is 10 MB from this machine: C and C++ headers, Python's own library and the translations
of installed programs. Seeded scraps from all of Unicode follow. Exits with 1 on any difference.

Needs: pip install tokenizers; cmake --build build --target tokenize
"""

import argparse
import itertools
import json
import random
import subprocess
import sys
import sysconfig
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import Metaspace

DRIVER = Path(__file__).parent.parent / "build/bin/tokenize"
TOTAL_BYTES = 10_000_000
MAX_TEXT_CHARACTERS = 50_000


def read_some(folder: str, pattern: str) -> Iterator[str]:
    """The ends of files, in a seeded order. A catalogue of translations keeps them at its end."""
    paths = sorted(path for path in Path(folder).rglob(pattern) if path.is_file())
    random.Random(1).shuffle(paths)
    for path in paths:
        yield path.read_bytes().decode(errors="ignore")[-MAX_TEXT_CHARACTERS:]


def scraps() -> Iterator[str]:
    """Runs of neighbouring characters, between the things that patterns treat specially."""
    rng = random.Random(1)
    unassigned = ("Cn", "Co", "Cs")
    alphabet = [c for c in map(chr, range(0x20000)) if unicodedata.category(c) not in unassigned]
    glue = ["", " ", "  ", "\n", "\r\n", "\t", " \n ", "'s", "'LL", "a", "12345", "--", "\u00a0"]
    while True:
        starts = [rng.randrange(len(alphabet)) for _ in range(20)]
        yield "".join(
            "".join(alphabet[at : at + rng.randint(1, 4)]) + rng.choice(glue) for at in starts
        )


def take(texts: Iterable[str], wanted_bytes: int) -> list[str]:
    taken = []
    for text in texts:
        if wanted_bytes <= 0:
            break
        taken.append(text)
        wanted_bytes -= len(text.encode())
    return taken


def size_of(texts: list[str]) -> int:
    return sum(len(text.encode()) for text in texts)


def corpus() -> dict[str, list[str]]:
    """Code makes up for translations on a machine that has few."""
    translations = take(read_some("/usr/share/locale", "*.mo"), TOTAL_BYTES // 5)
    sources = itertools.zip_longest(
        read_some("/usr/include", "*.h*"),
        read_some(sysconfig.get_path("stdlib"), "*.py"),
        fillvalue="",
    )
    code = take(itertools.chain.from_iterable(sources), TOTAL_BYTES - size_of(translations))
    return {"code": code, "translations": translations, "scraps": take(scraps(), 1_000_000)}


def agrees(name: str, texts: list[str], model: Path, reference: Tokenizer) -> bool:
    texts = [text for text in texts if "\u2581" not in text]  # We keep it; SentencePiece does not.
    lines = "".join(json.dumps(text) + "\n" for text in texts)
    run = subprocess.run(
        [DRIVER, model], input=lines, stdout=subprocess.PIPE, text=True, check=True
    )
    *ours, seconds = map(json.loads, run.stdout.splitlines())
    theirs = [reference.encode(text, add_special_tokens=False).ids for text in texts]
    wrong = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    megabytes = size_of(texts) / 1e6
    print(
        f"{name}: {len(texts) - len(wrong)} of {len(texts)} texts agree "
        f"({megabytes:.1f} MB, {sum(map(len, theirs))} tokens); "
        f"{megabytes / seconds['encode']:.1f} MB/s; loaded in {seconds['load'] * 1000:.0f} ms"
    )
    for got, wanted in wrong[:3]:
        at = next(i for i, (a, b) in enumerate(itertools.zip_longest(got, wanted)) if a != b)
        print(f"  {got[at : at + 8]} should be {wanted[at : at + 8]}")
    return not wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a model folder with a tokenizer.json")
    parser.add_argument("--gguf", type=Path, help="have Caret read this copy of the model instead")
    arguments = parser.parse_args()
    reference = Tokenizer.from_file(str(arguments.folder / "tokenizer.json"))
    reference.encode_special_tokens = True  # As text, which is all that Caret ever does.
    # Caret puts no space before a text unless it is a whole prompt.
    if isinstance(reference.pre_tokenizer, Metaspace):
        reference.pre_tokenizer.prepend_scheme = "never"
    model = arguments.gguf or arguments.folder
    results = [agrees(name, texts, model, reference) for name, texts in corpus().items() if texts]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
