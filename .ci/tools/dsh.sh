#!/usr/bin/env bash
# Installs DeepSeek Harness into .toolchain/dsh, without running install scripts. Run `npm run x -- true` first.
set -euo pipefail
pin=@deepseek-ai/dsh@0.1.0-rc.8
toolchain="$(cd "$(dirname "$0")/../.." && pwd)/.toolchain"

[[ "$(cat "$toolchain/dsh/pin" 2>/dev/null)" == "$pin" ]] && exit
rm -rf "$toolchain/dsh"
mkdir -p "$toolchain/dsh"
cd "$toolchain/dsh"
echo '{ "private": true }' >package.json
# Later releases of these do not fit this release of dsh.
cat >pnpm-workspace.yaml <<'END'
nodeLinker: hoisted
overrides:
  "@deepseek-ai/cordis": 4.0.1
  "@deepseek-ai/cordis-plugin-hmr": 1.0.16
  "@deepseek-ai/cordis-plugin-include": 1.0.6
  "@deepseek-ai/cordis-plugin-loader": 1.0.2
  "@deepseek-ai/cordis-plugin-timer": 1.1.3
END
"$toolchain/pnpm/node_modules/.bin/pnpm" add --ignore-scripts --reporter=silent "$pin"
echo "$pin" >pin
