import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { type ScriptedModel, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { hasProgram, repoRoot, tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";

const example = (name: string) => join(import.meta.dirname, "..", name);
const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: input }] });
const said = (model: ScriptedModel) => model.requests.at(-1)!.history.map(({ text }) => text);

async function run(command: string, args: string[], model: ScriptedModel, cwd: string) {
  const env = {
    PATH: process.env.PATH,
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE ?? "",
    HOME: process.env.HOME,
    OPENAI_BASE_URL: model.baseUrl,
    OPENAI_API_KEY: "dummy",
  };
  return (await promisify(execFile)(command, args, { cwd, env })).stdout;
}

test("the harness works, keeps its rule, and remembers its session", async () => {
  const script = [
    call("bash", { command: "echo hi > made" }),
    call("bash", { command: "git push" }),
    call("notify", { message: "made" }),
    "done",
  ];
  await using model = await startScriptedModel({ script, api: "openai-responses", apiKey: "dummy" });
  const cwd = tempDir();
  expect(await run(process.execPath, [example("harness.ts"), "s", "go"], model, cwd)).toBe(
    'To the team: "made"\n"done"\n',
  );
  expect([readFileSync(join(cwd, "made"), "utf8"), said(model)[4]]).toEqual([
    "hi\n",
    expect.stringContaining("pushing is for people"),
  ]);
  expect(model.requests[0]!.body).toMatchObject({ model: "gpt-5.6-sol", max_output_tokens: 32_000 });
  expect(await run(process.execPath, [example("harness.ts"), "s"], model, cwd)).toBe('"done"\n');
});

test("the tools that wait go on in a new process after each answer", async () => {
  const script = [
    call("ask_user", { question: "Which invoice?" }),
    call("sleep_until", { time: "2020-01-01T00:00:00Z" }),
    call("await_payment", { invoice: "7" }),
    "done",
  ];
  await using model = await startScriptedModel({ script, api: "openai-responses", apiKey: "dummy" });
  const cwd = tempDir();
  const step = async (...args: string[]) =>
    JSON.parse(await run(process.execPath, [example("waits.ts"), "s", ...args], model, cwd));
  expect(await step("go")).toMatchObject([
    { id: "call_1.1", kind: "question", details: { question: "Which invoice?" } },
  ]);
  expect(await step("call_1.1", "7")).toMatchObject([{ id: "call_3.1", kind: "webhook" }]);
  expect(await step("call_3.1", "paid")).toBe("done");
  expect(said(model).filter(Boolean)).toEqual(["go", "7", expect.stringContaining("It is now"), "paid"]);
});

test.skipIf(!hasProgram("python3"))("the Python host drives the runner, with a frame over 64 KiB", async () => {
  const script = [call("word_count", { text: "wörd ".repeat(14_000) }), call("submit", { answer: "counted" })];
  await using model = await startScriptedModel({ script, apiKey: "dummy" });
  const args = [example("host.py"), "count", process.execPath, join(repoRoot, "apps/live-runner/dist/bin.cjs")];
  expect([await run("python3", args, model, tempDir()), said(model).at(-1)]).toEqual(['"counted"\n', "14000"]);
});
