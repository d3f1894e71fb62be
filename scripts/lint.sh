#!/usr/bin/env bash
# usage: scripts/lint.sh [--format] [FILE_OR_FOLDER...]
# Runs every linter on the files given, or on all. With --format, only reformats them.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
mode=check
if [[ ${1:-} == --format ]]; then
  mode=format
  shift
fi
paths=()
for path in "$@"; do paths+=("$(realpath -e -- "$path")"); done
cd "$root"

# Every clone shares the tools and clang-tidy's results.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/caret-lint
pins=$(sha256sum <scripts/requirements/lint.txt)
PATH=$(scripts/venv.sh lint "$cache/tools-${pins:0:12}"):$PATH

cpp=() python=() typed=() trainer=() shell=() lua=() extension=() web=()
files=$(git -c core.quotePath=false ls-files --cached --others --exclude-standard -- "${paths[@]}")
while IFS= read -r file; do
  [[ -f $file ]] || continue
  case $file in
    editors/vscode/*) extension+=("$file") ;;
    web/*) web+=("$file") ;;
    *.cpp | *.h | *.cu) cpp+=("$file") ;;
    tests/*.py) python+=("$file") ;;
    trainer/*.py | bench/train_*.py | bench/mxfp8_layer.py) python+=("$file") trainer+=("$file") ;;
    *.py) python+=("$file") typed+=("$file") ;;
    *.lua) lua+=("$file") ;;
    *.sh | caret | caret-train | .ci/run) shell+=("$file") ;;
  esac
done <<<"$files"
if ((${#lua[@]})); then PATH=$(scripts/conda.sh stylua=2.5.2):$PATH; fi

failed=()
# run COMMAND... -- FILE...: does nothing without files, and goes on after a failure.
run() {
  [[ ${*: -1} != -- ]] || return 0
  echo "== $1"
  "$@" || failed+=("$1")
}

if [[ $mode == format ]]; then
  run clang-format -i -- "${cpp[@]}"
  run ruff check --quiet --select I --fix -- "${python[@]}"
  run ruff format --quiet -- "${python[@]}"
  run stylua -- "${lua[@]}"
  run scripts/vscode.sh format -- "${extension[@]}"
  run scripts/vscode.sh format-web -- "${web[@]}"
else
  run clang-format --dry-run --Werror -- "${cpp[@]}"
  run ruff format --quiet --diff -- "${python[@]}"
  run ruff check --quiet -- "${python[@]}"
  run mypy -- "${typed[@]}"
  if ((${#trainer[@]})); then # Against PyTorch's own types.
    MYPYPATH=trainer run mypy --python-executable "$(scripts/trainer.sh)/python" \
      --cache-dir "$cache/mypy-trainer" -- "${trainer[@]}"
  fi
  run shellcheck --external-sources -- "${shell[@]}"
  run stylua --check -- "${lua[@]}"
  run luacheck --quiet --config editors/nvim/.luacheckrc -- "${lua[@]}"
  run scripts/vscode.sh lint -- "${extension[@]}"
  run scripts/vscode.sh lint-web -- "${web[@]}"
  if ((${#cpp[@]})); then
    scripts/venv.sh cuda >/dev/null # The emulator is checked too, and needs its headers.
    scripts/build.sh release
  fi
  run scripts/tidy.py --cache "$cache/tidy" -- "${cpp[@]}"
fi

if ((${#failed[@]})); then
  echo "failed: ${failed[*]}" >&2
  exit 1
fi
