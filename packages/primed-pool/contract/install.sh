#!/usr/bin/env bash
# Installs the pinned Claude and Codex CLIs from npm into .toolchain/, without running their install scripts.
set -euo pipefail
pins=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3)
folder="$(cd "$(dirname "$0")/../../.." && pwd)/.toolchain/vendor-clis"

[[ "$(cat "$folder/pins" 2>/dev/null)" == "${pins[*]}" ]] && exit
rm -rf "$folder"
mkdir -p "$folder"
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --no-save "${pins[@]}" >&2
echo "${pins[*]}" >"$folder/pins"
