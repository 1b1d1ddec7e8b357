#!/usr/bin/env bash
# Installs Bun and Deno into .toolchain/runtimes. The Bun of conda-forge is too old to have node:sqlite.
set -euo pipefail
folder="$(cd "$(dirname "$0")/../.." && pwd)/.toolchain/runtimes"
[[ -x $folder/bin/bun && -x $folder/bin/deno ]] && exit
rm -rf "$folder"
micromamba create --quiet --yes --prefix "$folder" --override-channels -c conda-forge deno=2
npm install --global --prefix "$folder" --no-audit --no-fund bun@1.5.0 >&2
