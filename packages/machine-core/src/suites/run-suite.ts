import { cp, mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { MAX_TIMER_MS, messageOf, notify, noUsage, withTotal } from "@fairlead/internals";
import { createSandbox, type Isolation, type Sandbox } from "@fairlead/sandbox";
import type { Tool } from "@fairlead/tool-stream";
import type { Criterion } from "../definition/criteria.ts";
import type { Machine } from "../definition/machine.ts";
import { machineTools } from "../definition/tools.ts";
import { MachineError } from "../errors.ts";
import { gradeRun, weightedMean } from "../grading/grade-run.ts";
import type { Judge } from "../grading/judge.ts";
import type { Recorder, RunEnd } from "../runs/recorder.ts";
import { newId, type RunStore } from "../runs/run-store.ts";
import type { Message, Scorecard } from "../runs/run.ts";
import { type Case, checkCases, type NamedCase } from "./cases.ts";
import type { CaseResult, Suite, Trial } from "./suite.ts";
import { caseResult, totalCost } from "./trials.ts";

const MAX_TRIALS = 1000;

export interface AgentTask {
  /** The id that the run will be stored under. */
  runId?: string;
  instructions: string;
  input: string;
  tools: Tool[];
  signal: AbortSignal;
  /** For every message in order, the input's own included. */
  onMessage(message: Message): void;
}

/** Runs one exchange to its end, and resolves even if it was aborted or the model failed. */
export type MachineAgent = (task: AgentTask) => Promise<RunEnd>;

export type SuiteEvent = { type: "case_ended"; result: CaseResult } | { type: "warning"; message: string };

export interface SuiteOptions {
  machine: Machine;
  cases: readonly Case[];
  agent: MachineAgent;
  store: RunStore;
  judge?: Judge;
  /** The name to record. Default: the machine's. */
  model?: string;
  /** Each case gets a copy of this folder. Default: an empty one. */
  workspace?: string;
  /** Files and folders that the copies leave out, as they do `.machine`. Each must exist. */
  hidden?: readonly string[];
  isolation?: Isolation;
  /**
   * Makes the sandbox for one run's workspace, for example to add grants or limits. The suite closes it.
   * It replaces the default sandbox, so `isolation` and the machine's `network` are then yours to apply.
   */
  openSandbox?(this: void, workspace: string): Promise<Sandbox<string>>;
  /** How often each case is run, each time in a new workspace. Default 1, and at most 1,000. */
  trials?: number;
  /** Runs at once. Default 4. */
  concurrency?: number;
  /** For one case's run. Default 30 minutes. */
  timeoutMs?: number;
  signal?: AbortSignal;
  onEvent?(event: SuiteEvent): void;
}

/** Runs, stores and grades each case in a workspace of its own. After an abort the runs are kept, but no suite is. */
export async function runSuite(options: SuiteOptions): Promise<Suite> {
  const { machine, store, signal, concurrency = 4, trials = 1, model = machine.model } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new MachineError("invalid_option", "concurrency must be a whole number of 1 or more");
  }
  if (!Number.isInteger(trials) || trials < 1 || trials > MAX_TRIALS) {
    throw new MachineError("invalid_option", `trials must be a whole number from 1 to ${MAX_TRIALS}`);
  }
  const cases = checkCases(options.cases, "cases");
  const ungraded = cases.find((each) => rubricOf(machine, each).length === 0);
  if (ungraded) {
    const fix = "give the machine a rubric, or the case `expected` or a rubric";
    throw new MachineError("no_criteria", `There is nothing to grade case "${ungraded.name}" by: ${fix}`);
  }

  const start = performance.now();
  const id = newId(machine.name);
  const results: CaseResult[] = [];
  const warnings = new Set<string>();
  const warn = (message: string | undefined): void => {
    if (message && warnings.size < warnings.add(message).size) notify(options.onEvent, { type: "warning", message });
  };
  async function runTrial(each: NamedCase): Promise<Trial> {
    const trialStart = performance.now();
    const trial: Trial = { score: null, modelLabelled: false, note: "", cost: 0 };
    try {
      await inWorkspace(each, options, (sandbox) => {
        warn(sandbox.warning);
        return runCase(each, trial, { ...options, sandbox, session: id });
      });
    } catch (error) {
      trial.note = messageOf(error);
    }
    return { ...trial, durationMs: Math.round(performance.now() - trialStart) };
  }
  function* plan(): Generator<{ index: number; each: NamedCase; ended: Trial[] }> {
    for (const [index, each] of cases.entries()) {
      const ended: Trial[] = [];
      for (let count = 0; count < trials; count++) yield { index, each, ended };
    }
  }
  const queue = plan();
  async function work(): Promise<void> {
    for (const { index, each, ended } of queue) {
      if (signal?.aborted) return;
      if (ended.push(await runTrial(each)) < trials) continue;
      const result = caseResult(each, ended);
      results[index] = result;
      notify(options.onEvent, { type: "case_ended", result });
    }
  }
  await Promise.all(Array.from({ length: Math.min(concurrency, cases.length * trials) }, work));
  signal?.throwIfAborted();

  const { name, version } = machine;
  const suite = {
    id,
    machine: name,
    version,
    model,
    time: new Date().toISOString(),
    results,
    score: weightedMean(results),
    cost: totalCost(results),
    durationMs: Math.round(performance.now() - start),
  };
  await store.addSuite(suite);
  return suite;
}

function rubricOf(machine: Machine, { expected, rubric = [] }: Case): Criterion[] {
  return [...machine.rubric, ...rubric, ...(expected === undefined ? [] : [{ name: "expected", contains: expected }])];
}

async function inWorkspace(
  { files = {} }: Case,
  { workspace: template, hidden = [], machine, isolation, openSandbox }: SuiteOptions,
  use: (sandbox: Sandbox<string>) => Promise<void>,
): Promise<void> {
  const workspace = await realpath(await mkdtemp(join(tmpdir(), "fairlead-case-")));
  let sandbox: Sandbox<string> | undefined;
  try {
    // The case's files come first, so that none is written through a link that was copied.
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(workspace, path)), { recursive: true });
      await writeFile(join(workspace, path), content);
    }
    if (template !== undefined) {
      const leftOut = await Promise.all(hidden.map((path) => realpath(path)));
      const filter = (path: string): boolean => basename(path) !== ".machine" && !leftOut.includes(path);
      await cp(await realpath(template), workspace, { recursive: true, force: false, verbatimSymlinks: true, filter });
    }
    sandbox = await (openSandbox?.(workspace) ?? createSandbox({ workspace, network: machine.network, isolation }));
    await use(sandbox);
  } finally {
    await sandbox?.close();
    await rm(workspace, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Fills in `result` as it goes, so that a case that fails still names its run. */
async function runCase(
  each: NamedCase,
  result: Trial,
  options: SuiteOptions & { sandbox: Sandbox<string>; session: string },
): Promise<void> {
  const { machine, store, sandbox, session, model, judge, timeoutMs = 30 * 60_000 } = options;
  const { name, input, reference = each.expected } = each;
  const tools = machineTools(machine, { sandbox, interactive: false, conversation: () => recorder.conversation() });
  const recorder: Recorder = store.begin({ machine, tools, input, session, model, case: { name, reference } });
  const deadline = AbortSignal.timeout(Math.min(Math.ceil(timeoutMs), MAX_TIMER_MS));
  const signal = options.signal ? AbortSignal.any([options.signal, deadline]) : deadline;
  let end: RunEnd;
  try {
    const { instructions } = machine;
    end = await options.agent({ runId: recorder.id, instructions, input, tools, signal, onMessage: recorder.add });
  } catch (error) {
    end = { stopReason: "error", error: messageOf(error), usage: withTotal(noUsage()), cost: null };
  }
  if (deadline.aborted) end = { ...end, stopReason: "aborted", error: `The run took over ${timeoutMs / 1000} s` };
  const run = await recorder.finish(end);
  result.runId = run.id;
  result.cost = run.cost;
  // A provider's outage says nothing about the machine. Running out of turns or tokens does, so that is graded.
  if (run.stopReason === "error" || run.stopReason === "aborted") throw new Error(run.error ?? "The run was aborted");

  const scorecard = await gradeRun(run, {
    machine,
    sandbox,
    judge,
    rubric: rubricOf(machine, each),
    signal: options.signal,
  });
  result.cost = totalCost([run, scorecard.judge ?? {}]);
  await store.addScorecard(run.id, scorecard);
  result.score = scorecard.total;
  result.modelLabelled = scorecard.criteria.some(({ modelLabelled }) => modelLabelled);
  result.note = [
    ...(run.stopReason === "completed" ? [] : [run.error ?? run.stopReason]),
    ...shortfalls(scorecard),
  ].join("; ");
}

function shortfalls({ criteria, total }: Scorecard): string[] {
  const worst = criteria.filter(({ score }) => (total === null ? score === null : score !== 1));
  return worst.map(({ name, reason }) => `${name}: ${reason}`);
}
