#!/usr/bin/env python3
"""A step of training a layer of experts through libcaret_kernels, beside PyTorch in bfloat16.

Prints the time of each, and the error of the output and of each gradient against PyTorch's autograd
in float32. The weights are random. It runs in the environment of scripts/trainer.sh.
"""

import argparse
import contextlib
import statistics
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

import torch
from caret_train.models.mxfp8 import GroupedProduct
from torch import Tensor

Product: TypeAlias = Callable[[Tensor, Tensor, Tensor], Tensor]

LIBRARY = Path(__file__).resolve().parent.parent / "build/lib/libcaret_kernels.so"
# Three products in a row, each of operands that are rounded to three bits of fraction.
MOST_ERROR = 0.1


def pytorch_product(x: Tensor, w: Tensor, offsets: Tensor) -> Tensor:
    bounds = pairwise(offsets.tolist())
    return torch.cat([x[a:b] @ matrix.T for (a, b), matrix in zip(bounds, w.unbind(), strict=True)])


def fused_product(x: Tensor, w: Tensor, offsets: Tensor) -> Tensor:
    return torch._grouped_mm(x, w.transpose(1, 2), offsets[1:])


def step(product: Product, given: dict[str, Tensor], offsets: Tensor, dtype: Any) -> list[Tensor]:
    x, gate_up, down = (given[k].to(dtype).detach().requires_grad_() for k in ["x", "in", "out"])
    gate, up = product(x, gate_up, offsets).chunk(2, dim=1)
    y = product(torch.nn.functional.silu(gate) * up, down, offsets)
    gradients = torch.autograd.grad(y, (x, gate_up, down), given["dy"].to(dtype))
    if y.is_cuda:
        torch.cuda.synchronize()
    return [y.detach(), *gradients]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--library", type=Path, default=LIBRARY)
    arguments = parser.parse_args()
    tokens, experts, runs = (65536, 32, 11) if arguments.device == "cuda" else (1024, 4, 3)
    hidden, inner = 2048, 768

    torch.manual_seed(1)
    torch.set_default_device(arguments.device)
    counts = torch.bincount(torch.randint(experts, (tokens,)), minlength=experts)
    offsets = torch.cat([counts.new_zeros(1), counts.cumsum(0)]).int()
    given = {
        "x": torch.randn(tokens, hidden),
        "in": torch.randn(experts, 2 * inner, hidden) / hidden**0.5,
        "out": torch.randn(experts, hidden, inner) / inner**0.5,
        "dy": torch.randn(tokens, hidden),
    }
    given = {name: tensor.bfloat16() for name, tensor in given.items()}
    exact = step(pytorch_product, given, offsets, torch.float32)

    # A CPU without instructions for bfloat16 is far quicker in float32.
    rival = torch.bfloat16 if arguments.device == "cuda" else torch.float32
    ours: Product = GroupedProduct(arguments.library)
    theirs: tuple[str, Product] = (f"{rival}, an expert at a time", pytorch_product)
    if arguments.device == "cuda":
        with contextlib.suppress(AttributeError, RuntimeError):  # Not every release has it.
            step(fused_product, given, offsets, rival)
            theirs = (f"{rival}, grouped", fused_product)
    seconds, worst = [], 0.0
    for name, product, dtype in [("MXFP8", ours, torch.bfloat16), (*theirs, rival)]:
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            found = step(product, given, offsets, dtype)
            times.append(time.perf_counter() - start)
        errors = [float((a - b).norm() / b.norm()) for a, b in zip(found, exact, strict=True)]
        seconds.append(statistics.median(times))
        worst = max(worst, *(error if error == error else 1 for error in errors))
        shown = ", ".join(f"{error:.1%}" for error in errors)
        print(f"{name}: {1000 * seconds[-1]:.1f} ms; errors of y, dx and both dw: {shown}")
    print(f"MXFP8 is {seconds[1] / seconds[0]:.2f}x as fast (the goal on Blackwell is 3.5x)")
    return int(worst > MOST_ERROR)


if __name__ == "__main__":
    sys.exit(main())
