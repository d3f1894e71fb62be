#!/usr/bin/env bash
# usage: scripts/venv.sh NAME [FOLDER]
# Makes FOLDER (build/venv-NAME) a Python environment that holds scripts/requirements/NAME.txt,
# unless it is one already, and prints its bin folder.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
requirements=$root/scripts/requirements/$1.txt
venv=${2:-$root/build/venv-$1}

mkdir -p "$(dirname "$venv")"
exec 9>"$venv.lock"
flock 9

# An environment does not survive a move, or another version of Python.
wanted=$(echo "$venv" && python3 --version && cat "$requirements")
if [[ ! -f $venv/installed || $(<"$venv/installed") != "$wanted" ]]; then
  echo "Installing the Python packages of ${requirements#"$root"/}" >&2
  python3 -m venv --clear ${VENV_FLAG:+"$VENV_FLAG"} "$venv" >&2
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
    --requirement "$requirements" >&2
  echo "$wanted" >"$venv/installed"
fi
echo "$venv/bin"
