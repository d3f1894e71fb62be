#!/usr/bin/env python3
"""A step of training a layer of experts through libcaret_kernels, beside PyTorch in bfloat16.

Prints the time of each, and the error of the output and of each gradient against PyTorch's autograd
in float32. The weights are random. Needs: pip install torch
"""

import argparse
import contextlib
import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

import torch

Tensor: TypeAlias = Any
Product: TypeAlias = Callable[[Tensor, Tensor, Tensor], Tensor]

LIBRARY = Path(__file__).resolve().parent.parent / "build/lib/libcaret_kernels.so"
# Three products in a row, each of operands that are rounded to three bits of fraction.
MOST_ERROR = 0.1


class Layer(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int32) for name in ["version", "type", "device", "threads"]),
        ("stream", ctypes.c_void_p),
        *((name, ctypes.c_int32) for name in ["tokens", "experts", "inputs", "outputs"]),
        ("offsets", ctypes.c_void_p),
    ]


def mxfp8_product(library: ctypes.CDLL) -> Product:
    library.caret_kernels_error.restype = ctypes.c_char_p

    def call(name: str, layer: Layer, a: Tensor, b: Tensor, shape: tuple[int, ...]) -> Tensor:
        out = a.new_empty(shape)
        layer.stream = torch.cuda.current_stream().cuda_stream if a.is_cuda else None
        pointers = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (a, b, out)]
        if getattr(library, f"caret_mxfp8_{name}")(ctypes.byref(layer), *pointers) != 0:
            raise RuntimeError(library.caret_kernels_error().decode())
        return out

    class Grouped(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(context: Any, x: Tensor, w: Tensor, offsets: Tensor) -> Tensor:
            context.save_for_backward(x, w, offsets)
            sizes = (len(x), w.shape[0], w.shape[2], w.shape[1])
            is_brain_float = x.dtype == torch.bfloat16
            context.layer = Layer(1, is_brain_float, x.is_cuda, 0, None, *sizes, offsets.data_ptr())
            return call("forward", context.layer, x, w, (len(x), w.shape[1]))

        @staticmethod
        def backward(context: Any, dy: Tensor) -> tuple[Tensor, Tensor, None]:
            (x, w, _), dy = context.saved_tensors, dy.contiguous()
            dx = call("input_gradient", context.layer, dy, w, x.shape)
            return dx, call("weight_gradient", context.layer, dy, x, w.shape), None

    product: Product = Grouped.apply
    return product


def pytorch_product(x: Tensor, w: Tensor, offsets: Tensor) -> Tensor:
    bounds = pairwise(offsets.tolist())
    return torch.cat([x[a:b] @ matrix.T for (a, b), matrix in zip(bounds, w.unbind(), strict=True)])


def fused_product(x: Tensor, w: Tensor, offsets: Tensor) -> Tensor:
    return torch._grouped_mm(x, w.transpose(1, 2), offsets[1:])


def step(product: Product, given: dict[str, Tensor], offsets: Tensor, dtype: Any) -> list[Tensor]:
    x, gate_up, down = (given[k].to(dtype).detach().requires_grad_() for k in ["x", "in", "out"])
    gate, up = product(x, gate_up, offsets).chunk(2, dim=1)
    y = product(torch.nn.functional.silu(gate) * up, down, offsets)
    y.backward(given["dy"].to(dtype))
    if y.is_cuda:
        torch.cuda.synchronize()
    return [y.detach(), x.grad, gate_up.grad, down.grad]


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
    ours = mxfp8_product(ctypes.CDLL(arguments.library))
    theirs = (f"{rival}, an expert at a time", pytorch_product)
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
