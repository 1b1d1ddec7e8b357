import { existsSync, statSync } from "node:fs";
import { addSettings, jsonLine, oneLine, positiveInteger, positiveNumber, UsageError } from "@fairlead/cli-kit";
import { openState } from "@fairlead/harness";
import { compareSuites, loadCases, type RunStore, runSuite, type Suite } from "@fairlead/machine-core";
import type { Command } from "commander";
import { withMcpTools } from "../mcp.ts";
import { addModelFlags, type ModelFlags } from "../model/flags.ts";
import { openJudge } from "../model/open-judge.ts";
import { machineModel } from "../model/machine-model.ts";
import { print } from "../output.ts";
import { asUsage, findMachine, openStore, STATE_DIR } from "../places.ts";
import { machineGrants, openMachineSandbox, tryMachineSandbox } from "../sandbox.ts";
import { onStopSignal, signalStatus } from "../signals.ts";
import { score } from "./filter-flags.ts";
import { showSuite } from "./show-suite.ts";

interface EvalFlags extends ModelFlags {
  threshold: number;
  trials?: number;
  concurrency?: number;
  maxTurns?: number;
  maxToolCalls?: number;
  maxCost?: number;
  maxTotalTokens?: number;
  journal: boolean;
  timeout?: number;
  workspace?: string;
  against?: string;
  json?: boolean;
}

export function addEval(program: Command): void {
  const command = program
    .command("eval <name> <cases>")
    .description("run and grade a file of cases (YAML, JSON, JSONL, CSV or TSV)")
    .option("--threshold <score>", "fail if the mean score is below this", score, 0)
    .option("--against <version>", "a version or suite id to compare with; default: the last other version or model")
    .option("--workspace <dir>", "give each case a copy of this folder; default: an empty one")
    .option("--trials <count>", "run each case this often, and score it by the mean; default 1", positiveInteger)
    .option("--concurrency <count>", "runs at once; default 4", positiveInteger)
    .option("--max-turns <count>", "replies in one case; default 200", positiveInteger)
    .option("--max-tool-calls <count>", "tool calls in one case; default 25000", positiveInteger)
    .option("--max-cost <dollars>", "for one case, its judge aside", positiveNumber)
    .option("--max-total-tokens <count>", "for one case, its judge aside", positiveInteger)
    .option("--no-journal", "keep the runs only, and no session for each case")
    .option("--timeout <seconds>", "for one case; default 1800", positiveNumber)
    .option("--json", "print the suite as one line");
  addSettings(addModelFlags(command), ["Sandbox", "mcpConfig"], { except: ["workspace", "repo"] });
  command.action(async (name: string, cases: string, flags: EvalFlags) => {
    process.exitCode = await evaluate(name, cases, flags);
  });
}

async function evaluate(name: string, casesFile: string, flags: EvalFlags): Promise<number> {
  const { workspace, concurrency, maxTurns, maxToolCalls, maxCost, maxTotalTokens, threshold, against } = flags;
  const sources: string[] = [];
  const machine = await findMachine(name, (path) => sources.push(path));
  const grants = machineGrants(machine, { ...flags, sources });
  const cases = await asUsage(loadCases(casesFile));
  if (workspace !== undefined && !(existsSync(workspace) && statSync(workspace).isDirectory())) {
    throw new UsageError(`--workspace needs a folder, and ${workspace} is none`);
  }
  const model = await machineModel(machine, flags);
  if (maxCost !== undefined && !model.profile.price) {
    throw new UsageError(
      `--max-cost needs the price of "${model.name}", which the catalogue lacks: give it in the machine's modelOptions`,
    );
  }
  const isJudged = [machine, ...cases].some(({ rubric }) => rubric?.some((criterion) => criterion.judge));
  await using judge = isJudged ? await openJudge(machine, flags) : undefined;
  await using store = await openStore(machine);
  const isAskedFor = ({ id, version }: Suite): boolean => id === against || version.startsWith(against ?? "");
  const chosen = against ? await findSuite(store, machine.name, isAskedFor) : undefined;
  if (against && !chosen)
    throw new UsageError(`No stored suite of "${machine.name}" has the version or id "${against}"`);

  const { piMachineAgent } = await import("@fairlead/machine-core/pi");
  await using journals = flags.journal ? await openState(STATE_DIR) : undefined;
  await using equipped = await withMcpTools(machine, flags.mcpConfig);
  const stop = new AbortController();
  using _signals = onStopSignal((signal) => stop.abort(signal));
  let done = 0;
  // Every case has a sandbox of its own, and most warn of the same things.
  const warned = new Set<string>();
  const warn = (message: string): void => {
    if (!warned.has(message)) console.error(`fairlead: ${oneLine(message)}`);
    warned.add(message);
  };
  await tryMachineSandbox(grants, warn);
  const running = runSuite({
    machine: equipped,
    cases,
    store,
    judge,
    agent: piMachineAgent({
      upstream: model.upstream,
      model: model.profile,
      store: journals?.store,
      maxTurns,
      maxToolCalls,
      maxCost,
      maxTotalTokens,
    }),
    model: model.name,
    workspace,
    // It may hold the servers' keys. One that came through a pipe is in no folder.
    hidden: flags.mcpConfig && statSync(flags.mcpConfig).isFile() ? [flags.mcpConfig] : [],
    trials: flags.trials,
    concurrency,
    openSandbox: (folder) => openMachineSandbox(folder, grants, warn),
    timeoutMs: flags.timeout && flags.timeout * 1000,
    signal: stop.signal,
    onEvent(event) {
      if (event.type === "warning") warn(event.message);
      else if (process.stderr.isTTY) process.stderr.write(`${++done}/${cases.length} cases\r`);
    },
  });
  let suite: Suite;
  try {
    suite = await asUsage(running);
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    console.error("fairlead: The suite was stopped. Its runs so far are stored");
    return signalStatus(stop.signal.reason as NodeJS.Signals);
  }

  const isRival = (other: Suite): boolean =>
    (other.version !== suite.version || other.model !== suite.model) && compareSuites(other, suite) !== undefined;
  const baseline = chosen ?? (await findSuite(store, machine.name, isRival));
  const comparison = baseline && { id: baseline.id, version: baseline.version, ...compareSuites(baseline, suite) };
  await print(flags.json ? jsonLine({ ...suite, comparison }) : showSuite(suite, baseline));
  if (suite.score !== null && suite.score >= threshold) return 0;
  const failed = suite.results.filter((result) => result.score === null);
  const problem =
    suite.score === null
      ? `${failed.length} of ${cases.length} cases could not be scored. The first: ${oneLine(failed[0]?.note ?? "")}`
      : `The score ${Number(suite.score.toFixed(6))} is below the threshold ${threshold}`;
  console.error(`fairlead: ${problem}`);
  return 1;
}

async function findSuite(
  store: RunStore,
  machine: string,
  test: (suite: Suite) => boolean,
): Promise<Suite | undefined> {
  for await (const suite of store.suites(machine)) if (test(suite)) return suite;
  return undefined;
}
