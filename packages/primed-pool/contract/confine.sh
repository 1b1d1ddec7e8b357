#!/usr/bin/env bash
# Runs a command with an empty environment, a scratch home, and a network that holds only its own loopback.
set -euo pipefail
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/home" "$scratch/tmp"
bwrap --dev-bind / / --unshare-net --die-with-parent \
  env -i PATH=/usr/bin:/bin HOME="$scratch/home" TMPDIR="$scratch/tmp" NO_COLOR=1 FAIRLEAD_CONFINED=1 "$@"
