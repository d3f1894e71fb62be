"""libcaret_kernels and the GPU's driver, through ctypes, as a trainer would load them."""

import ctypes
import os
from contextlib import contextmanager
from pathlib import Path

import ml_dtypes
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CARET_BINARY", ROOT / "build/bin/caret")).parents[1]
EMULATOR = BUILD / "lib/libcaret_cuda_emulator.so"
CPU, CUDA = 0, 1


class Layer(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int32) for name in ["version", "type", "device", "threads"]),
        ("stream", ctypes.c_void_p),
        *((name, ctypes.c_int32) for name in ["tokens", "experts", "inputs", "outputs"]),
        ("offsets", ctypes.c_void_p),
    ]


class Refused(Exception):
    pass


def address(array):
    return ctypes.c_void_p(array.ctypes.data)


class Library:
    def __init__(self):
        self.functions = ctypes.CDLL(BUILD / "lib/libcaret_kernels.so")
        self.functions.caret_kernels_error.restype = ctypes.c_char_p

    def call(self, name, *arguments):
        if getattr(self.functions, f"caret_mxfp8_{name}")(*arguments) != 0:
            raise Refused(self.functions.caret_kernels_error().decode())

    def quantize(self, values):
        values = np.ascontiguousarray(values, "f4").reshape(-1, 32)
        codes, scales = np.empty(values.shape, "u1"), np.empty(len(values), "u1")
        blocks = ctypes.c_int64(len(values))
        self.call("quantize", address(values), blocks, address(codes), address(scales))
        return codes, scales

    def dequantize(self, codes, scales):
        values = np.empty(codes.shape, "f4")
        blocks = ctypes.c_int64(len(scales))
        self.call("dequantize", address(codes), address(scales), blocks, address(values))
        return values

    def products(self, x, w, dy, offsets, gpu=None, **changes):
        """y, dx and dw. With a `gpu`, every array is copied to it and back."""
        place = gpu.upload if gpu else address
        offsets = np.asarray(offsets, "i4")
        fields = {
            "version": 1,
            "type": int(x.dtype == ml_dtypes.bfloat16),
            "device": CUDA if gpu else CPU,
            "tokens": len(x),
            "offsets": place(offsets),
        } | dict(zip(["experts", "outputs", "inputs"], w.shape, strict=True))
        layer = ctypes.byref(Layer(**fields | changes))
        results = {}
        for name, function, a, b, like in [
            ("y", "forward", x, w, dy),
            ("dx", "input_gradient", dy, w, x),
            ("dw", "weight_gradient", dy, x, w),
        ]:
            results[name] = np.full_like(like, np.nan)
            out = place(results[name])
            self.call(function, layer, place(a), place(b), out)
            if gpu:
                gpu.download(results[name], out)
        return results


class Gpu:
    def __init__(self, driver):
        self.driver = driver

    def upload(self, array):
        memory, size = ctypes.c_void_p(), ctypes.c_size_t(array.nbytes)
        assert self.driver.cuMemAlloc_v2(ctypes.byref(memory), size) == 0
        assert self.driver.cuMemcpyHtoDAsync_v2(memory, address(array), size, None) == 0
        return memory

    def download(self, array, memory):
        size = ctypes.c_size_t(array.nbytes)
        assert self.driver.cuMemcpyDtoHAsync_v2(address(array), memory, size, None) == 0
        assert self.driver.cuStreamSynchronize(None) == 0


@contextmanager
def opened_gpu():
    """The emulator, or with CARET_TEST_GPU=1 the machine's own."""
    name = "libcuda.so.1" if os.environ.get("CARET_TEST_GPU") else str(EMULATOR)
    os.environ["CARET_CUDA_DRIVER"] = name
    driver, context = ctypes.CDLL(name), ctypes.c_void_p()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxPushCurrent_v2(context) == 0
    yield Gpu(driver)
    driver.cuCtxPopCurrent_v2(ctypes.byref(context))
