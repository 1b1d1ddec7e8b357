// A host that starts a decision and prints the pid of each process it starts, for a test to kill it.
import { claudeRuntime } from "../../src/claude.ts";
import type { CliOptions } from "../../src/cli/options.ts";
import { codexRuntime } from "../../src/codex.ts";
import { createPool } from "../../src/index.ts";
import { longSpec } from "./specs.ts";

const [name, options = ""] = process.argv.slice(2);
const pool = createPool({
  runtime: (name === "claude" ? claudeRuntime : codexRuntime)(JSON.parse(options) as CliOptions),
  onEvent: (event) => event.type === "process_started" && console.log(event.pid),
});
await pool.decide(longSpec(), { input: "slow", timeoutMs: 100_000 });
