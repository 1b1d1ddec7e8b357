import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openHarness, openState, readSettings } from "@fairlead/harness";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { readSession } from "@fairlead/live-session/host";
import { expect, test } from "vitest";
import { readTaskSettings } from "../src/fleet/task-settings.ts";
import { parseSaved } from "../src/session/saved.ts";
import { bash, KEY, newUser, submit } from "./support/user.ts";

const runner = liveRunnerCommand();

async function setUp(...script: object[]) {
  const user = await newUser(script);
  const state = join(user.root, "state");
  const settings = { model: "openai/scripted", baseUrl: user.model.baseUrl, workspace: user.project, state, name: "s" };
  return { user, settings, cli: (...args: string[]) => user.cli([...args, "--state", state], { cwd: user.tmp }).done };
}

test("the command goes on with a program's session, under the program's settings", async () => {
  const { user, settings, cli } = await setUp(submit("one"), bash("echo >> made"), submit("two"));
  {
    const own = { system: "Be brief.", ask: true, metadata: { app: "billing", label: "Mine" } };
    await using harness = await openHarness({ ...settings, ...own, apiKey: KEY, runner });
    await harness.session.prompt("first");
  }
  mkdirSync(join(user.home, ".config/fairlead"), { recursive: true });
  writeFileSync(join(user.home, ".config/fairlead/config.json"), '{ "network": true }');
  expect([(await cli("resume", "s", "second", "--ask-later")).status, user.file("made")]).toEqual([3, undefined]);
  expect([(await cli("approve", "s")).stdout, user.file("made")]).toEqual(["two\n", "\n"]);
  expect(new Set(user.model.requests.map(({ system }) => system)).size).toBe(1);
  await using state = await openState(settings.state);
  const events = await Array.fromAsync(readSession(state.store, "s"));
  expect(events.findLast(({ type }) => type === "session_opened")).toMatchObject({
    metadata: { app: "billing", label: "Mine" },
  });
  expect((await readSettings(state, "s")).network).toBeUndefined();
  expect(JSON.stringify(events)).not.toContain("Be brief.");
});

test("but not with one whose tools or approvals are the program's code", async () => {
  const { settings, cli } = await setUp();
  await (await openHarness({ ...settings, apiKey: KEY, runner, approve: () => false })).close();
  expect(await cli("resume", "s", "go")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("its own approve"),
  });
});

test("a program goes on with the command's session, and gives a secret header again", async () => {
  const { user, settings, cli } = await setUp(bash("echo >> made"), submit("done"));
  const flags = [
    "--cwd",
    user.project,
    "--session",
    "s",
    "--ask-later",
    "--max-time",
    "90",
    "--header",
    "X-Token: dummy",
  ];
  expect((await cli("run", "task", ...user.modelFlags, ...flags)).status).toBe(3);
  await using state = await openState(settings.state);
  await expect(readSettings(state, "s")).rejects.toThrow("headers");
  const stored = await readSettings(state, "s", { headers: {} });
  expect(stored).toMatchObject({ workspace: user.project, maxRunMs: 90_000, ask: "later", snapshots: true });
  await using harness = await openHarness({ ...stored, state, apiKey: KEY, runner });
  expect(user.file("made")).toBeUndefined();
  await harness.session.answer(harness.session.waits[0]!.id, true);
  expect([(await harness.session.wait())?.answer, user.file("made")]).toEqual(["done", "\n"]);
  expect(user.model.requests[1]!.system).toBe(user.model.requests[0]!.system);
});

test("a program neither drops a session's guards nor erases the command's own settings", async () => {
  const { user, settings, cli } = await setUp(submit("one"), submit("two"));
  const mcp = join(user.project, "mcp.json");
  writeFileSync(mcp, '{ "mcpServers": {} }');
  const flags = [
    "--cwd",
    user.project,
    "--session",
    "s",
    "--check",
    "false",
    "--check-retries",
    "0",
    "--mcp-config",
    mcp,
  ];
  expect((await cli("run", "task", ...user.modelFlags, ...flags)).status).toBe(1);
  await using state = await openState(settings.state);
  {
    await using harness = await openHarness({ ...(await readSettings(state, "s")), state, apiKey: KEY, runner });
    expect(harness.sandbox.hidden).toContain(mcp);
  }
  expect((await cli("resume", "s", "more")).status).toBe(1);
  await (await openHarness({ ...settings, name: "own", apiKey: KEY, runner, approve: () => false })).close();
  await expect(readSettings(state, "own")).rejects.toThrow("its approve");
});

test("a fork's read-only paths are its own", async () => {
  const { user, settings, cli } = await setUp(submit("one"), bash("echo x > code"), submit("two"));
  writeFileSync(join(user.project, "code"), "mine");
  {
    const own = { snapshots: true, readOnly: [join(user.project, "code")] };
    await using harness = await openHarness({ ...settings, ...own, apiKey: KEY, runner });
    await harness.session.prompt("first");
  }
  await cli("fork", "s", "f", "--cwd", join(user.root, "fork"));
  await cli("resume", "f", "more");
  expect(user.lastSaid().join()).toContain("Read-only file system");
});

test("flags that an earlier release stored become settings", () => {
  const flags = {
    cwd: "/p",
    header: ["A: b"],
    system: "s",
    maxTime: 1.5,
    sandboxMemory: 2,
    allowHost: false,
    askLater: true,
    mcpConfig: false,
    runner: "ssh box",
  };
  const session = {
    workspace: "/p",
    headers: { a: "b" },
    system: "s",
    surroundings: false,
    maxRunMs: 1500,
    maxMemoryBytes: 2 ** 21,
    allowHosts: [],
    ask: "later",
    mcpConfig: false,
    runnerCommand: "ssh box",
  };
  expect(readTaskSettings({ ...flags, setup: "make" })).toEqual({ session, setup: "make" });
  const metadata = { app: "codeact", flags, settings: { with: ["six"], cellTimeout: 2 }, withheld: ["header"] };
  expect(parseSaved({ name: "s", metadata })).toMatchObject({
    app: "codeact",
    settings: { ...session, packages: ["six"], cellTimeoutMs: 2000 },
    withheld: ["headers"],
  });
});

test("the help starts with the dozen flags that matter most", async () => {
  const user = await newUser();
  const help = async (command: string) => (await user.cli([command, "--help"]).done).stdout;
  const [, first = ""] = /\n(\w+:\n {2}-[^]*?)\n\n/.exec(await help("run")) ?? [];
  expect(first).toMatch(/^Common:\n {2}--agent[^]*-m, --model[^]*--session/);
  expect(first.match(/^ {2}-/gm)!.length).toBeLessThan(16);
  expect((await help("approve")).match(/^ {2}-/gm)!.length).toBeLessThan(6);
});
