#!/usr/bin/env bash
# Installs Bun and Deno into .toolchain/runtimes. conda-forge's are too old: its Bun has no node:sqlite, and the
# SQLite of its Deno can lose a commit.
set -euo pipefail
folder="$(cd "$(dirname "$0")/../.." && pwd)/.toolchain/runtimes"
pins=(bun@1.5.0 deno@2.9.6)
[[ "$(cat "$folder/pins" 2>/dev/null)" == "${pins[*]}" ]] && exit
rm -rf "$folder"
npm install --global --prefix "$folder" --no-audit --no-fund "${pins[@]}" >&2
echo "${pins[*]}" >"$folder/pins"
