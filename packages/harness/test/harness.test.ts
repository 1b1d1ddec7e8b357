import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspectSession } from "@fairlead/live-session/host";
import { tempDir } from "@fairlead/testkit";
import { expect, test, vi } from "vitest";
import {
  type EquipContext,
  type HarnessOptions,
  harnessSettingsSchema,
  openHarness,
  openState,
  waitAndCheck,
} from "../src/index.ts";
import { ask, call, setUp } from "./support/set-up.ts";

const greet = { name: "greet", description: "", inputSchema: { type: "object" }, execute: () => "hello" };

test("settings from JSON give a session that works in its workspace, and goes on by name", async () => {
  const { base, requests } = await setUp([call("bash", { command: "echo made > file" }), "Done", "Again"]);
  const json = JSON.stringify({
    model: base.model,
    workspace: base.workspace,
    state: tempDir(),
    name: "a",
    system: "Hi",
  });
  const options = { ...base, ...harnessSettingsSchema.parse(JSON.parse(json)), tools: [greet] };
  expect(await ask(options)).toMatchObject({ reason: "completed", answer: "Done" });
  expect(readFileSync(join(base.workspace, "file"), "utf8")).toBe("made\n");
  expect(requests[0]).toMatchObject({ system: "Hi", tools: ["bash", "read", "write", "edit", "greet", "submit"] });

  await ask(options, "More");
  expect(requests[2]!.history.map(({ text }) => text)).toEqual(expect.arrayContaining(["Go", "Done", "More"]));
});

test("the schema refuses a key that it does not know", () => {
  const { error } = harnessSettingsSchema.safeParse({ model: "openai/m", workspace: ".", netwrok: true });
  expect(error?.message).toContain("netwrok");
});

test("a state inside the workspace, and what else is hidden, is out of the tools' reach", async () => {
  const paths = ["state/sessions.db", "private", "public"];
  const reads = { toolCalls: paths.map((path) => ({ name: "read", arguments: { path } })) };
  const { base, requests } = await setUp([reads, "Done"]);
  for (const name of ["private", "public"]) writeFileSync(join(base.workspace, name), `${name} text`);
  await ask({ ...base, state: join(base.workspace, "state"), hidden: ["private"] });
  const results = requests[1]!.history.slice(-3).map(({ text }) => text);
  expect(results).toEqual([/hidden/, /hidden/, /public text/].map((pattern) => expect.stringMatching(pattern)));
});

test("limits, approval and the session's other options reach the session", async () => {
  const { base, requests } = await setUp(() => call("greet", {}));
  const options = { ...base, equip: () => [greet], submit: false, approve: () => "not now", maxTurns: 2 };
  expect(await ask(options)).toMatchObject({ reason: "turn_limit", turns: 2 });
  expect(requests[1]!.tools).toEqual(["greet"]);
  expect(requests[1]!.history.at(-1)!.text).toContain("not now");
  await expect(openHarness({ ...base, maxTurn: 2 } as HarnessOptions)).rejects.toThrow("maxTurn is not an option");
});

test("closing ends the session, then what it owns, then the sandbox, and leaves a shared state open", async () => {
  const { base } = await setUp();
  await using state = await openState(tempDir());
  const seen: unknown[] = [];
  const equip = ({ own, sandbox, isResumed }: EquipContext) => {
    const dispose = async () => void seen.push([isResumed, harness.session.status, existsSync(sandbox.tempDir)]);
    own({ [Symbol.asyncDispose]: dispose });
    return [];
  };
  let harness = await openHarness({ ...base, state, name: "a", equip });
  await Promise.race([harness.close(), harness.close()]);
  expect(existsSync(harness.sandbox.tempDir)).toBe(false);
  harness = await openHarness({ ...base, state, name: "a", equip });
  await harness.close();
  expect(seen).toEqual([false, true].map((isResumed) => [isResumed, "closed", true]));
  expect(await inspectSession(state.store, "a")).toMatchObject({ model: "mock" });
});

test.each(["fails", "is aborted"])("an opening that %s late closes what it had opened", async (how) => {
  const { base } = await setUp();
  const stop = new AbortController();
  let scratch = "";
  let isClosed = false;
  const equip = ({ own, sandbox }: EquipContext) => {
    scratch = sandbox.tempDir;
    own({ [Symbol.asyncDispose]: async () => void (isClosed = true) });
    if (how === "is aborted") stop.abort(new Error("enough"));
    return [greet, greet];
  };
  const opening = openHarness({ ...base, state: tempDir(), equip, signal: stop.signal });
  await expect(opening).rejects.toThrow(how === "fails" ? "Two tools" : "enough");
  expect([isClosed, scratch !== "", existsSync(scratch)]).toEqual([true, true, false]);
});

test("a session that goes on adds to its recording, which then replays with no key", async () => {
  const { base, requests } = await setUp(["One", "Two"]);
  const record = join(tempDir(), "calls.jsonl");
  const options = { ...base, state: tempDir(), name: "a", record };
  await ask(options, "1");
  await ask(options, "2");
  await using harness = await openHarness({
    model: base.model,
    workspace: base.workspace,
    runner: base.runner,
    replay: record,
    replayMatch: "order",
  });
  const answers = [(await harness.session.prompt("1")).answer, (await harness.session.prompt("2")).answer];
  expect([answers, requests.length]).toEqual([["One", "Two"], 2]);
});

test.each<[object, RegExp]>([
  [{ workspace: undefined }, /^workspace must be the path of a folder$/],
  [{ network: "yes", readable: [1] }, /^network: .*; readable\.0: /],
  [{ contextWindow: 10 }, /^contextWindow must be 1024 or more$/],
  [{ contextWindow: 10, labels: { contextWindow: "--window" } }, /^--window must be 1024 or more$/],
  [{ maxCost: 1 }, /^maxCost needs the price of "mock".*give price$/],
  [{ passEnv: ["OPENAI_API_KEY"] }, /^passEnv OPENAI_API_KEY would give the provider's key/],
  [{ state: "postgres:/me:dummy-password@host/db" }, /^state takes a folder, or a URL of the form \S+$/],
  [{ state: Promise.resolve() }, /^state: /],
  [{ state: "folder", store: {} }, /either state or store/],
  [{ runner: undefined }, /^runner must be a Runner, or a command/],
  [{ record: "a", replay: "b" }, /^record and replay cannot/],
])("%j is refused", async (fault, message) => {
  const { base } = await setUp();
  await expect(openHarness({ ...base, ...fault })).rejects.toMatchObject({
    name: "HarnessError",
    code: "invalid_option",
    message: expect.stringMatching(message),
  });
});

test("a resume reads the journal once", async () => {
  const { base } = await setUp(() => "Done");
  await using state = await openState(tempDir());
  const options = { ...base, state, name: "a", isolation: "off" as const };
  {
    await using harness = await openHarness(options);
    await harness.session.prompt("Go");
  }
  const read = vi.spyOn(state.store, "read");
  await using harness = await openHarness(options);
  expect(await waitAndCheck({ ...harness, command: "true" })).toMatchObject({ check: { passed: true } });
  expect(read.mock.calls.filter(([, given]) => given?.limit === undefined)).toHaveLength(1);
});
