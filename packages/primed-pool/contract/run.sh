#!/usr/bin/env bash
# Tests the runtimes against the real CLIs. Needs Linux, bubblewrap and a built workspace; arguments go to Vitest.
# From the checkout: npm run x -- packages/primed-pool/contract/run.sh
set -euo pipefail
cd "$(dirname "$0")"
./install.sh
exec ./confine.sh "$(command -v node)" ../../../node_modules/vitest/vitest.mjs run --config vitest.config.ts "$@"
