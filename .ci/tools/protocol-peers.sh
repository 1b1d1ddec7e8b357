#!/usr/bin/env bash
# Other people's MCP and ACP programs, which the tests run against ours. Run this file to get them outside CI.
(
  set -euo pipefail
  pins=(
    @modelcontextprotocol/server-everything@2026.8.31
    @modelcontextprotocol/inspector@2.12.0
    @modelcontextprotocol/conformance@0.1.16
    acpx@0.19.1
  )
  folder="$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/.toolchain/protocol-peers"

  [[ "$(cat "$folder/pins" 2>/dev/null)" == "${pins[*]}" ]] && exit
  rm -rf "$folder"
  mkdir -p "$folder"
  npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --no-save "${pins[@]}" >&2
  echo "${pins[*]}" >"$folder/pins"
)
