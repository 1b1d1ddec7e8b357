packages:
  - packages/*
  - apps/*
  - bench
  - examples/chat
  - examples/harness

catalog:
  zod: ^4.6.7
  commander: ^15.1.0
  "@earendil-works/pi-agent-core": 1.10.0
  "@earendil-works/pi-ai": 1.10.0
  "@earendil-works/pi-tui": 1.10.0

# The root manifest is also read by npm, which does not know "workspace:".
overrides:
  "@fairlead/bench": workspace:*
  "@fairlead/testkit": workspace:*

# The root's `prepare` is for npm, and itself runs `pnpm install`.
ignoreScripts: true
allowBuilds:
  "@google/genai": false
  esbuild: false
  koffi: false
  protobufjs: false

minimumReleaseAge: 0
verifyDepsBeforeRun: false
skills:
  dirs: []
