#!/usr/bin/env bash
# Two Pythons for the kernel's tests and benchmark: a recent one with the usual libraries, and the oldest that is
# supported, with nothing installed.
set -euo pipefail

conda_environment() {
  local prefix=".toolchain/$1" stamp=".toolchain/$1.stamp"
  shift
  [[ -x $prefix/bin/python && $(cat "$stamp" 2>/dev/null) == "$*" ]] && return
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$PWD/$prefix" --override-channels -c conda-forge "$@"
  echo "$*" >"$stamp"
}

mkdir -p .toolchain
conda_environment python python=3.13 ipython numpy pandas matplotlib-base uv ruff mypy ipykernel jupyter_client
conda_environment python-bare python=3.10

(
  set -e
  PATH="$PWD/.toolchain/python/bin:$PATH"
  cd packages/kernel-bridge/python
  ruff check --quiet . ../bench
  ruff format --quiet --check . ../bench
  mypy --no-error-summary .
  ruff check --quiet --config "$PWD/pyproject.toml" ../../../examples/harness
  mypy --no-error-summary --strict ../../../examples/harness/host.py
)
