import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Files that start whole commands take longest, whatever their size. Started last, they would leave cores idle. */
class CommandsFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      moduleId.startsWith(join(import.meta.dirname, "packages")) ? 1 : 0;
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  // Node 22 cannot parse `await using`, which tests use freely.
  oxc: { target: "node22" },
  test: {
    include: ["{packages,apps,examples}/*/test/**/*.test.ts", "{scripts,bench}/test/**/*.test.ts"],
    setupFiles: ["packages/testkit/src/setup.ts"],
    globalSetup: ["packages/testkit/src/leftovers.ts"],
    reporters: ["dot", "./packages/testkit/src/summary-reporter.ts"],
    // Tests spend much of their time waiting for timers, leases and other processes.
    maxWorkers: 2 * availableParallelism(),
    sequence: { sequencer: CommandsFirst },
    // Node loads the built packages itself, as it does for users, which is also faster.
    server: { deps: { external: [/\/(packages|apps)\/[^/]+\/dist\//] } },
    // Tests start real processes. These only end a hang; no test asserts on speed.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
