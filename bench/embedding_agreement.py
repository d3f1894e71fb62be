#!/usr/bin/env python3
"""Compares Caret's embeddings with those of sentence-transformers or model2vec, and times both.

The texts are pieces of this machine's C headers, Python library and translations, then seeded
scraps from all of Unicode, then awkward cases. Both sides run on one thread. Exits with 1 if tokens
differ, or if an unquantized cosine is below 0.999.

Needs: pip install sentence-transformers model2vec; scripts/build.sh release embed_bench
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

os.environ.update(RAYON_NUM_THREADS="1", OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")

import sysconfig

import numpy as np
from huggingface_hub import snapshot_download
from tokenizer_agreement import read_some, scraps
from tokenizers import Tokenizer

DRIVER = Path(__file__).parent.parent / "build/bin/embed_bench"
AWKWARD = [
    "",
    " \t\r\n",
    "Z" * 5000,
    "word " * 3000,
    " " * 2900 + "late words " * 40,
    "\U0001f600 a " * 600,
    "Crème brûlée, İstanbul, ΟΔΟΣ, 中文と日本語, 한국어",
    "a\x00b\x0bc\u200bd\ufeffe\u00a0f",
]


def pieces(texts: Iterator[str], count: int) -> list[str]:
    """As long as an index's chunks."""
    rng = random.Random(1)
    return [text[-rng.randint(100, 1500) :] for text in itertools.islice(texts, count)]


def ours(folder: Path, quantization: str, mode: str, texts: list[str]) -> bytes:
    given = b"".join(text.encode() + b"\xff" for text in texts)
    command = [str(DRIVER), str(folder), quantization, mode]
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def reference(folder: Path, is_static: bool) -> tuple[Callable[[list[str]], Any], int]:
    """The model's own library, and its limit in tokens."""
    if is_static:
        from model2vec import StaticModel

        static = StaticModel.from_pretrained(folder)
        return static.encode, static.max_length
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder), device="cpu")
    return model.encode, model.max_seq_length


def differing_tokens(folder: Path, texts: list[str], limit: int) -> list[str]:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(limit)
    tokenizer.encode_special_tokens = True  # As text, that is.
    lines = ours(folder, "q8_0", "tokens", texts).decode().splitlines()
    return [
        text
        for text, line, wanted in zip(texts, lines, tokenizer.encode_batch(texts), strict=True)
        if list(map(int, line.split())) != wanted.ids
    ]


def cosines(got: bytes, wanted: Any) -> Any:
    vectors = np.frombuffer(got, np.float32).reshape(wanted.shape)
    lengths = np.linalg.norm(wanted, axis=1)
    both_zero = (lengths == 0) & ~vectors.any(axis=1)
    return np.where(both_zero, 1, (vectors * wanted).sum(axis=1) / np.maximum(lengths, 1e-30))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder, or ORG/NAME")
    parser.add_argument("--texts", type=int, default=40, help="of each kind")
    parser.add_argument("--all-characters", action="store_true", help="also tokenize each of them")
    options = parser.parse_args()
    folder = Path(options.model)
    if not folder.is_dir():
        wanted_files = ["*.json", "model.safetensors"]
        folder = Path(snapshot_download(options.model, allow_patterns=wanted_files))
    is_static = json.loads((folder / "config.json").read_text()).get("model_type") != "bert"

    code = pieces(read_some("/usr/include", "*.h"), options.texts)
    code += pieces(read_some(sysconfig.get_path("stdlib"), "*.py"), options.texts)
    others = pieces(read_some("/usr/share/locale", "*.mo"), options.texts // 4)
    others += pieces(scraps(), options.texts // 4)
    encode, limit = reference(folder, is_static)
    characters = [c for c in map(chr, range(0x110000)) if not "\ud800" <= c <= "\udfff"]
    probes = [f"a{c}b {c}" for c in characters] if options.all_characters else []
    different = differing_tokens(folder, code + others + probes, limit)
    print(f"texts with other tokens: {len(different)}", *map(ascii, different[:3]))

    texts = code + others + AWKWARD
    wanted = encode(texts).astype(np.float32)
    agrees = not different
    for quantization in ["none"] if is_static else ["none", "q8_0"]:
        found = cosines(ours(folder, quantization, "vectors", texts), wanted)
        print(f"{quantization}: least cosine {found.min():.6f}, mean {found.mean():.6f}")
        agrees &= quantization != "none" or found.min() >= 0.999

    speed = json.loads(ours(folder, "q8_0", "speed", code))
    texts_s = len(code) / min(timeit.repeat(lambda: encode(code), number=1, repeat=3))
    print("Caret on code:", speed)
    print(f"the reference: {texts_s * speed['tokens_s'] / speed['texts_s']:.0f} tokens a second")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
