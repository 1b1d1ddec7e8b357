#!/usr/bin/env bash
# The package managers that the sandbox's tests build projects with, in .toolchain/builders. debian.sh installs Java and
# Maven, and python.sh installs uv.
set -euo pipefail
folder="$(cd "$(dirname "$0")/../.." && pwd)/.toolchain/builders"
pins=(gradle=9.3.1 gh yarn@1.22.22 @yarnpkg/cli-dist@4.19.0)
[[ "$(cat "$folder/pins" 2>/dev/null)" == "${pins[*]}" ]] && exit
rm -rf "$folder"
conda=(--quiet --yes --override-channels -c conda-forge)
# Gradle runs on the system's Java.
micromamba create "${conda[@]}" --no-deps --prefix "$folder/conda" "${pins[@]:0:2}"
missing=()
command -v go >/dev/null || missing+=(go-nocgo)
command -v cargo >/dev/null || missing+=(rust)
((${#missing[@]} == 0)) || micromamba create "${conda[@]}" --prefix "$folder/compilers" "${missing[@]}"
npm install --global --prefix "$folder/yarn" --no-audit --no-fund --ignore-scripts "${pins[2]}" >&2
npm install --global --prefix "$folder/berry" --no-audit --no-fund --ignore-scripts "${pins[3]}" >&2
echo "${pins[*]}" >"$folder/pins"
