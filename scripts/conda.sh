#!/usr/bin/env bash
# usage: scripts/conda.sh NAME=VERSION [WITH=VERSION...]
# Installs that program from conda-forge under build/, unless it is there, and prints its bin folder.
# It is for programs that Debian 12 lacks or has too old, and needs no conda.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
prefix=$root/build/conda-${1/=/-}

mkdir -p "$root/build"
exec 9>"$prefix.lock"
flock 9

# A prefix does not survive a move.
if [[ ! -f $prefix/installed || $(<"$prefix/installed") != "$prefix" ]]; then
  echo "Installing $1 from conda-forge" >&2
  rm -rf "$prefix"
  "$("$root/scripts/venv.sh" conda)/python" "$root/scripts/conda_install.py" "$prefix" "$@" >&2
  echo "$prefix" >"$prefix/installed"
fi
echo "$prefix/bin"
