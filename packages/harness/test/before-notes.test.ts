// Sessions that were stored before there were notes: with a checked task, a check that was cut off, and jobs.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { forkSession, listSessions } from "@fairlead/live-session/host";
import { tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { openHarness, openHistory, openState, readCheckedResult, removeSession, waitAndCheck } from "../src/index.ts";
import { call, setUp } from "./support/set-up.ts";

async function openOldState() {
  const state = await openState(tempDir());
  for (const line of readFileSync(new URL("fixtures/before-notes.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n")) {
    const { name, records, cursor } = JSON.parse(line);
    await using log = await state.store.openLog(name);
    await log.appendAll(records, { cursor });
  }
  return state;
}

test("a verdict is listed and read, also behind an old undo, and an undo takes the retry with its task", async () => {
  await using state = await openOldState();
  const { store } = state;
  const statuses = async () =>
    Object.fromEntries(
      (await listSessions(store)).map(({ name, notes }) => [name, notes?.["fairlead.check.status"]?.[""]]),
    );
  expect(await statuses()).toEqual({ failed: "failed", unfinished: "unfinished" });
  const verdict = { reason: "error", answer: "Done again", turns: 2, check: { passed: false } };
  expect(await readCheckedResult(store, "failed")).toMatchObject(verdict);

  await using history = await openHistory({ state, name: "failed", workspace: tempDir() });
  expect((await history.undo({ keepsFiles: true })).to).toBe(1);
  expect([await readCheckedResult(store, "failed"), await statuses()]).toEqual([
    undefined,
    { unfinished: "unfinished" },
  ]);
  await history.redo();
  expect(await readCheckedResult(store, "failed")).toMatchObject(verdict);
  await forkSession(store, "failed", "fork");
  await removeSession(state, "failed");
  expect(await readCheckedResult(store, "fork")).toMatchObject(verdict);
  expect(await store.stat("check/failed")).toBeUndefined();
});

test("a check that was cut off goes on with the retries that it has left", async () => {
  const { base, requests } = await setUp(() => "Done");
  await using state = await openOldState();
  await using harness = await openHarness({ ...base, state, name: "unfinished", isolation: "off" });
  expect(await waitAndCheck({ ...harness, command: "false", maxRetries: 2 })).toMatchObject({
    reason: "error",
    turns: 3,
  });
  expect(requests).toHaveLength(1);
});

test("lost jobs are named, their ids are not given again, and a file that was seen is still guarded", async () => {
  const { base, requests } = await setUp([
    call("bash", { command: "sleep 300", background: true }),
    call("write", { path: "a.txt", content: "two" }),
    "Done",
  ]);
  writeFileSync(join(base.workspace, "a.txt"), "the user's");
  await using state = await openOldState();
  await using harness = await openHarness({ ...base, state, name: "jobs", isolation: "off" });
  expect(await harness.session.wait()).toMatchObject({ answer: "Done" });
  const { system, history } = requests.at(-1)!;
  expect(system).toContain('jobs are gone: job 2 ("echo up; sleep 300"), job 3 ("sleep 301").');
  expect(history.map(({ text }) => text).join()).toMatch(/Job 4 is running.*has changed since you last saw it/s);
});
