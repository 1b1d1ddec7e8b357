#!/usr/bin/env bash
# Installs the peer that network.bench.ts measures against into .toolchain/. It also needs socat and rg on PATH.
set -euo pipefail
folder="$(cd "$(dirname "$0")/../../.." && pwd)/.toolchain/sandbox-runtime"
mkdir -p "$folder"
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --no-save @anthropic-ai/sandbox-runtime@0.0.84 >&2
