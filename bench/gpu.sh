#!/usr/bin/env bash
# What `make bench-gpu` runs: tests the CUDA code on this machine's GPU, and then times it.
#
# It all runs from build/gpu-kit, which needs only the driver and a glibc as new as the builder's.
# For a GPU machine with no network, run `make bench-gpu` on another first, and copy the checkout
# there with that folder. A kit is used as it is while the sources are those that it was built from.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
kit=build/gpu-kit

sources() {
  find cmake src/{base,kernels,engine} tests/{engine,support} bench/{gpu_bench.cpp,timing.h} \
    scripts/requirements/cuda.txt -type f -print0 |
    LC_ALL=C sort -z | xargs -0 cat | sha256sum
}

build_kit() {
  scripts/install-packages.sh build test
  scripts/venv.sh cuda >/dev/null
  scripts/build.sh release engine_test gpu_bench kernels_library cuda_emulator
  rm -rf "$kit"
  install -D --strip -t "$kit/bin" build/bin/{engine_test,gpu_bench}
  install -D --strip -t "$kit/lib" build/lib/libcaret_{kernels,cuda_emulator}.so
  ldd "$kit"/{bin,lib}/* | awk '$3 ~ /^\// && $1 !~ /^lib(c|m)\.so/ { print $3 }' |
    sort -u | xargs cp -L -t "$kit/lib"
  sources >"$kit/sources"
  echo "Built $kit: $(du -sh "$kit" | cut -f1)"
}

has_modules() { python3 -c "import $1" 2>/dev/null; }

[[ -f $kit/sources && $(<"$kit/sources") == "$(sources)" ]] || build_kit
if ! nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>/dev/null; then
  echo "There is no NVIDIA GPU here, so nothing was run. Copy the checkout, with $kit, to one."
  exit 2
fi

export CARET_TEST_GPU=1 CARET_BINARY=$PWD/$kit/bin/caret
failed=()
run() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}
run "the tests" env LD_LIBRARY_PATH="$PWD/$kit/lib:${LD_LIBRARY_PATH:-}" \
  "$kit/bin/engine_test" --gtest_filter='Gpu*'
run "inference" env LD_LIBRARY_PATH="$PWD/$kit/lib:${LD_LIBRARY_PATH:-}" "$kit/bin/gpu_bench"
if has_modules "pytest, numpy, ml_dtypes"; then
  run "the tests of MXFP8" python3 -m pytest -q --noconftest -W ignore tests/kernels/test_mxfp8.py
else
  echo "== the tests of MXFP8 were not run: python3 needs pytest, numpy and ml_dtypes"
fi
if has_modules "torch; assert torch.cuda.is_available()"; then
  run "training" env PYTHONPATH=trainer python3 bench/mxfp8_layer.py --device cuda --library "$kit/lib/libcaret_kernels.so"
else
  echo "== training was not timed: python3 needs torch, built for CUDA"
fi

if ((${#failed[@]})); then
  echo "failed: ${failed[*]}" >&2
  exit 1
fi
