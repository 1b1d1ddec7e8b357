# The oldest supported Node, whose node:sqlite and syntax differ. It runs the storage and decoding tests and the demo.
if [[ $(.toolchain/node-oldest/bin/node --version 2>/dev/null) != v22.19.* ]]; then
  rm -rf .toolchain/node-oldest
  micromamba create --quiet --yes --prefix "$PWD/.toolchain/node-oldest" --override-channels -c conda-forge nodejs=22.19
fi
after_tests+=(
  'PATH="$PWD/.toolchain/node-oldest/bin:$PATH" FAIRLEAD_NO_SKIPS=1 npm test -- outbox/test/contract outbox/test/fixtures frame-codec/test/codec'
  'PATH="$PWD/.toolchain/node-oldest/bin:$PATH" npm start'
)
