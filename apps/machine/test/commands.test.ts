import { existsSync } from "node:fs";
import { join } from "node:path";
import { openState } from "@fairlead/harness";
import { inspectSession } from "@fairlead/live-session/host";
import { openRunStore } from "@fairlead/machine-core";
import { repoRoot } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { minimal, project } from "./support.ts";

const VERDICT = '{"reason":"Fine","score":1}';
const example = (name: string) => join(repoRoot, "examples/machines", name);
const lines = (text: string) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

test("eval fails below its threshold and compares versions; runs and export read what it stored", async () => {
  const files = { "helper.yaml": minimal(), "cases.csv": "name,input,expected\none,a,brief\ntwo,b\u001b[2J,kind\n" };
  const app = await project(files, ({ system }) => system);
  const evaluate = ["eval", "helper", "cases.csv", "--threshold", "0.9", "--concurrency", "1", ...app.url];
  const first = await app.cli(evaluate);
  expect(first).toMatchObject({ status: 1, stderr: expect.stringContaining("0.5 is below the threshold 0.9") });
  expect(first.stdout).toMatch(/two +0\.00 +- +[\d.]+ s +helper-\w+ +expected: The output lacks "kind"/);

  app.write("helper.yaml", minimal().replace("Be brief.", "Be brief and kind."));
  const second = await app.cli(evaluate);
  expect(second).toMatchObject({ status: 0, stdout: expect.stringMatching(/two +1\.00 +0\.00[^]*0\.50 → 1\.00/) });

  const runs = await app.runs();
  await using store = await openRunStore({ path: join(app.cwd, ".machine") });
  await store.addFeedback(runs[0]!.id, { kind: "bad" });
  const [listed, filtered, shown, exported] = await Promise.all([
    app.cli(["runs", "-n", "3"]),
    app.cli(["runs", "--json", "--version", runs[0]!.version.slice(0, 7), "--max-score", "0.5"]),
    app.cli(["runs", "show", runs[1]!.id]),
    app.cli(["export", "--min-score", "1"]),
  ]);
  expect(listed.stdout.match(/helper-\w+/g)).toEqual(
    runs
      .slice(1)
      .map(({ id }) => id)
      .reverse(),
  );
  expect(lines(filtered.stdout)).toEqual([runs[1]]);
  expect(shown.stdout).toMatch(/\[assistant]\nBe brief\.[^]*Score 0\.00/);
  expect(listed.stdout + shown.stdout).not.toContain("\u001b");
  expect(lines(exported.stdout).map(({ messages }) => messages[2].content)).toEqual(
    Array(2).fill("Be brief and kind."),
  );
  expect(exported.stderr).toContain("bad or corrected: 1");
});

test("eval repeats trials, and shows their range, cost and time", async () => {
  const machine = `${minimal()}\nmodelOptions: {price: {input: 0, output: 1000000}}\n`;
  const answers = ["a", "b"];
  const app = await project({ "helper.yaml": machine, "c.yaml": "- {input: x, expected: b}" }, () => answers.shift()!);
  const { stdout } = await app.cli(["eval", "helper", "c.yaml", "--trials", "2", ...app.url]);
  expect(stdout).toMatch(/1 +0\.50 +0\.00-1\.00 +\$2\.0000 +[\d.]+ s +helper-[^]*s for 2 runs, and cost \$2\.0000/);
});

test("a provider's error fails eval at any threshold", async () => {
  const app = await project({ "helper.yaml": minimal(), "c.yaml": "- {input: a, expected: b}" }, [
    { error: { status: 400 } },
  ]);
  const { status, stdout, stderr } = await app.cli(["eval", "helper", "c.yaml", "--json", ...app.url]);
  expect([status, JSON.parse(stdout).score]).toEqual([1, null]);
  expect(stderr).toContain("1 of 1 cases could not be scored");
});

test.each([[[]], [["--ts"]]])("what init %j writes passes its own cases, and is not overwritten", async (flags) => {
  const app = await project({}, ({ tools, turn, history }) => {
    if (tools.length === 0) return VERDICT;
    return turn === 0 ? { toolCalls: [{ name: "read", arguments: { path: "server.conf" } }] } : history.at(-1)!.text;
  });
  await app.cli(["init", ...flags]);
  const [again, result] = await Promise.all([
    app.cli(["init"]),
    app.cli(["eval", "assistant", "machines/assistant.cases.yaml", "--threshold", "1", ...app.url]),
  ]);
  expect(again).toMatchObject({ status: 2, stderr: expect.stringContaining("already exists") });
  expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining("* model-labelled") });
});

test("the fixer example scores by the real tests", async () => {
  const edit = { name: "edit", arguments: { path: "last.mjs", oldText: "length]", newText: "length - 1]" } };
  const app = await project({}, ({ tools, turn }) =>
    tools.length === 0 ? VERDICT : turn === 0 ? { toolCalls: [edit] } : "Fixed",
  );
  const { stdout } = await app.cli(["eval", example("fixer.yaml"), example("fixer.cases.yaml"), "--json", ...app.url]);
  expect(JSON.parse(stdout).results).toMatchObject([{ score: 1 }, { score: 0.25 }]);
});

test("the dates example's tool gives the expected dates", async () => {
  const app = await project({}, ({ turn, history }) => {
    const [, days, way, date] = /(\d+) days (\w+) ([\d-]+)/.exec(history[0]!.text)!;
    const call = { name: "add_days", arguments: { date, days: way === "after" ? Number(days) : -Number(days) } };
    return turn === 0 ? { toolCalls: [call] } : history.at(-1)!.text;
  });
  const result = await app.cli([
    "eval",
    example("dates.ts"),
    example("dates.cases.csv"),
    "--threshold",
    "1",
    ...app.url,
  ]);
  expect(result.status).toBe(0);
});

test("misuse is one line and status 2, and leaves no folder", async () => {
  const app = await project({ "bad.yaml": "name: x", "helper.yaml": minimal() }, []);
  const attempts = {
    'no machine "nope"': ["nope"],
    "intent: is missing": ["bad"],
    "nothing to grade by": ["helper", "--evaluate", ...app.url],
    "anthropic, tinker": ["helper", "--model", "gpt", ...app.url],
    "from 0 to 1": ["export", "--min-score", "80"],
    "No run is stored": ["runs", "show", "x"],
  };
  for (const [message, args] of Object.entries(attempts)) {
    expect(await app.cli(args)).toEqual({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(`^fairlead: .*${message}.*\n$`),
    });
  }
  expect(existsSync(join(app.cwd, ".machine"))).toBe(false);
});

test("without pi's terminal UI, it says what to install", async () => {
  const hook = `import { registerHooks } from "node:module";
    registerHooks({ resolve: (name, context, next) => next(name.replace("pi-coding-agent", "absent"), context) });`;
  const app = await project({ "helper.yaml": minimal(), "hook.mjs": hook }, []);
  const result = await app.cli(["helper", "-p", "Hi", ...app.url], { NODE_OPTIONS: "--import ./hook.mjs" });
  expect(result).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("npm install @earendil-works/pi-coding-agent@1.10.0"),
  });
});

test("a machine's listener hears the run, and a timer that it leaves does not hold the command", async () => {
  const machine = `setInterval(() => {}, 1000);
    export default { name: "m", intent: "Helps", instructions: "Hi", model: "openai/mock", onEvent: ({ type }) => console.error(type) };`;
  const app = await project({ "m.mjs": machine, "c.yaml": "- {input: a, expected: b}" }, ["b"]);
  const result = await app.cli(["eval", "m.mjs", "c.yaml", ...app.url]);
  expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining("run_started\nrun_ended\n") });
});

test("eval keeps each case to its budget, and journals it under the run's id", async () => {
  const files = { "helper.yaml": minimal(), "c.yaml": "- {input: a, expected: b}" };
  const app = await project(files, () => ({ toolCalls: [{ name: "again" }], usage: { inputTokens: 1000 } }));
  const evaluate = (...flags: string[]) => app.cli(["eval", "helper", "c.yaml", "--json", ...app.url, ...flags]);
  expect(await evaluate("--max-cost", "1")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("modelOptions"),
  });

  await evaluate("--max-turns", "1", "--no-journal");
  expect(existsSync(join(app.cwd, ".machine/sessions.db"))).toBe(false);

  const [result] = JSON.parse((await evaluate("--max-total-tokens", "1500")).stdout).results;
  expect(result).toMatchObject({ score: 0, note: expect.stringContaining("token budget") });
  await using state = await openState(join(app.cwd, ".machine"));
  expect(await inspectSession(state.store, result.runId)).toMatchObject({ lastResult: { reason: "budget", turns: 2 } });
});
