#!/usr/bin/env python3
"""Compares the log-probabilities of `caret serve`'s samples with those of PEFT, in float32.

The adapter is random, on every linear layer. Needs torch, transformers and peft.
"""

import argparse
import json
import os
import secrets
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

CARET = Path(__file__).resolve().parents[1] / "build/bin/caret"
KEY = secrets.token_hex(16)
QUESTIONS = ["Write a Python function that merges two sorted lists.", "What does git rebase do?"]


def post(url: str, **body: Any) -> Any:
    headers = {"Authorization": f"Bearer {KEY}"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    while True:
        try:
            with urllib.request.urlopen(request) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            if error.code != 503:  # It is still loading.
                raise SystemExit(error.read().decode()) from error
            time.sleep(0.1)


def sample(url: str) -> list[Any]:
    asking = {"n": 4, "temperature": 1, "max_tokens": 80, "seed": 1, "logprobs": True}
    return [
        choice
        for question in QUESTIONS
        for choice in post(
            url + "/v1/chat/completions",
            messages=[{"role": "user", "content": question}],
            return_token_ids=True,
            **asking,
        )["choices"]
    ]


def mean_gap(model: Any, choices: list[Any]) -> float:
    gaps = []
    for choice in choices:
        tokens = choice["token_ids"]
        with torch.no_grad():
            logits = model(torch.tensor([choice["prompt_token_ids"] + tokens[:-1]])).logits
        theirs = logits[0, -len(tokens) :].log_softmax(-1)[range(len(tokens)), tokens]
        ours = torch.tensor([each["logprob"] for each in choice["logprobs"]["content"]])
        gaps.append((theirs - ours).abs())
    return float(torch.cat(gaps).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder of safetensors")
    folder = parser.parse_args().model
    torch.manual_seed(0)
    base = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    model = get_peft_model(base, LoraConfig(r=16, lora_alpha=32, target_modules="all-linear"))
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=0.02)
    with tempfile.TemporaryDirectory() as adapter:
        model.save_pretrained(adapter)
        for flags in (["--quant", "none", "--kv", "f32"], ["--quant", "q8_0"]):
            command = [str(CARET), "serve", "--model", folder, "--port", "0", *flags]
            env = {**os.environ, "CARET_ADMIN_KEY": KEY, "CARET_API_KEY": ""}
            with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
                try:
                    assert server.stdout is not None
                    url = server.stdout.readline().split()[-1]
                    post(url + "/tokenize", content="")
                    start = time.perf_counter()
                    post(url + "/v1/weights", adapter=adapter, version="1")
                    seconds = time.perf_counter() - start
                    choices = sample(url)
                finally:
                    server.terminate()
            with model.disable_adapter():
                without = mean_gap(model, choices)
            print(
                f"{' '.join(flags)}: a mean gap of {mean_gap(model, choices):.2g} over "
                f"{sum(len(each['token_ids']) for each in choices)} tokens ({without:.2g} to the "
                f"model without its adapter); the swap took {seconds:.2f} s"
            )


if __name__ == "__main__":
    main()
