import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 22 cannot parse `await using`, which tests use freely.
  oxc: { target: "node22" },
  test: {
    include: ["{packages,apps,examples}/*/test/**/*.test.ts", "{scripts,bench}/test/**/*.test.ts"],
    setupFiles: ["packages/testkit/src/setup.ts"],
    globalSetup: ["packages/testkit/src/leftovers.ts"],
    reporters: ["dot", "./packages/testkit/src/summary-reporter.ts"],
    maxWorkers: "100%",
    // Tests start real processes. These only end a hang; no test asserts on speed.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
