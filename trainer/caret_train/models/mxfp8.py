"""The grouped MXFP8 products of libcaret_kernels, for autograd. caret_kernels.h describes them."""

import ctypes
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

INTERFACE_VERSION = 1


class Layer(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int32) for name in ["version", "type", "device", "threads"]),
        ("stream", ctypes.c_void_p),
        *((name, ctypes.c_int32) for name in ["tokens", "experts", "inputs", "outputs"]),
        ("offsets", ctypes.c_void_p),
    ]


class GroupedProduct:
    """y = x wᵀ, where the rows of x from offsets[e] to offsets[e + 1] meet w[e]."""

    def __init__(self, library: Path) -> None:
        self._library = ctypes.CDLL(str(library))
        self._library.caret_kernels_error.restype = ctypes.c_char_p

    def __call__(self, x: Tensor, w: Tensor, offsets: Tensor) -> Tensor:
        function: Any = _Function
        y: Tensor = function.apply(x.contiguous(), w.contiguous(), offsets.int(), self)
        return y

    def run(self, name: str, layer: Layer, a: Tensor, b: Tensor, shape: tuple[int, ...]) -> Tensor:
        out = a.new_empty(shape)
        layer.stream = torch.cuda.current_stream().cuda_stream if a.is_cuda else None
        pointers = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (a, b, out)]
        if getattr(self._library, f"caret_mxfp8_{name}")(ctypes.byref(layer), *pointers) != 0:
            raise RuntimeError(self._library.caret_kernels_error().decode())
        return out


def _layer_of(x: Tensor, w: Tensor, offsets: Tensor) -> Layer:
    kind = (INTERFACE_VERSION, x.dtype == torch.bfloat16, x.is_cuda, 0, None)
    return Layer(*kind, len(x), w.shape[0], w.shape[2], w.shape[1], offsets.data_ptr())


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, w: Tensor, offsets: Tensor, product: GroupedProduct) -> Tensor:
        ctx.save_for_backward(x, w, offsets)
        ctx.product = product
        return product.run("forward", _layer_of(x, w, offsets), x, w, (len(x), w.shape[1]))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, w, offsets = ctx.saved_tensors
        dy, layer = gradients[0].contiguous(), _layer_of(x, w, offsets)
        wants_x, wants_w, *_ = ctx.needs_input_grad
        dx = ctx.product.run("input_gradient", layer, dy, w, x.shape) if wants_x else None
        dw = ctx.product.run("weight_gradient", layer, dy, x, w.shape) if wants_w else None
        return dx, dw, None, None
