#!/usr/bin/env bash
# Installs the pinned agent CLIs from npm into .toolchain/, without running their install scripts.
set -euo pipefail
pins=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 opencode-ai@1.19.5 @earendil-works/pi-coding-agent@1.10.0)
folder="$(cd "$(dirname "$0")/../../.." && pwd)/.toolchain/vendor-clis"

[[ "$(cat "$folder/pins" 2>/dev/null)" == "${pins[*]}" ]] && exit
rm -rf "$folder"
mkdir -p "$folder"
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --no-save "${pins[@]}" >&2
# A folder for PATH. Two of these commands are only made by an install script, so their programs are linked instead.
cd "$folder" && mkdir bin
platform=$(node -p 'process.platform + "-" + process.arch')
ln -s "../node_modules/@anthropic-ai/claude-code-$platform/claude" "../node_modules/opencode-$platform/bin/opencode" bin/
ln -s ../node_modules/.bin/{codex,pi} bin/
echo "${pins[*]}" >"$folder/pins"
