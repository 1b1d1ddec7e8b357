#!/usr/bin/env bash
# Installs the oldest supported Node into .toolchain/node-oldest.
set -euo pipefail
[[ $(.toolchain/node-oldest/bin/node --version 2>/dev/null) == v22.22.3 ]] && exit
rm -rf .toolchain/node-oldest
micromamba create --quiet --yes --prefix "$PWD/.toolchain/node-oldest" --override-channels -c conda-forge nodejs=22.22.3
