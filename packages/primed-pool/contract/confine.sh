#!/usr/bin/env bash
# Runs a command with an empty environment, a scratch home, and a network that holds only its own loopback.
# With CONFINE_UID, it runs as that user in a user namespace.
set -euo pipefail
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/home" "$scratch/tmp"
# Under root, Postgres runs as another user.
chmod go+x "$scratch"
bwrap --dev-bind / / --unshare-net --die-with-parent ${CONFINE_UID:+--unshare-user --uid "$CONFINE_UID" --gid "$CONFINE_UID"} \
  env -i PATH=/usr/bin:/bin HOME="$scratch/home" TMPDIR="$scratch/tmp" NO_COLOR=1 FAIRLEAD_CONFINED=1 "$@"
