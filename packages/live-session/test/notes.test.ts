import { openMemoryStore } from "@fairlead/durable-outbox";
import { until } from "@fairlead/testkit";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { forkSession, listSessions, readNotes, readOpening, redoSession, undoSession } from "../src/host.ts";
import { NoteDraft, NoteState } from "../src/journal/notes.ts";
import { call, setUp, tool } from "./support/harness.ts";

const COUNT = { name: "count", schema: z.int() };
const durable = () => ({ store: openMemoryStore(), name: "s" });
const count = tool("count", (_input, { notes }) => notes.set(COUNT, "n", (notes.get(COUNT, "n") ?? 0) + 1));
const counting = ({ history }) => (history.at(-1).role === "user" ? call("count") : "done");

test("a tool's notes are in its result's record, and follow an undo, a redo and a fork", async () => {
  const { store, name } = durable();
  const { session, open, events } = await setUp(counting, { store, name, tools: [count] });
  const stored = async (of = name) => (await readNotes(store, of)).get(COUNT, "n");
  for (const text of ["one", "two"]) await session.prompt(text);
  expect([session.notes.get(COUNT, "n"), await stored()]).toEqual([2, 2]);
  const records = await Array.fromAsync(store.read("session/s"), ({ record }) => record as { type: string });
  expect(records.filter((record) => "notes" in record).map(({ type }) => type)).toEqual(["tool_result", "tool_result"]);
  expect(events.filter((event) => "notes" in event)).toEqual([]);

  const seen: unknown[] = [];
  for (const go of [undoSession, undoSession, redoSession]) seen.push(await go(store, name).then(() => stored()));
  expect(seen).toEqual([1, undefined, 1]);
  await forkSession(store, name, "fork");
  await (await open({ name: "fork" })).prompt("three");
  expect([await stored(), await stored("fork")]).toEqual([1, 2]);
});

test("an undo puts notes back in their order, so that the same key is the next to be dropped", async () => {
  const { store, name } = durable();
  const finish = tool("count", (_input, { notes }) => notes.set(COUNT, "a", undefined));
  const { session } = await setUp(counting, { store, name, tools: [finish] });
  await session.note((notes) => ["a", "b", "c"].forEach((key) => notes.set(COUNT, key, 1)));
  await session.prompt("go");
  await undoSession(store, name);
  expect([...(await readNotes(store, name)).all(COUNT).keys()]).toEqual(["a", "b", "c"]);
});

test("a call that its host does not outlive keeps only what it saved, and its tool can brief the next host's model", async () => {
  let isWaiting = false;
  const execute = async (_input, { notes, signal }) => {
    notes.set(COUNT, "saved", 1);
    await notes.save();
    notes.set(COUNT, "unsaved", 2);
    isWaiting = true;
    await until(() => signal.aborted);
  };
  const work = tool("work", execute, { brief: (notes) => [...notes.all(COUNT).keys()].join() });
  const { session, open, model } = await setUp([call("work"), "done"], {
    ...durable(),
    tools: [work],
    system: "Hello",
  });
  await session.send("go");
  await until(() => isWaiting);
  expect([...session.notes.all(COUNT)]).toEqual([["saved", 1]]);
  await (await open()).wait();
  expect(model.requests.map(({ system }) => system)).toEqual(["Hello", "Hello\n\nsaved"]);
});

test("a task's notes are listed, outlast a follow-up, and end at the user's next message", async () => {
  const { store, name } = durable();
  const stage = { name: "stage", schema: z.string(), endsWithTask: true, isListed: true };
  const listed = async () => (await listSessions(store))[0]!.notes;
  const { session } = await setUp(() => "ok", { store, name });
  await session.prompt("task");
  await session.note((notes) => notes.set(stage, "a", "first"));
  for (const value of ["second", "a repeat"])
    await session.send("more", { id: "m", isFollowUp: true, notes: (notes) => notes.set(stage, "b", value) });
  await session.wait();
  expect(await listed()).toEqual({ stage: { a: "first", b: "second" } });
  await session.prompt("another task");
  expect(await listed()).toBeUndefined();
  await undoSession(store, name);
  expect(await listed()).toEqual({ stage: { a: "first", b: "second" } });
  expect([(await undoSession(store, name)).to, await listed()]).toEqual([1, undefined]);
});

test.each([
  [COUNT, "one", /"count" cannot be set.*expected/],
  [{ name: "when", schema: z.date() }, new Date(), /must be JSON/],
  [{ name: "big", schema: z.string() }, "x".repeat(2 ** 23), /notes may have 8388608/],
  [{ name: "shown", schema: z.string(), isListed: true }, "x".repeat(1024), /listed notes may have 1024/],
])("a note that cannot be kept is refused, with the others of its commit (%#)", async (kind, value, problem) => {
  const { session } = await setUp([]);
  const set = (notes) => (notes.set(COUNT, "fine", 1), notes.set(kind, "key", value));
  await expect(session.note(set)).rejects.toThrow(problem);
  await expect(session.send("go", { notes: set })).rejects.toThrow(problem);
  expect([session.notes.all(COUNT).size, session.status]).toEqual([0, "idle"]);
});

test("a note is checked as it is read, and cannot be set once its call has ended", async () => {
  let kept;
  const { session } = await setUp([call("keep"), "done"], {
    tools: [tool("keep", (_input, { notes }) => void (kept = notes))],
  });
  await session.prompt("go");
  expect(() => kept.set(COUNT, "n", 1)).toThrow("after its call had ended");
  await session.note((notes) => notes.set(COUNT, "n", 1));
  expect(() => session.notes.get({ name: "count", schema: z.string() }, "n")).toThrow("does not fit its schema");
});

test("what a host needs before it opens a session takes two records", async () => {
  const { store, name } = durable();
  const { session, open, events } = await setUp(["ok"], { store, name, metadata: { n: 1 } });
  await session.prompt("go");
  await open({ metadata: { n: 2 } });
  const read = vi.spyOn(store, "read");
  expect(await readOpening(store, name)).toEqual({
    name,
    status: "idle",
    metadata: { n: 2 },
    startedAt: events[0]!.at,
  });
  expect(read.mock.calls.map(([, options]) => options?.limit)).toEqual([1, 1]);
  expect(await readOpening(store, "other")).toBeUndefined();
});

test("notes act as a map that drops its oldest key, and any state can be reached from any other", async () => {
  const kind = { ...COUNT, maxKeys: 3 };
  const change = fc.tuple(fc.constantFrom("a", "b", "c", "d", "__proto__"), fc.option(fc.nat(9), { nil: undefined }));
  await fc.assert(
    fc.property(fc.array(fc.array(change, { maxLength: 6 })), (commits) => {
      const [state, other, expected] = [new NoteState(), new NoteState(), new Map()];
      for (const changes of commits) {
        const draft = new NoteDraft(state, async () => {});
        for (const [key, value] of changes) {
          draft.set(kind, key, value);
          expected.delete(key);
          if (value !== undefined) expected.set(key, value);
          if (expected.size > 3) expected.delete([...expected.keys()][0]);
          expect([[...draft.all(kind)], draft.get(kind, key)]).toEqual([[...expected], value]);
        }
        state.apply(draft.close() ?? []);
        other.apply(other.changesTo(state.toChanges()));
        expect([[...state.all(kind)], [...other.all(kind)]]).toEqual([[...expected], [...expected]]);
      }
    }),
  );
});
