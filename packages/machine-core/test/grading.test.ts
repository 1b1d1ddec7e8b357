import type { Price } from "@fairlead/llm-sse-bridge";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { createPool } from "@fairlead/primed-pool";
import { openaiRuntime } from "@fairlead/primed-pool/openai";
import { createSandbox } from "@fairlead/sandbox";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { type Criterion, createJudge, type GradeOptions, gradeRun, type Judge } from "../src/index.ts";
import { machineWith, openStore, record } from "./support.ts";

async function grade(
  graders: Omit<Criterion, "name">[],
  options: Partial<GradeOptions> = {},
  output = "Paris, in France",
) {
  await using sandbox = await createSandbox({ workspace: tempDir() });
  const machine = machineWith({ rubric: graders.map((grader, n) => ({ name: `c${n}`, ...grader })) });
  return await gradeRun(await record(await openStore(), "Capital?", output), { machine, sandbox, ...options });
}

async function startJudge(script: Script, price: Price = { input: 1e6, output: 2e6 }) {
  const model = await startScriptedModel({ script });
  const pool = createPool({ runtime: openaiRuntime({ model: "mock", baseUrl: model.baseUrl, apiKey: "dummy" }) });
  onTestFinished(() => pool.close().then(model.close));
  return { model, judge: createJudge({ pool, model: "openai/mock", price }) };
}

test("each grader gives a score and a reason, and the total is weighted", async () => {
  const { criteria, total } = await grade([
    { contains: "PARIS", ignoreCase: true, weight: 3 },
    { contains: "PARIS" },
    { regex: "^Paris,", not: true },
    { regex: /france$/gi },
    { command: "grep -q Paris" },
    { command: "echo missing file; exit 1" },
    { code: ({ input }) => input === "Capital?" },
    { code: async () => ({ score: 0.5, reason: "Half" }) },
  ]);
  expect(criteria.map(({ score }) => score)).toEqual([1, 0, 0, 1, 1, 0, 1, 0.5]);
  expect(criteria[5]).toMatchObject({ grader: "command", reason: "Exit status 1: missing file", modelLabelled: false });
  expect(total).toBe(0.65);
});

test.each<[Omit<Criterion, "name">, string]>([
  [{ code: () => Promise.reject(new Error("boom")) }, "boom"],
  [{ code: () => 7 }, "from 0 to 1"],
  [{ code: () => Number.NaN }, "from 0 to 1"],
  [{ code: () => new Promise(() => {}), timeoutMs: 5 }, "within 5 ms"],
  [{ command: "no-such-program", not: true }, "127"],
  [{ command: "if then" }, "126"],
  [{ command: "sleep 60", timeoutMs: 50 }, "within 50 ms"],
  [{ regex: "^(a+)+$" }, "timed out"],
  [{ judge: "Is it right?" }, "No judge"],
])("a grader that fails is an error, not a zero: %o", async (grader, reason) => {
  const { criteria, total } = await grade([grader, { contains: "a" }], {}, `${"a".repeat(60)}!`);
  expect(criteria).toMatchObject([{ score: null, reason: expect.stringContaining(reason) }, { score: 1 }]);
  expect(total).toBeNull();
});

test("a judge's score is model-labelled, and all of its calls are counted", async () => {
  const usage = { inputTokens: 10, outputTokens: 1 };
  const { judge, model } = await startJudge(() => ({ text: '{"reason":"Right city","score":0.75}', usage }));
  const scorecard = await grade([{ judge: "Is it right?" }], { judge });
  expect(scorecard.criteria).toMatchObject([
    { score: 0.75, reason: "Right city", grader: "judge", modelLabelled: true },
  ]);
  expect(scorecard.judge).toMatchObject({ model: "openai/mock", cost: 12 * model.requests.length });
  for (const text of ["Helps", "Capital?", "Paris, in France", "Is it right?"]) {
    expect(model.requests.at(-1)?.rawBody).toContain(text);
  }
});

const VERDICT = { text: '{"reason":"Fine","score":1}', usage: { inputTokens: 90, outputTokens: 10 } };
const TWO_QUESTIONS = [{ judge: "Is it right?" }, { judge: "Is it short?" }];

/** One grading for each output, all begun in the same tick. */
async function gradeAtOnce(judge: Judge, outputs: string[]) {
  await using sandbox = await createSandbox({ workspace: tempDir() });
  const store = await openStore();
  const machine = machineWith({ rubric: TWO_QUESTIONS.map((grader, n) => ({ name: `c${n}`, ...grader })) });
  const runs = await Promise.all(outputs.map((output) => record(store, "Capital?", output)));
  return await Promise.all(runs.map((run) => gradeRun(run, { machine, sandbox, judge })));
}

test("gradings at once each report their own spend", async () => {
  const { judge } = await startJudge(() => VERDICT);
  const scorecards = await gradeAtOnce(judge, ["a", "b", "c", "d"]);
  expect(scorecards.map(({ judge }) => [judge?.usage.totalTokens, judge?.cost])).toEqual(Array(4).fill([200, 220]));
  expect(judge.takeSpend().usage.totalTokens).toBe(0);
});

test("a grading that fails reports its rejected answers, and no other does", async () => {
  const { judge } = await startJudge(({ rawBody }) => {
    if (rawBody.includes("Garbled")) return { ...VERDICT, text: "I like it" };
    return rawBody.includes("Tooled") ? { ...VERDICT, toolCalls: [{ name: "search" }] } : VERDICT;
  });
  const scorecards = await gradeAtOnce(judge, ["Garbled", "Plain", "Tooled"]);
  expect(scorecards.map(({ total, judge }) => [total, judge?.usage.totalTokens])).toEqual([
    [null, 600],
    [1, 200],
    [null, 200],
  ]);
});

test.each([
  [89, 360],
  [90, 180],
])("with a tier above %i tokens, two calls of 90 cost %i", async (inputTokensAbove, cost) => {
  const price = { input: 1e6, output: 0, tiers: [{ inputTokensAbove, input: 2e6, output: 0 }] };
  const { judge } = await startJudge(() => VERDICT, price);
  expect((await grade(TWO_QUESTIONS, { judge })).judge?.cost).toBe(cost);
});

test("what an aborted grading spent is left for takeSpend, and not put on the next", async () => {
  const { judge } = await startJudge(() => VERDICT);
  const controller = new AbortController();
  const aborting: Judge = { ...judge, score: (request) => judge.score(request).finally(() => controller.abort()) };
  await expect(grade([{ judge: "Right?" }], { judge: aborting, signal: controller.signal })).rejects.toThrow("abort");
  expect((await grade(TWO_QUESTIONS, { judge })).judge?.usage.totalTokens).toBe(200);
  expect([judge.takeSpend().cost, judge.takeSpend().cost]).toEqual([110, 0]);
});

test.each<[string, (judge: Judge) => Partial<Judge>]>([
  ["score", (judge) => ({ score: (request) => judge.score({ ...request, gradingId: undefined }) })],
  ["takeSpend", (judge) => ({ takeSpend: () => judge.takeSpend() })],
])("a judge whose %s knows no gradingId still reports its spend", async (_, wrap) => {
  const { judge } = await startJudge(() => VERDICT);
  const scorecard = await grade(TWO_QUESTIONS, { judge: { ...judge, ...wrap(judge) } });
  expect(scorecard.judge?.usage.totalTokens).toBe(200);
});

test.each([["I like it"], ['{"reason":"Great","score":9}'], [{ error: { status: 400 } }]])(
  "a judge that answers %j is an error",
  async (step) => {
    const { judge } = await startJudge(() => step);
    expect(await grade([{ judge: "Is it right?" }], { judge })).toMatchObject({
      total: null,
      criteria: [{ score: null }],
    });
  },
);

test("an abort gives no scorecard, and neither does an empty rubric", async () => {
  const controller = new AbortController();
  const code = () => (controller.abort(new Error("enough")), new Promise<never>(() => {}));
  await expect(grade([{ code }], { signal: controller.signal })).rejects.toThrow("enough");
  await expect(grade([])).rejects.toMatchObject({ code: "no_criteria" });
});
