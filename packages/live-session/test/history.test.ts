import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import type { ScriptedRequest } from "@fairlead/llm-sse-bridge/testing";
import { openSnapshots } from "@fairlead/snapshots";
import { tempDir, until } from "@fairlead/testkit";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  forkSession,
  inspectSession,
  readChanges,
  readSession,
  redoSession,
  rewindSession,
  subagentTool,
  undoSession,
} from "../src/host.ts";
import { call, setUp, tool } from "./support/harness.ts";

/** A message such as "a=1 b=2" has the model write those files, one a turn. A word without "=" calls that tool. */
function script({ history }: ScriptedRequest) {
  const start = history.findLastIndex(({ role }) => role === "user");
  const words = history[start]!.text.split("\n").at(-1)!.split(" ");
  const [path, text] = words[history.slice(start).filter(({ role }) => role === "tool").length]?.split("=") ?? [];
  if (path === "task") return call("task", { prompt: "child=1 ask" });
  return path ? (text ? call("write", { path, text }) : call(path)) : call("submit", { answer: "done" });
}

async function project(options = {}, limits = {}) {
  const root = tempDir();
  const workspace = join(root, "work");
  mkdirSync(workspace);
  const put = (path: string, text: string) => writeFileSync(join(workspace, path), text);
  const files = (folder = workspace) =>
    Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));
  put("notes", "mine");
  const snapshots = await openSnapshots({ workspace, path: join(root, "store"), ...limits });
  onTestFinished(() => snapshots.close());
  const { store = openMemoryStore() } = options;
  const tools = [
    tool("write", ({ path, text }) => put(String(path), String(text)), { writes: ({ path }) => [path] }),
    tool("scribble", () => (put("notes", "scribbled"), put("scrap", "1"))),
    tool(
      "hang",
      (_input, { signal }) => (put("half", "done"), new Promise((end) => signal.addEventListener("abort", end))),
      { writes: () => ["half"] },
    ),
    tool("ask", (_input, { waitFor }) => waitFor({ kind: "question" }), { idempotent: true, writes: () => [] }),
    tool("look", () => "seen", { readOnly: true }),
    subagentTool(),
  ];
  const rig = await setUp(script, { name: "s", store, snapshots, tools, ...options });
  const say = async (text: string, name = "s") => {
    await using session = await rig.open({ name });
    return await session.prompt(text);
  };
  const events = (name = "s") => Array.fromAsync(readSession(store, name));
  const changed = async (name = "s") =>
    (await snapshots.diff((await readChanges(store, name)).steps)).map(({ path }) => path);
  const told = () =>
    rig
      .last()
      .filter((line) => line.startsWith("user"))
      .map((line) => line.slice(6));
  return { ...rig, root, store, snapshots, put, files, say, stored: events, changed, told };
}

test("each call and each run says what it changed, and a run's result is its last event", async () => {
  const { say, stored } = await project();
  const { files } = await say("a=1 look notes=2 a=1");
  const [a, notes] = [
    { path: "a", kind: "added" },
    { path: "notes", kind: "changed" },
  ];
  expect(files).toEqual({ changes: [a, notes], count: 2, isCovered: true, leftOut: [] });
  const events = await stored();
  expect(events.flatMap((event) => (event.type === "tool_result" ? [event.files?.changes] : []))).toEqual([
    [a],
    undefined,
    [notes],
    undefined,
    undefined,
  ]);
  expect(events.at(-1)).toMatchObject({ type: "result", files });
});

test("undo takes back one run at a time, keeps the user's edits and the cost, and can itself be taken back", async () => {
  const { say, store, snapshots, put, files, told, changed, stored } = await project();
  await say("a=1");
  put("mine", "between");
  await say("a=2 b=1");
  put("notes", "later");
  const [{ usage }, history] = [(await inspectSession(store, "s"))!, await stored()];
  expect(await changed()).toEqual(["a", "b"]);

  const { before, changes } = await undoSession(store, "s", { snapshots });
  expect(changes).toEqual([
    { path: "a", kind: "changed" },
    { path: "b", kind: "removed" },
  ]);
  expect([files(), await changed()]).toEqual([{ a: "1", mine: "between", notes: "later" }, ["a"]]);
  await undoSession(store, "s", { snapshots });
  expect(files()).toEqual({ mine: "between", notes: "later" });
  await expect(undoSession(store, "s", { snapshots })).rejects.toThrow("no run to undo");
  expect(await inspectSession(store, "s")).toMatchObject({ usage, lastResult: undefined });
  expect((await stored()).slice(0, history.length)).toEqual(history);
  await say("c=1");
  expect(told()).toEqual(["c=1"]);

  await rewindSession(store, "s", { to: before, snapshots });
  expect(files()).toEqual({ a: "2", b: "1", mine: "between", notes: "later" });
  await say("look");
  expect(told()).toEqual(["a=1", "a=2 b=1", "look"]);
});

test("a file that both have changed stops an undo, unless it is forced, and then a fork still has it", async () => {
  const { say, store, snapshots, put, files, root, stored } = await project();
  await say("a=1 b=1");
  put("a", "edited");
  const history = await stored();
  await expect(undoSession(store, "s", { snapshots })).rejects.toMatchObject({ code: "conflict", paths: ["a"] });
  expect([files(), await stored()]).toEqual([{ a: "edited", b: "1", notes: "mine" }, history]);
  const { before } = await undoSession(store, "s", { snapshots, force: true });
  expect(files()).toEqual({ notes: "mine" });
  const into = join(root, "fork");
  await forkSession(store, "s", "f", {
    at: before,
    prepare: async ({ snapshot }) => {
      await snapshots.restore(snapshot!, { into });
    },
  });
  expect(files(into)).toMatchObject({ a: "edited" });
});

test("an undo that is stopped after it has begun leaves the files and the conversation as they were", async () => {
  const { say, store, snapshots, files, told, changed } = await project();
  await say("notes=1");
  const stop = new AbortController();
  const carryOut = (step, options) => (stop.abort(), snapshots.carryOut(step, options));
  await expect(undoSession(store, "s", { snapshots: { ...snapshots, carryOut }, signal: stop.signal })).rejects.toThrow(
    "aborted",
  );
  expect([files(), await changed()]).toEqual([{ notes: "1" }, ["notes"]]);
  await say("look");
  expect(told()).toEqual(["notes=1", "look"]);
});

test.each([
  ["planned", "undo"],
  ["recorded", "undo"],
  ["recorded", "host"],
  ["carried out", "undo"],
  ["carried out", "host"],
])("an undo that is killed once it is %s is made whole, and only once, by the next %s", async (when, next) => {
  const path = join(tempDir(), "sessions.db");
  const store = await openSqliteStore({ path });
  onTestFinished(() => store.close());
  const { say, snapshots, root, files, told, changed, stored } = await project({ store });
  await say("a=1");
  await say("a=2 b=1");
  const end = (await stored()).at(-1)!.seq;
  const fixture = join(import.meta.dirname, "fixtures/killed-undo.ts");
  expect(spawnSync(process.execPath, [fixture, path, root, when]).signal).toBe("SIGKILL");

  if (next === "undo") await undoSession(store, "s", { snapshots });
  await say("look");
  expect([files(), await changed(), told()]).toEqual([{ a: "1", notes: "mine" }, ["a"], ["a=1", "look"]]);
  await rewindSession(store, "s", { to: end, snapshots });
  expect(files()).toEqual({ a: "2", b: "1", notes: "mine" });
});

test("redo takes back each undo in turn, with what a forced one overwrote, until the session goes on", async () => {
  const { say, store, snapshots, put, files, told } = await project();
  await say("a=1");
  await say("b=1");
  put("b", "edited");
  await undoSession(store, "s", { snapshots, force: true });
  await undoSession(store, "s", { snapshots });
  put("notes", "meanwhile");
  await redoSession(store, "s", { snapshots });
  expect(files()).toEqual({ a: "1", notes: "meanwhile" });
  await redoSession(store, "s", { snapshots });
  expect(files()).toEqual({ a: "1", b: "edited", notes: "meanwhile" });
  await expect(redoSession(store, "s", { snapshots })).rejects.toThrow("no undo to take back");
  await undoSession(store, "s", { snapshots, force: true });
  await say("look");
  expect(told()).toEqual(["a=1", "look"]);
  await expect(redoSession(store, "s", { snapshots })).rejects.toThrow("has gone on");
});

test("a preview names the changes and what is in the way, and a partial undo does the rest", async () => {
  const { say, store, snapshots, put, files, stored } = await project();
  await say("a=1 b=1");
  put("a", "edited");
  const [before, history] = [files(), await stored()];
  expect(await undoSession(store, "s", { snapshots, isPreview: true })).toMatchObject({
    changes: [{ path: "b", kind: "removed" }],
    obstacles: { conflicts: ["a"], uncertain: [], inUse: [] },
  });
  expect([files(), await stored()]).toEqual([before, history]);
  expect((await undoSession(store, "s", { snapshots, partial: true })).untouched).toEqual(["a"]);
  expect(files()).toEqual({ a: "edited", notes: "mine" });
});

test.each([
  [{ yes: true }, { notes: "mine" }],
  [{ partial: true }, { notes: "scribbled", scrap: "1" }],
])(
  "what changes during a tool that names no writes is uncertain: undo stops, and goes on with %j",
  async (how, left) => {
    const rig = await project({ onEvent: ({ type }) => type === "model_reply" && rig.put("between", "calls") });
    const { say, store, snapshots, files } = rig;
    expect((await say("a=1 scribble")).files.changes).toEqual([
      { path: "a", kind: "added" },
      { path: "notes", kind: "changed", isUncertain: true },
      { path: "scrap", kind: "added", isUncertain: true },
    ]);
    await expect(undoSession(store, "s", rig)).rejects.toMatchObject({ code: "uncertain", paths: ["notes", "scrap"] });
    expect(files().a).toBe("1");
    await undoSession(store, "s", { snapshots, ...how });
    expect(files()).toEqual({ between: "calls", ...left });
  },
);

test("what someone else writes during a tool that names its writes is theirs", async () => {
  const slow = tool("slow", () => (rig.put("a", "1"), rig.put("notes", "saved meanwhile")), { writes: () => ["a"] });
  const rig = await project({ tools: [slow] });
  expect((await rig.say("slow")).files.changes).toEqual([{ path: "a", kind: "added" }]);
  await undoSession(rig.store, "s", rig);
  expect(rig.files()).toEqual({ notes: "saved meanwhile" });
});

test("a revision that cannot be read costs no snapshot", async () => {
  const { say } = await project({ readRevision: () => Promise.reject(new Error("no git")) });
  expect((await say("a=1")).files).toMatchObject({ changes: [{ path: "a" }], isCovered: true });
});

test.each(["a=1 ask b=1", "a=1 task b=1"])(
  "what the user edits in the middle of %j is not the session's",
  async (task) => {
    const rig = await project({
      onEvent: ({ type }) => type === "model_reply" && rig.put("thinking", String(Math.random())),
    });
    await rig.session.send(task);
    const [wait] = await rig.session.paused();
    rig.put("notes", "while it waits");
    await expect(undoSession(rig.store, "s", rig)).rejects.toMatchObject({ code: "busy" });
    await rig.session.answer(wait!.id, "go on");
    await rig.session.wait();
    expect(await rig.changed()).toEqual(task.includes("task") ? ["a", "b", "child"] : ["a", "b"]);
    await undoSession(rig.store, "s", rig);
    expect(rig.files()).toEqual({ notes: "while it waits", thinking: expect.any(String) });
  },
);

test.each(["refused", "aborted"])("what the user edits while an inner call waits and is %s is theirs", async (end) => {
  const outer = tool("outer", async (_input, { callTool, signal }) => {
    await callTool(
      tool("inner", () => "done"),
      {},
    );
    if (!signal.aborted) rig.put("after", "the wait");
  });
  const rig = await project({ tools: [outer], approve: ({ name }) => name === "outer" || { wait: true } });
  await rig.session.send("outer");
  const [wait] = await rig.session.paused();
  rig.put("notes", "while it waits");
  await (end === "refused" ? rig.session.answer(wait!.id, false) : rig.session.abort());
  await rig.session.wait();
  expect(await rig.changed()).toEqual(end === "refused" ? ["after"] : []);
});

test("what the user edits after a host has left in mid-call is theirs, and a later crash is still seen", async () => {
  let runs = 0;
  const again = tool(
    "again",
    (_input, { signal }) =>
      new Promise((_end, fail) => {
        rig.put(`run-${++runs}`, "");
        signal.addEventListener("abort", fail);
      }),
    { idempotent: true },
  );
  const rig = await project({ tools: [again] });
  await rig.session.send("again");
  await until(() => runs === 1);
  await rig.session.close();
  rig.put("notes", "the next day");
  await rig.open();
  await until(() => runs === 2);
  await undoSession(rig.store, "s", { snapshots: rig.snapshots, stop: true, yes: true });
  expect(rig.files()).toEqual({ notes: "the next day" });
});

test("after a crash the model is told which files the lost call changed", async () => {
  const { session, open, files, last, changed, store, snapshots } = await project();
  await session.send("a=1 hang");
  await until(() => files().half);
  await (await open()).wait();
  expect(last().at(-1)).toMatch(/outcome unknown.*\nThese files have changed.*\n- added: "half"$/);
  expect(await changed()).toEqual(["a", "half"]);
  await undoSession(store, "s", { snapshots });
  expect(files()).toEqual({ notes: "mine" });
});

test("a running session is refused and left running, unless it is to be stopped", async () => {
  const { session, files, store, snapshots } = await project();
  await session.send("a=1 hang");
  await until(() => files().half);
  await expect(undoSession(store, "s", { snapshots })).rejects.toMatchObject({ code: "busy" });
  expect(session.status).toBe("running");
  await undoSession(store, "s", { snapshots, stop: true });
  expect(files()).toEqual({ notes: "mine" });
});

test("a fork at each event has that step's files and conversation, and call ids of its own", async () => {
  const { say, stored, store, snapshots, root, files, last } = await project();
  await say("a=1 a=2");
  await say("a=3");
  const events = await stored();
  let written = 0;
  for (const event of events) {
    if (event.type === "tool_result" && event.files) written++;
    const [name, into] = [`at-${event.seq}`, join(root, `at-${event.seq}`)];
    const prepare = async ({ snapshot }) => {
      await snapshots.restore(snapshot, { into });
    };
    await forkSession(store, "s", name, { at: event.seq, snapshots, prepare });
    expect(files(into).a, `${event.type} ${event.seq}`).toBe(written ? String(written) : undefined);
    expect(await inspectSession(store, name)).toMatchObject({ status: "idle", usage: { inputTokens: 0 } });
    expect(await say("look", name)).toMatchObject({ reason: "completed" });
    expect(
      last().filter((line) => line === "assistant: write"),
      `${event.type} ${event.seq}`,
    ).toHaveLength(written);
    expect((await stored(name)).findLast((later) => later.type === "tool_call")?.callId).toMatch(
      /^call_\d+_[0-9a-f]{6}$/,
    );
  }
  expect(await stored()).toEqual(events);
  await expect(forkSession(store, "s", "s")).rejects.toMatchObject({ code: "name_taken" });
  await expect(forkSession(store, "s", "f", { at: 999 })).rejects.toThrow("has no event 999");
});

test("in a folder that is too large for snapshots, named writes are undone, and a tool that names none is not run", async () => {
  const { say, store, snapshots, files } = await project({}, { maxFiles: 2 });
  expect(await say("a=1 b=1 notes=1")).toMatchObject({ reason: "completed", files: { isCovered: true, count: 3 } });
  expect(await say("scribble")).toMatchObject({ reason: "error", error: expect.stringContaining("maxFiles") });
  expect(files()).toEqual({ a: "1", b: "1", notes: "1" });
  await undoSession(store, "s", { snapshots });
  await undoSession(store, "s", { snapshots });
  expect(files()).toEqual({ notes: "mine" });
});

test("a run without snapshots cannot be undone by a later host that has them", async () => {
  const { open, say, store, snapshots, root } = await project();
  await (await open({ snapshots: undefined })).prompt("a=1");
  await say("b=1");
  const prepare = vi.fn();
  await forkSession(store, "s", "f", { at: 1, prepare });
  expect(prepare.mock.calls).toMatchObject([[{ snapshot: undefined, isCovered: false }]]);
  await undoSession(store, "s", { snapshots });
  expect(["a", "b"].map((name) => existsSync(join(root, "work", name)))).toEqual([true, false]);
  await expect(undoSession(store, "s", { snapshots })).rejects.toMatchObject({ code: "not_covered" });
});

test("any series of runs, undos and rewinds leaves the files and the conversation of that point", async () => {
  const move = fc.oneof(fc.tuple(fc.constantFrom("a", "b"), fc.nat(9)), fc.constant("undo" as const), fc.nat());
  await fc.assert(
    fc.asyncProperty(fc.array(move, { minLength: 6, maxLength: 10 }), async (moves) => {
      const { say, store, snapshots, files, told, stored } = await project();
      let said: string[] = [];
      const points = [{ seq: 0, said }];
      for (const next of moves) {
        if (Array.isArray(next)) {
          await say((said = [...said, next.join("=")]).at(-1)!);
          expect(told()).toEqual(said);
        } else if (next !== "undo") {
          const point = points[next % points.length]!;
          await rewindSession(store, "s", { to: point.seq, snapshots });
          said = point.said;
        } else if (said.length > 0) {
          await undoSession(store, "s", { snapshots });
          said = said.slice(0, -1);
        }
        expect(files()).toEqual({ notes: "mine", ...Object.fromEntries(said.map((text) => text.split("="))) });
        points.push({ seq: (await stored()).at(-1)!.seq, said });
      }
    }),
    { numRuns: 6 },
  );
});
