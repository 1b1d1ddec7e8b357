import type { Reporter, TestModule } from "vitest/node";

/** Names each skipped test, and fails the run over one when FAIRLEAD_NO_SKIPS is set. */
export default class SummaryReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    const tests = (state: "passed" | "failed" | "skipped") =>
      modules.flatMap((module) => [...module.children.allTests(state)]);
    const skipped = tests("skipped");
    const isFiltered = process.argv.some((argument) => argument === "-t" || argument.startsWith("--testNamePattern"));
    if (!isFiltered) {
      for (const test of skipped) console.log(`skipped: ${test.module.relativeModuleId} > ${test.fullName}`);
    }
    console.log(`${tests("passed").length} passed, ${tests("failed").length} failed, ${skipped.length} skipped`);
    if (skipped.length > 0 && process.env.FAIRLEAD_NO_SKIPS) {
      console.error("FAIRLEAD_NO_SKIPS is set, so a skipped test fails the run.");
      process.exitCode = 1;
    }
  }
}
