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

# The root's tools. If its manifest named them, npm would fetch them all for each install from git, and use none.
packageExtensions:
  fairlead:
    dependencies:
      "@arethetypeswrong/cli": 0.18.5
      "@biomejs/biome": 2.6.11
      "@changesets/cli": 3.2.0
      "@fairlead/bench": workspace:*
      "@fairlead/testkit": workspace:*
      "@types/node": 22.20.8
      "@typescript/typescript6": 6.0.2
      esbuild: 0.28.2
      fast-check: 5.0.1
      knip: 6.56.0
      oxlint: 1.99.0
      oxlint-tsgolint: 7.1.2000
      publint: 0.3.25
      tsup: 9.0.0
      turbo: 2.11.14
      typescript: 7.1.2
      vitest: 5.1.2
      yaml: ^2.9.0
      zod: ^4.6.7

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
