import { openMemoryStore } from "@fairlead/durable-outbox";
import { until } from "@fairlead/testkit";
import { build } from "esbuild";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  forkSession,
  readSession,
  redoSession,
  type SessionEvent,
  type StoredEvent,
  subagentTool,
  undoSession,
} from "../src/host.ts";
import { type Entry, Story, type Update } from "../src/story.ts";
import { call, setUp, slowTool, tool } from "./support/harness.ts";

const ACTS = ["say", "work", "retry", "approve", "deny", "child", "abort", "kill", "close", "undo", "redo"] as const;
const usage = { inputTokens: 7, outputTokens: 3, cacheReadTokens: 0, cacheWriteTokens: 0 };

function tell(events: readonly SessionEvent[]): Story {
  const story = new Story();
  for (const event of events) story.add(event);
  return story;
}

function plain({ entries, status, usage, pending, calls, waits }: Story): unknown {
  return JSON.parse(JSON.stringify({ entries, status, usage, pending, calls: [...calls], waits: [...waits] }));
}

/** Without the entries that it refers to, which tell of their own changes. */
const draw = (entry: Entry) => JSON.stringify({ ...entry, messages: undefined, approval: undefined });

/** A real session does each act in turn. `seen` is what a listener got, with the rewinds, which have no host. */
async function play(acts: readonly (typeof ACTS)[number][]) {
  const store = openMemoryStore();
  const slow = slowTool();
  const work = tool("work", (_input, { progress }) => (progress("some "), progress("output"), "worked"));
  const script: object[] = [];
  const rig = await setUp(() => ({ text: "a reply in several pieces", usage, ...script.shift() }), {
    store,
    name: "s",
    tools: [work, slow, tool("pay", () => "paid"), subagentTool()],
    approve: ({ name }) => name !== "pay" || { wait: true },
  });
  const stored = (after?: number) => Array.fromAsync(readSession(store, "s", { after }));
  let { session } = rig;
  for (const [index, act] of acts.entries()) {
    const [message, began] = [`message ${index}`, slow.calls.length];
    if (act === "undo" || act === "redo") {
      await session.close();
      const after = (await stored()).at(-1)!.seq;
      await (act === "undo" ? undoSession : redoSession)(store, "s", { keepsFiles: true, force: true }).catch((error) =>
        expect(error.message).toMatch(/no run|nothing|no undo|has gone on/i),
      );
      rig.events.push(...(await stored(after)));
      session = await rig.open();
      continue;
    }
    if (act === "work") script.push({ ...call("work"), reasoning: "hmm" });
    else if (act === "retry") script.push({ status: 500 });
    else if (act === "child") script.push(call("task", { prompt: "help" }), call("work"));
    else if (act !== "say") script.push(call(act === "approve" || act === "deny" ? "pay" : "slow"));
    await session.send(message);
    if (act === "approve" || act === "deny")
      await session.answer((await session.paused())[0]!.id, act === "approve" || "too dear");
    if (act === "abort" || act === "kill" || act === "close") {
      await until(() => slow.calls.length > began);
      await session.send(`${message}, a steer`);
      if (act === "abort") await session.abort();
      else if (act === "kill") rig.runner.kill();
      else session = await session.close().then(() => rig.open());
      slow.calls.at(-1)!.release("released");
    }
    await session.wait();
  }
  await session.prompt("the end");
  await session.close();
  return { seen: rig.events, stored: await stored(), lastRequest: rig.last(), session, store };
}

test("at every point, a session's live events tell the story that its journal tells", async () => {
  const property = fc.asyncProperty(fc.array(fc.constantFrom(...ACTS), { maxLength: 8 }), async (acts) => {
    const { seen, stored, lastRequest, session } = await play(acts);
    const untouched = structuredClone(seen);
    const [live, brief] = [new Story(), new Story({ keepsEntries: false })];
    // What a view holds that draws an entry only when it is told to.
    const drawn = new Map<Entry, string>();
    let [said, through] = ["", 0];
    for (const event of seen) {
      const updates = live.add(event);
      const isNews = ({ type }: Update) => type !== "changed";
      expect(brief.add(event).filter(isNews)).toEqual(updates.filter(isNews));
      for (const update of updates) {
        if (update.type === "text") said = (update.isFirst ? "" : said) + update.text;
        if (update.type === "model_reply") expect(said).toBe(update.text);
        const entry = update.type === "changed" ? update.entry : "isUndone" in update && update;
        if (entry) drawn.set(entry, draw(entry));
      }
      if ("seq" in event) through = event.seq;
      expect(plain(live)).toEqual(plain(tell(stored.filter(({ seq }) => seq <= through))));
      expect([...drawn.values()]).toEqual(live.entries.map(draw));
    }
    expect([seen, brief.entries]).toEqual([untouched, []]);
    const { calls, waits, drafts, outputs, children, pending, status } = live;
    expect([...calls, ...waits, ...drafts, ...outputs, ...children, ...pending, status]).toEqual(["completed"]);
    if (!acts.includes("child")) expect(live.usage).toEqual(session.usage);

    const counted = live.entries.flatMap((entry) =>
      entry.type === "user_message" && !entry.isUndone && !entry.isCleared ? `user: ${entry.text}` : [],
    );
    // The host may put a note before a message.
    const shown = lastRequest.flatMap((line) => (line.startsWith("user: ") ? line.replace(/\[.*\]\n\n/s, "") : []));
    expect(shown).toEqual(counted);

    // A page starts with the last events alone.
    const marks = (story: Story, from: number) =>
      story.entries.flatMap(({ type, seq }) => (seq >= from && type !== "host_lost" ? `${seq} ${type}` : []));
    for (const [index, { seq }] of stored.entries())
      expect(marks(tell(stored.slice(index)), seq)).toEqual(marks(live, seq));
  });
  await fc.assert(property, { numRuns: 12, examples: [[[...ACTS]]] });
});

test("a call holds its approval, its child and its result, and crashes have entries", async () => {
  const { stored, store } = await play(["approve", "deny", "kill", "child", "close"]);
  const { entries } = tell(stored);
  expect(entries.filter(({ type }) => type === "tool_call")).toMatchObject([
    { approval: { verdict: "approved" }, result: { content: "paid" } },
    { approval: { verdict: "denied", answer: "too dear" }, result: { outcome: "not_run" } },
    { result: { content: "released" } },
    { child: expect.any(String), result: { isError: false } },
    { result: { outcome: "unknown" } },
  ]);
  const crashes = entries.filter(({ type }) => /^(runner|host|session)_/.test(type)).map(({ type }) => type);
  expect(crashes).toEqual(["session_opened", "runner_lost", "runner_started", "host_lost", "session_opened"]);

  const at = entries.findLast(({ type }) => type === "tool_call")!.seq;
  await forkSession(store, "s", "copy", { at });
  const copy = tell(await Array.fromAsync(readSession(store, "copy")));
  expect(copy).toMatchObject({ status: "forked", usage: { inputTokens: 0 }, pending: [] });
  expect(copy.entries.find(({ seq }) => seq === at)).toMatchObject({ isAbandoned: true });
});

test("replies that stream at once stay apart, and only one that had text breaks off", () => {
  const story = new Story();
  const delta = (callId: string, text: string) => story.add({ type: "text_delta", at: 0, callId, text });
  const fail = (callId: string) => story.add({ type: "model_failed", at: 0, seq: 1, callId, attempt: 1, message: "x" });
  for (const [callId, text] of ["aA", "bB", "aa"]) delta(callId!, text!);
  expect([fail("b")[0]!.type, fail("b")[0]!.type]).toEqual(["broke_off", "model_failed"]);
  const reply: StoredEvent = { type: "model_reply", at: 0, seq: 2, callId: "a", text: "Aaa", usage, durationMs: 0 };
  expect(story.add(reply)[0]).toEqual({ type: "text", text: "a", isFirst: false });
});

test("a call's live output is bounded, and keeps its end", () => {
  const story = new Story();
  for (let line = 0; line < 50_000; line++) story.add({ type: "tool_output", at: 0, callId: "a", text: `${line}\n` });
  expect(story.outputs.get("a")).toMatch(/^[\d\n]{15990,32000}49999\n$/);
});

test("the built story bundles for a browser, with no library", async () => {
  const entryPoints = [new URL("../dist/story.js", import.meta.url).pathname];
  const options = { bundle: true, minify: true, platform: "browser", logLevel: "error" } as const;
  const { outputFiles } = await build({ entryPoints, ...options, write: false });
  expect(outputFiles[0]!.text.length).toBeLessThan(10_000);
});
