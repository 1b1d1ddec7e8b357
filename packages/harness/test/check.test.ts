import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listSessions, readSession } from "@fairlead/live-session/host";
import { tempDir, until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import {
  type CheckOptions,
  checkEachRun,
  openHarness,
  openHistory,
  openState,
  readCheckedResult,
  waitAndCheck,
} from "../src/index.ts";
import { call, setUp } from "./support/set-up.ts";

const command = "echo looking; test -e fixed";

test("a failure goes back to the model, and the result covers every run", async () => {
  const { base, requests } = await setUp(["Done", call("bash", { command: "touch fixed" }), "Now done"]);
  await using state = await openState(tempDir());
  await using harness = await openHarness({ ...base, state, name: "a" });
  await harness.session.send("Go");
  const result = await waitAndCheck({ ...harness, command });
  expect(result).toMatchObject({ reason: "completed", answer: "Now done", turns: 3, check: { passed: true } });
  expect(requests[1]!.history.at(-1)!.text).toMatch(/test -e fixed.*looking.*Exit code 1/s);
  expect(await readCheckedResult(state.store, "a")).toEqual(result);
});

test("retries are counted across hosts, and anew for the user's next message", async () => {
  const { base, requests } = await setUp(() => "Done");
  await using state = await openState(tempDir());
  const { store } = state;
  const status = async () => (await listSessions(store))[0]!.notes?.["fairlead.check.status"]?.[""];
  async function host(message: string | undefined, options: Partial<CheckOptions> = {}) {
    await using harness = await openHarness({ ...base, state, name: "a", isolation: "off" });
    if (message) await harness.session.send(message);
    return await waitAndCheck({ ...harness, command, maxRetries: 2, ...options });
  }

  const leave = new AbortController();
  const onEvent = () => requests.length === 2 && leave.abort();
  await expect(host("Go", { signal: leave.signal, onEvent })).rejects.toThrow("aborted");
  expect([await readCheckedResult(store, "a"), await status()]).toEqual([undefined, "unfinished"]);

  expect(await host(undefined)).toMatchObject({ reason: "error", turns: 3, check: { passed: false } });
  expect([requests.length, await status()]).toEqual([3, "failed"]);

  const slow = await host("Again", { command: "sleep 60", timeoutMs: 20, maxRetries: 1 });
  expect(slow).toMatchObject({ reason: "error", turns: 2, check: { output: expect.stringContaining("Timed out") } });
});

test("a run that did not complete is not checked, and an earlier verdict does not stand for it", async () => {
  const { base } = await setUp(["Done", call("bash", { command: "true" })]);
  await using state = await openState(tempDir());
  await using harness = await openHarness({ ...base, state, name: "a", isolation: "off", maxTurns: 1 });
  const options = { ...harness, command: "true" };
  await harness.session.send("Go");
  expect((await waitAndCheck(options))?.check?.passed).toBe(true);
  await harness.session.send("More");
  const result = await waitAndCheck(options);
  expect([result?.reason, result?.check]).toEqual(["turn_limit", undefined]);
  expect(await readCheckedResult(state.store, "a")).toBeUndefined();
  await expect(waitAndCheck({ ...options, command: " " })).rejects.toThrow("command must not be empty");
});

test("a task and its retries are one run for the files and for undo, which takes the verdict back too", async () => {
  const bash = (command: string) => call("bash", { command });
  const retry = [bash("touch fixed; rm scratch; echo more > first"), "Now done"];
  const { base } = await setUp([bash("touch first scratch"), "Done", ...retry, ...retry]);
  await using state = await openState(tempDir());
  const options = { ...base, state, name: "a", isolation: "off" as const, snapshots: true };
  async function host(message?: string) {
    await using harness = await openHarness(options);
    if (message) await harness.session.send(message);
    return await waitAndCheck({ ...harness, command });
  }
  const changes = ["first", "fixed"].map((path) => ({ path, kind: "added" }));
  expect((await host("Go"))?.files).toMatchObject({ changes, count: 2 });
  const events = await Array.fromAsync(readSession(state.store, "a"));

  await using history = await openHistory(options);
  await history.undo();
  expect([readdirSync(base.workspace), await readCheckedResult(state.store, "a")]).toEqual([[], undefined]);

  await history.rewind({ to: events.find(({ type }) => type === "result")!.seq });
  expect(await readCheckedResult(state.store, "a")).toBeUndefined();
  expect(await host()).toMatchObject({ turns: 4, files: { changes }, check: { passed: true } });
});

test("a new message stops the command, and its run is checked in turn", async () => {
  const { base } = await setUp(["First", "Second"]);
  await using harness = await openHarness({ ...base, isolation: "off" });
  const outcomes: unknown[] = [];
  const checks = checkEachRun({
    ...harness,
    command: "test -e begun || { touch begun; sleep 600; }; test -e fixed",
    onOutcome: (outcome) => outcomes.push(outcome),
  });
  await harness.session.send("Go");
  await until(() => existsSync(join(base.workspace, "begun")));
  expect(checks.isBusy).toBe(true);
  writeFileSync(join(base.workspace, "fixed"), "");
  await harness.session.send("And this");
  await until(() => outcomes[0]);
  expect([outcomes, checks.isBusy]).toMatchObject([
    [{ result: { answer: "Second", turns: 1, check: { passed: true } } }],
    false,
  ]);
});

test("of two checks at once, only one sends its failure back", async () => {
  const { base, requests } = await setUp(() => "Done");
  await using harness = await openHarness({ ...base, isolation: "off" });
  await harness.session.send("Go");
  const results = await Promise.all([1, 2].map(() => waitAndCheck({ ...harness, command, maxRetries: 1 })));
  expect([results, requests.length]).toMatchObject([[{ turns: 2 }, { turns: 2 }], 2]);
});
