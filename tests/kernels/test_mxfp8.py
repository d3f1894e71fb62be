"""The format against `ml_dtypes` and the OCP specification, and the gradients against PyTorch's."""

import os

import ml_dtypes
import numpy as np
import pytest
from mxfp8_library import CUDA, ROOT, Library, Refused, opened_gpu

E4M3, E8M0 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e8m0fnu
RECORDED = np.load(ROOT / "tests/fixtures/gradients.npz")
# Tensor cores keep fewer bits than float32 while they sum a block's FP8 products.
SUM_ERROR = 1e-3 if os.environ.get("CARET_TEST_GPU") else 1e-6


@pytest.fixture(scope="module")
def library():
    return Library()


@pytest.fixture(params=["cpu", "sm=75", "sm=90"])
def gpu(request, monkeypatch):
    if request.param == "cpu":
        yield None
        return
    monkeypatch.setenv("CARET_EMULATED_GPU", request.param)
    with opened_gpu() as opened:
        yield opened


def error(found, expected):
    found = found.astype("f8")
    return np.sqrt(np.mean((found - expected) ** 2) / np.mean(expected.astype("f8") ** 2))


def test_every_code_and_scale_means_what_ml_dtypes_says(library):
    codes = np.tile(np.arange(256, dtype="u1"), 256).reshape(-1, 32)
    scales = np.repeat(np.arange(256, dtype="u1"), 8)
    with np.errstate(over="ignore"):
        expected = codes.view(E4M3).astype("f4") * scales.view(E8M0).astype("f4")[:, None]
    np.testing.assert_array_equal(library.dequantize(codes, scales), expected)


def test_the_specifications_landmarks(library):
    codes = np.zeros((1, 32), "u1")
    codes[0, :6] = [0x7E, 0x08, 0x07, 0x01, 0xB8, 0x7F]
    values = library.dequantize(codes, np.array([127], "u1"))[0, :6]
    np.testing.assert_array_equal(values, [448, 2**-6, 0.875 * 2**-6, 2**-9, -1, np.nan])


def test_values_round_as_in_ml_dtypes_even_at_ties(library):
    exact = np.arange(0x7F, dtype="u1").view(E4M3).astype("f4")
    ties = (exact[1:] + exact[:-1]) / 2
    near = [exact, ties, np.nextafter(ties, 0), np.nextafter(ties, 500)]
    values = np.concatenate([*near, *(-part for part in near)])
    blocks = np.full((len(values), 32), 448, "f4")
    blocks[:, 0] = values
    codes, scales = library.quantize(blocks)
    assert (scales == 127).all()
    np.testing.assert_array_equal(codes[:, 0], values.astype(E4M3).view("u1"))


def test_a_scale_is_the_least_that_clips_nothing(library):
    rng = np.random.default_rng(1)
    values = (rng.normal(size=(4000, 32)) * 2 ** rng.uniform(-140, 125, (4000, 1))).astype("f4")
    values[:3] = [[448], [np.nextafter(np.float32(448), 500)], [np.finfo("f4").max]]
    codes, scales = library.quantize(values)
    largest = np.abs(values.astype("f8")).max(axis=1)
    exponents = np.maximum(np.ceil(np.log2(largest / 448)), -127)
    np.testing.assert_array_equal(scales, exponents + 127)
    scaled = (values.astype("f8") / 2 ** exponents[:, None]).astype("f4")
    np.testing.assert_array_equal(codes, scaled.astype(E4M3).view("u1"))


def test_zeros_stay_and_a_nan_or_an_infinity_takes_its_block(library):
    values = np.zeros((3, 32), "f4")
    values[1:, 5] = [np.nan, -np.inf]
    back = library.dequantize(*library.quantize(values))
    assert (back[0] == 0).all()
    assert np.isnan(back[1:]).all()


@pytest.mark.parametrize("number", ["f4", ml_dtypes.bfloat16])
def test_the_products_are_pytorchs(library, gpu, number):
    operands = [RECORDED[name].astype(number) for name in ["x", "w", "dy"]]
    for name, found in library.products(*operands, RECORDED["offsets"], gpu).items():
        assert error(found, RECORDED[f"{name}.mxfp8"]) < (SUM_ERROR if number == "f4" else 3e-3)
        assert 0.01 < error(found, RECORDED[f"{name}.plain"]) < 0.05


def test_groups_of_several_tiles_with_exact_operands(library, gpu):
    rng = np.random.default_rng(2)
    offsets = [0, 0, 131, 140]
    x, w, dy = (
        rng.integers(-3, 4, shape).astype("f4") for shape in [(140, 133), (3, 130, 133), (140, 130)]
    )
    owner = np.repeat(np.arange(3), np.diff(offsets))
    found = library.products(x, w, dy, offsets, gpu)
    np.testing.assert_array_equal(found["y"], np.einsum("ti,toi->to", x, w[owner]))
    np.testing.assert_array_equal(found["dx"], np.einsum("to,toi->ti", dy, w[owner]))
    np.testing.assert_array_equal(found["dw"], [dy[owner == e].T @ x[owner == e] for e in range(3)])


@pytest.mark.parametrize(
    ("offsets", "changes", "cause"),
    [
        ([0, 40, 37, 38, 70], {}, "must rise from 0"),
        ([0, 37, 37, 38, 71], {}, "must rise from 0"),
        (RECORDED["offsets"], {"version": 2}, "version"),
        (RECORDED["offsets"], {"type": 7}, "CARET_FLOAT32"),
        (RECORDED["offsets"], {"inputs": -1}, "inputs and outputs"),
        (RECORDED["offsets"], {"device": CUDA}, "not in a GPU's memory"),
    ],
)
def test_bad_arguments_are_refused(library, offsets, changes, cause):
    with opened_gpu(), pytest.raises(Refused, match=cause):
        library.products(RECORDED["x"], RECORDED["w"], RECORDED["dy"], offsets, **changes)


def test_bad_offsets_on_a_gpu_stay_inside_the_arrays(library):
    operands = [RECORDED[name] for name in ["x", "w", "dy"]]
    with opened_gpu() as gpu:
        found = library.products(*operands, [-(10**9), 37, 37, 38, 10**9], gpu)
    assert error(found["y"], RECORDED["y.mxfp8"]) < SUM_ERROR
