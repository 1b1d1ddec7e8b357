import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { createPool } from "@fairlead/primed-pool";
import { openaiRuntime } from "@fairlead/primed-pool/openai";
import { createSandbox } from "@fairlead/sandbox";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { type Criterion, createJudge, type GradeOptions, gradeRun } from "../src/index.ts";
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

async function startJudge(script: Script) {
  const model = await startScriptedModel({ script });
  const pool = createPool({ runtime: openaiRuntime({ model: "mock", baseUrl: model.baseUrl, apiKey: "dummy" }) });
  onTestFinished(() => pool.close().then(model.close));
  return { model, judge: createJudge({ pool, model: "openai/mock", price: { input: 1e6, output: 2e6 } }) };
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
