#!/usr/bin/env bash
# Makes the trainer's Python environment, unless it is there, and prints its bin folder.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# PyPI's torch brings several GB of CUDA, so without a GPU it comes from conda-forge.
if [[ $(uname) == Linux && ! -e /dev/nvidiactl && ! -e /dev/dxg ]]; then
  version=$(sed -n 's/^torch==//p' "$root/scripts/requirements/trainer.txt")
  PATH=$("$root/scripts/conda.sh" "pytorch-cpu=$version" python=3.11):$PATH
  export VENV_FLAG=--system-site-packages
fi
tools=$("$root/scripts/venv.sh" trainer)
for packages in "$tools"/../lib/python3*/site-packages; do
  [[ -s $packages/caret_train.pth ]] || echo "$root/trainer" >"$packages/caret_train.pth"
done
echo "$tools"
