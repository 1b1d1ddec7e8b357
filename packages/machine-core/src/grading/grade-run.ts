import { randomUUID } from "node:crypto";
import { runInNewContext } from "node:vm";
import { abortable, messageOf } from "@fairlead/internals";
import type { Sandbox } from "@fairlead/sandbox";
import { z } from "zod";
import { type Criterion, type Grade, graderOf } from "../definition/criteria.ts";
import type { Machine } from "../definition/machine.ts";
import { MachineError } from "../errors.ts";
import type { Run, Scorecard } from "../runs/run.ts";
import { clip } from "../text.ts";
import { gradeByCommand } from "./command.ts";
import type { Judge } from "./judge.ts";

export interface GradeOptions {
  machine: Machine;
  /** Where commands run: the run's own workspace. */
  sandbox: Sandbox;
  /** Default: the machine's. */
  rubric?: readonly Criterion[];
  judge?: Judge;
  signal?: AbortSignal;
}

type Grading = GradeOptions & { gradingId: string };
type Scored = Scorecard["criteria"][number];

const DEFAULT_TIMEOUT_MS = 120_000;
/** A pattern blocks the whole process while it runs. */
const REGEX_TIMEOUT_MS = 2000;
const MAX_REASON_CHARS = 2000;

const score = z.union([z.boolean().transform(Number), z.number().min(0).max(1)]);
const gradeSchema = z.union([
  score.transform((value) => ({ score: value, reason: undefined })),
  z.object({ score, reason: z.string().optional() }),
]);

/**
 * Judges are asked at once. The other graders share the workspace, so they run in order. A grader fails if it throws,
 * returns a score out of range or runs out of time. So does a judge that gives no usable answer in three tries, and a
 * command that cannot run or is killed (status 126 or more).
 */
export async function gradeRun(run: Run, options: GradeOptions): Promise<Scorecard> {
  const { machine, rubric = machine.rubric, judge, signal } = options;
  if (rubric.length === 0) {
    throw new MachineError("no_criteria", `There is nothing to grade by: give "${machine.name}" a rubric`);
  }
  const grading = { ...options, gradingId: randomUUID() };
  let queue: Promise<unknown> = Promise.resolve();
  const criteria = await Promise.all(
    rubric.map((criterion) => {
      if (criterion.judge) return gradeCriterion(criterion, run, grading);
      const scored = queue.then(() => gradeCriterion(criterion, run, grading));
      queue = scored;
      return scored;
    }),
  );
  signal?.throwIfAborted();
  const isJudged = judge && rubric.some((criterion) => criterion.judge);
  return {
    criteria,
    total: weightedMean(criteria),
    version: machine.version,
    time: new Date().toISOString(),
    ...(isJudged && { judge: { model: judge.model, ...judge.takeSpend(grading.gradingId) } }),
  };
}

/** Null if any score is. Rounded, so that a mean of 0.8 meets a threshold of 0.8. */
export function weightedMean(parts: readonly { score: number | null; weight?: number }[]): number | null {
  let sum = 0;
  let weights = 0;
  for (const { score, weight = 1 } of parts) {
    if (score === null) return null;
    sum += score * weight;
    weights += weight;
  }
  return weights > 0 ? Number((sum / weights).toFixed(9)) : null;
}

async function gradeCriterion(criterion: Criterion, run: Run, options: Grading): Promise<Scored> {
  const { name, weight = 1, timeoutMs = DEFAULT_TIMEOUT_MS } = criterion;
  const grader = graderOf(criterion);
  const base = { name, weight, grader, modelLabelled: grader === "judge" };
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new Error(`No grade within ${timeoutMs} ms (timeoutMs)`)), timeoutMs);
  const signal = AbortSignal.any([deadline.signal, ...(options.signal ? [options.signal] : [])]);
  try {
    signal.throwIfAborted();
    const given = await abortable(ask(criterion, run, { ...options, signal }), signal);
    const grade = gradeSchema.safeParse(given).data;
    if (!grade) throw new Error("The grader must return true, false, a number from 0 to 1, or { score, reason }");
    const reason = clip(grade.reason ?? `The code gave ${grade.score}`, MAX_REASON_CHARS);
    return { ...base, score: criterion.not ? 1 - grade.score : grade.score, reason };
  } catch (error) {
    return { ...base, score: null, reason: clip(messageOf(error), MAX_REASON_CHARS) };
  } finally {
    clearTimeout(timer);
    deadline.abort();
  }
}

async function ask(
  criterion: Criterion,
  run: Run,
  options: Grading & { signal: AbortSignal },
): Promise<Grade | undefined> {
  const { contains, regex, command, judge: question, code, ignoreCase } = criterion;
  const { machine, sandbox, judge, signal, gradingId } = options;
  if (contains !== undefined) {
    const fold = (text: string): string => (ignoreCase ? text.toLowerCase() : text).normalize();
    const isFound = fold(run.output).includes(fold(contains));
    return { score: isFound, reason: `The output ${isFound ? "contains" : "lacks"} ${JSON.stringify(contains)}` };
  }
  if (regex !== undefined) {
    const { source, flags } = new RegExp(regex);
    const pattern = new RegExp(source, ignoreCase && !flags.includes("i") ? `${flags}i` : flags);
    const scope = { pattern, output: run.output };
    const isMatch = runInNewContext("pattern.test(output)", scope, { timeout: REGEX_TIMEOUT_MS }) === true;
    return { score: isMatch, reason: `The output ${isMatch ? "matches" : "does not match"} ${pattern}` };
  }
  if (command !== undefined) return gradeByCommand(command, run, { sandbox, signal });
  if (question === undefined) return code?.(structuredClone(run), { sandbox, signal });
  if (!judge) throw new Error("No judge was given");
  return judge.score({ machine, run, question, signal, gradingId });
}
