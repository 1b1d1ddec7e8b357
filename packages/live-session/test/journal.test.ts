import { openMemoryStore, type Store } from "@fairlead/durable-outbox";
import { until } from "@fairlead/testkit";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { inspectSession, listSessions, readSession, type SessionEvent } from "../src/host.ts";
import { Packer, Unpacker } from "../src/journal/packing.ts";
import { call, setUp, slowTool, tool } from "./support/harness.ts";

const durable = (name = "s", store: Store = openMemoryStore()) => ({ store, name });
const seqsOf = (events: SessionEvent[]) => events.flatMap((event) => ("seq" in event ? event.seq : []));

test("stored events have a rising seq, and a read may start after any without reading what is before", async () => {
  const { store, name } = durable();
  const { session, events } = await setUp([call("a"), "done"], { store, name, tools: [tool("a", () => "ok")] });
  await session.prompt("go");
  const all = await Array.fromAsync(readSession(store, name));
  expect(seqsOf(all)).toEqual([...new Set(seqsOf(events))].sort((a, b) => a - b));
  expect(all.at(-1)).toMatchObject({ type: "result", answer: "done" });
  const read = vi.spyOn(store, "read");
  for (const [index, { seq }] of all.entries()) {
    expect(await Array.fromAsync(readSession(store, name, { after: seq }))).toEqual(all.slice(index + 1));
    expect(read).toHaveBeenLastCalledWith("session/s", { after: seq });
  }
  await expect(readSession(store, name, { after: -1 }).next()).rejects.toMatchObject({ code: "invalid_option" });
});

describe("session.events", () => {
  test("tells a listener that comes in mid-reply what has been said, and one that comes later nothing", async () => {
    const { session, events } = await setUp([{ text: "Never whole", chunkChars: 4, hang: 3 }]);
    const deltas = () => events.flatMap((event) => (event.type === "text_delta" ? event.text : []));
    await session.send("go");
    await until(() => deltas().length > 0);
    const said = deltas().join("");
    const { value } = await session.events({ after: seqsOf(events).at(-1) }).next();
    expect(value).toMatchObject({ type: "text_delta", text: "", before: said });
    await session.abort();
    const [later] = await Promise.all([Array.fromAsync(session.events()), session.close()]);
    expect(later.filter(({ type }) => type === "text_delta")).toEqual([]);
  });

  test("gives any number of listeners the stored events and then the live ones, until the session closes", async () => {
    const slow = slowTool();
    const { session, events } = await setUp(["first", call("slow"), "second"], { tools: [slow] });
    await session.prompt("one");
    await session.send("two");
    await until(() => slow.calls[0]);
    const [past, after] = [events.length, seqsOf(events)[3]!];
    const listeners = Array.from({ length: 30 }, () => Array.fromAsync(session.events({ after })));
    slow.calls[0]!.release("ok");
    await session.wait();
    await session.close();
    const expected = [
      ...events.slice(0, past).filter((event) => "seq" in event && event.seq > after),
      ...events.slice(past),
    ];
    expect(expected.map(({ type }) => type)).toContain("text_delta");
    for (const heard of await Promise.all(listeners)) expect(heard).toEqual(expected);
  });

  test("a listener that falls behind loses live events and no stored one", async () => {
    const noisy = tool("noisy", (_input, { progress }) => Array.from({ length: 25_000 }, () => progress("x")).length);
    const { session, events } = await setUp([call("noisy"), call("noisy"), "done"], { ...durable(), tools: [noisy] });
    const listener = session.events();
    const first = (await listener.next()).value;
    await session.prompt("go");
    await session.close();
    const heard = [first, ...(await Array.fromAsync(listener))];
    expect(seqsOf(heard)).toEqual(seqsOf(events));
    expect(heard.length).toBeLessThan(11_000);
  });

  test("ends with the signal's reason, or with a takeover", async () => {
    const { session, open } = await setUp([], durable());
    const controller = new AbortController();
    const ends = [session.events({ signal: controller.signal }), session.events()].map((events) =>
      Array.fromAsync(events).catch((error) => error.code ?? error),
    );
    controller.abort("left");
    await open();
    expect(await Promise.all(ends)).toEqual(["left", "taken_over"]);
  });
});

test("a listing has status, usage and the first message, is filtered by status, and reads no journal", async () => {
  const store = openMemoryStore();
  const busy = await setUp([{ hang: true }], durable("busy", store));
  await busy.session.send("x".repeat(5000));
  const done = await setUp(() => ({ text: "ok", usage: { inputTokens: 7, outputTokens: 3 } }), durable("done", store));
  for (const text of ["first", "second"]) await done.session.prompt(text);
  for (let n = 0; n < 600; n++) await (await done.open({ name: `empty ${n}` })).close();
  const read = vi.spyOn(store, "read");
  expect(await listSessions(store, { status: "running" })).toMatchObject([
    { name: "busy", firstMessage: `${"x".repeat(200)}…` },
  ]);
  expect((await listSessions(store, { status: "idle" })).at(-1)).toMatchObject({
    name: "done",
    model: "scripted",
    firstMessage: "first",
    lastReason: "completed",
    usage: { inputTokens: 14, outputTokens: 6 },
  });
  expect(await listSessions(store, { status: "idle", limit: 2 })).toHaveLength(2);
  expect(read).not.toHaveBeenCalled();
  await expect(listSessions(store, { status: "done" as never })).rejects.toThrow("status");
});

test("a record of a later release is skipped if it is informational, and refused if it is not", async () => {
  const { store, name } = durable();
  const { session, open } = await setUp(() => "ok", { store, name });
  await session.prompt("one");
  await (await store.openLog("session/s")).append({ type: "weather", informational: true });
  const next = await open();
  await next.prompt("two");
  expect(await next.prompt("one more", { id: "a" })).toEqual(await next.prompt("one more", { id: "a" }));
  expect((await Array.fromAsync(readSession(store, name))).map(({ type }) => type)).not.toContain("weather");
  const log = await store.openLog("session/s");
  await log.append({ type: "weather" });
  await expect(inspectSession(store, name)).rejects.toMatchObject({ code: "journal_unreadable" });
  await log.appendAll([], { cursor: { format: 5 } });
  await expect(readSession(store, name, { after: 1 }).next()).rejects.toThrow("format 5");
  expect(await listSessions(store)).toMatchObject([{ name, status: "unreadable" }]);
});

test("a tool's result is stored once, and the next host restores it whole", async () => {
  const { store, name } = durable();
  const page = (n: number) => `page ${n} ${crypto.randomUUID().repeat(100)}`;
  const pages = [page(1), page(2)];
  const options = { store, name, tools: [tool("page", ({ n }) => pages[n as number])] };
  const { session, open, last } = await setUp(
    [call("page", { n: 0 }), call("page", { n: 1 }), "done", "again"],
    options,
  );
  await session.prompt("go");
  const stored = JSON.stringify(await Array.fromAsync(store.read("session/s")));
  expect(pages.map((text) => stored.split(text).length - 1)).toEqual([1, 1]);
  await (await open()).prompt("more");
  expect(last().filter((line) => line.startsWith("tool"))).toEqual(pages.map((text) => `tool: ${text}`));
});

test("any records come back as they were packed, wherever a new writer takes over", async () => {
  const text = fc.constantFrom("", "short", "a".repeat(100), "\ud800".repeat(150), "b".repeat(300_000));
  const key = fc.constantFrom("a", "0", "__proto__", "shared", "deflated");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      text,
      text,
      fc.constant(null),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(key, tie("value"), { maxKeys: 2 }),
    ),
  }));
  const append = fc.array(value, { maxLength: 3 });
  const record = fc.oneof(
    fc.record(
      { type: fc.constant("tool_result"), content: value, parentCallId: fc.constant("c") },
      { requiredKeys: ["type", "content"] },
    ),
    fc.record({ type: fc.constant("checkpoint"), append }),
    fc.record(
      { type: fc.constant("result"), answer: text, transcript: fc.record({ append }) },
      { requiredKeys: ["type", "answer"] },
    ),
  );
  await fc.assert(
    fc.property(fc.array(fc.tuple(record, fc.nat(5)), { maxLength: 12 }), (steps) => {
      let packer = new Packer();
      const unpacker = new Unpacker();
      for (const [index, [given, chance]] of steps.entries()) {
        if (chance === 0) packer = new Packer();
        const stored = JSON.parse(JSON.stringify(packer.pack(given as never, index + 1)));
        unpacker.unpack(stored, index + 1);
        for (const field of ["shared", "deflated"]) delete (stored.transcript ?? stored)[field];
        expect(JSON.stringify(stored) === JSON.stringify(given)).toBe(true);
      }
    }),
  );
});
