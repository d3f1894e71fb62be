"""What nvcc's assembler reported when the build compiled the kernels."""

import re

import pytest
from mxfp8_library import BUILD, ROOT

ARCHITECTURES = {75, 80, 90, 100, 120}
ENTRY = re.compile(
    r"entry function '(\w+)' for 'sm_(\d+)'.*?(\d+) bytes spill stores, (\d+) bytes spill loads",
    re.DOTALL,
)


@pytest.fixture(scope="module")
def entries():
    reports = sorted((BUILD / "src/kernels").glob("*.ptxas"))
    return [entry for report in reports for entry in ENTRY.findall(report.read_text())]


def test_every_kernel_is_built_for_every_architecture(entries):
    sources = "".join(path.read_text() for path in (ROOT / "src/kernels/cuda/device").iterdir())
    kernels = re.findall(r"^CARET_KERNEL\((\w+)", sources, re.MULTILINE)
    assert len(kernels) > 10
    for kernel in kernels:
        assert {int(sm) for name, sm, *_ in entries if name == kernel} >= ARCHITECTURES, kernel


def test_no_kernel_spills_a_register(entries):
    assert entries
    assert [entry for entry in entries if entry[2:] != ("0", "0")] == []
