#!/usr/bin/env python3
"""Measure how often Caret's likeliest next token is that of `transformers` in float32.

Each position of a few passages of real code is sent to `caret serve` as a prompt of token ids.
Exits with 1 if a share is below its target. Needs: pip install torch transformers
"""

import argparse
import heapq
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from serving import CARET, ROOT, serving
from transformers import AutoModelForCausalLM, AutoTokenizer

TARGETS = {"--quant none": 0.99, "--quant q8_0": 0.95, "--kv q8_0": 0.95, "--quant mxfp8": 0.9}
DEFAULT_FILES = [
    Path(heapq.__file__),
    Path(textwrap.__file__),
    ROOT / "src/base/file.cpp",
    ROOT / "src/base/thread_pool.cpp",
]


@dataclass(frozen=True)
class Passage:
    tokens: list[int]
    likeliest: list[int]  # After each of the tokens, by `transformers`.


def read_passages(folder: str, files: list[Path], length: int) -> list[Passage]:
    """Takes the middle of each file, since the start is mostly a licence or imports."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    passages = []
    for file in files:
        text = file.read_text(encoding="utf-8", errors="replace")
        tokens = tokenizer.encode(text, add_special_tokens=False, verbose=False)
        tokens = tokens[max(0, (len(tokens) - length) // 2) :][:length]
        if not tokens:
            sys.exit(f"{file} is empty")
        with torch.inference_mode():
            logits = model(torch.tensor([tokens])).logits[0]
        passages.append(Passage(tokens, logits.argmax(-1).tolist()))
    return passages


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=DEFAULT_FILES)
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a folder, or ORG/NAME"
    )
    parser.add_argument("--positions", type=int, default=1000, help="in all the files together")
    parser.add_argument("--caret", type=Path, default=CARET)
    arguments = parser.parse_args()

    folder = arguments.model
    if not Path(folder).is_dir():
        folder = snapshot_download(
            folder, allow_patterns=["*config.json", "tokenizer.json", "model*"]
        )
    length = max(1, arguments.positions // len(arguments.files))
    passages = read_passages(folder, arguments.files, length)

    missed = False
    for flags, target in TARGETS.items():
        with serving([arguments.caret, "serve", "--model", folder, *flags.split()]) as server:
            same = [
                server.complete(passage.tokens[: at + 1], 1)["token_ids"] == [expected]
                for passage in passages
                for at, expected in enumerate(passage.likeliest)
            ]
        share = sum(same) / len(same)
        print(
            f"{flags}: the same top token at {sum(same)} of {len(same)} positions, "
            f"{share:.1%} (target {target:.0%})",
            flush=True,
        )
        missed |= share < target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
