#!/usr/bin/env bash
# Tests the runtimes and `--agent` against the real CLIs. Needs Linux, bubblewrap and a built workspace; arguments go to Vitest.
# From the checkout: npm run x -- packages/primed-pool/contract/run.sh
set -euo pipefail
cd "$(dirname "$0")"
./install.sh
vitest=("$(command -v node)" ../../../node_modules/vitest/vitest.mjs run --config vitest.config.ts --configLoader native --no-cache)
./confine.sh "${vitest[@]}" "$@"
(($# > 0)) && exit
# The agents treat root differently, so the main paths are tried as the other kind of user too.
CONFINE_OTHER_USER=1 ./confine.sh "${vitest[@]}" apps/cli/test/agent -t "(claude|codex) >? ?(runs a task|goes on after a kill|a kill leaves)|would hide stays hidden"
