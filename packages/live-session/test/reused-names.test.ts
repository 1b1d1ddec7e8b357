import { openMemoryStore } from "@fairlead/durable-outbox";
import { expect, test } from "vitest";
import {
  answerWait,
  deleteSession,
  describeSession,
  forkSession,
  readOpening,
  readSession,
  redoSession,
  rewindSession,
  subagentTool,
  undoSession,
  watchSession,
} from "../src/host.ts";
import { call, setUp, tool } from "./support/harness.ts";

const earlier = { code: "not_found", message: expect.stringContaining("earlier session") };

test("no id or event number of a removed session or its child comes again under its name", async () => {
  const store = openMemoryStore();
  const script = ({ history }) => {
    const { role, text } = history.at(-1);
    return role !== "user" ? "done" : text === "part" ? call("pay") : call("task", { prompt: "part" });
  };
  const tools = [tool("pay", () => "paid"), subagentTool()];
  const approve = ({ name }) => name !== "pay" || { wait: true as const };
  const { open } = await setUp(script, { store, tools, approve });
  const [ids, seqs] = [[] as string[], [] as number[]];
  for (let life = 0; life < 3; life++) {
    const session = await open({ name: "s" });
    await session.send("go");
    const [wait] = await session.paused();
    for (const id of ids) {
      await expect(session.answer(id, true)).rejects.toMatchObject({ code: "not_found" });
      await expect(answerWait(store, "s", id, true)).rejects.toMatchObject({ code: "not_found" });
    }
    await session.answer(wait!.id, true);
    await session.wait();
    await session.close();
    for (const seq of seqs) {
      await expect(readSession(store, "s", { after: seq }).next()).rejects.toMatchObject(earlier);
      await expect(watchSession(store, "s", { after: seq }).next()).rejects.toMatchObject(earlier);
      await expect(Array.fromAsync(session.events({ after: seq }))).rejects.toMatchObject(earlier);
      await expect(rewindSession(store, "s", { to: seq })).rejects.toMatchObject(earlier);
      await expect(forkSession(store, "s", "copy", { at: seq })).rejects.toMatchObject(earlier);
    }
    const events = await Array.fromAsync(readSession(store, "s"));
    expect(await Array.fromAsync(session.events({ after: 0 }))).toEqual(events);
    ids.push(wait!.id);
    seqs.push(...events.map(({ seq }) => seq));
    await deleteSession(store, "s");
  }
  expect([ids[0], seqs[0]]).toEqual(["call_1_1", 1]);
});

test("a session under a used name is undone, redone and forked, also onto a used name", async () => {
  const store = openMemoryStore();
  const { open, model } = await setUp(() => "done", { store });
  const say = async (name: string, ...texts: string[]) => {
    await using session = await open({ name });
    for (const text of texts) await session.prompt(text);
    return model.requests.at(-1)!.history.flatMap(({ role, text }) => (role === "user" ? text : []));
  };
  await say("s", "old");
  await say("used", "1", "2", "3", "4");
  const { lastSeq } = (await describeSession(store, "used"))!;
  for (const name of ["s", "used"]) await deleteSession(store, name);

  await say("s", "a", "b", "c");
  await undoSession(store, "s");
  await redoSession(store, "s");
  await undoSession(store, "s");
  for (const name of ["fresh", "used"]) {
    await forkSession(store, "s", name);
    expect(await readOpening(store, name)).toMatchObject({ status: "idle" });
    await undoSession(store, name);
    expect(await say(name, "d")).toEqual(["a", "d"]);
  }
  await expect(readSession(store, "used", { after: lastSeq }).next()).rejects.toMatchObject(earlier);
  await forkSession(store, "s", "empty", { at: 0 });
  await rewindSession(store, "s", { to: 0 });
  expect([await say("empty", "e"), await say("s", "f")]).toEqual([["e"], ["f"]]);
});

test("a store that knows no startAfter numbers a used name from 1 again", async () => {
  const store = openMemoryStore();
  const openLog = store.openLog.bind(store);
  store.openLog = async (...given) => {
    const log = await openLog(...given);
    const appendAll = log.appendAll.bind(log);
    log.appendAll = (records, options) => appendAll(records, { cursor: options?.cursor });
    return log;
  };
  const { open } = await setUp(() => "done", { store });
  for (let life = 0; life < 3; life++) {
    const session = await open({ name: "s" });
    await session.prompt("go");
    await session.close();
    const stored = await Array.fromAsync(readSession(store, "s"));
    expect(await Array.fromAsync(session.events({ after: 0 }))).toEqual(stored);
    await forkSession(store, "s", "copy");
    for (const name of ["s", "copy"]) {
      expect(await readOpening(store, name)).toMatchObject({ status: "idle" });
      await deleteSession(store, name);
    }
  }
});

test.each([2, 3, 5])("%i removals at once all succeed, and leave one log", async (count) => {
  const store = openMemoryStore();
  const { session, open } = await setUp(() => "done", { store, name: "s" });
  await session.prompt("go");
  await session.close();
  const { lastSeq } = (await describeSession(store, "s"))!;
  await Promise.all(Array.from({ length: count }, () => deleteSession(store, "s")));
  expect(await store.list()).toHaveLength(1);
  await open({ name: "s" });
  expect(await describeSession(store, "s")).toMatchObject({ firstSeq: lastSeq + 2 });
});

test("the first stored form of a removal is understood", async () => {
  const store = openMemoryStore();
  const log = await store.openLog("removed/BDpxh3TFcr2KJa2-sb_NXA");
  await log.appendAll([null], { cursor: { lastSeq: 40 }, startAfter: 1 });
  await setUp([], { store, name: "s" });
  expect(await describeSession(store, "s")).toMatchObject({ firstSeq: 42 });
});
