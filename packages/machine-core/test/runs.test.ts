import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { captureWarnings, tempDir, until } from "@fairlead/testkit";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { type Message, type RunFilter, type Scorecard, toChatExample } from "../src/index.ts";
import { all, machineWith, openStore, record, usage } from "./support.ts";

const call = { id: "c1", name: "bash", arguments: { command: "ls" } };
const exchange: Message[] = [
  { role: "user", content: "List" },
  { role: "assistant", content: "Hm", toolCalls: [call], error: "503" },
  { role: "assistant", content: "", toolCalls: [call] },
  { role: "tool", toolCallId: "c1", name: "bash", content: "a.txt", isError: false },
  { role: "assistant", content: "One file", toolCalls: [] },
];
const scorecard = (total: number | null): Scorecard => ({
  criteria: [],
  total,
  version: "v",
  time: new Date().toISOString(),
  judge: { model: "openai/judge", usage, cost: 0.5 },
});

test("a run is stored whole, with its events in order, whatever the listener does", async () => {
  captureWarnings();
  const onEvent = vi.fn((_event: { type: string }) => Promise.reject(new Error("listener")));
  const store = await openStore({ onEvent });
  const history: Message[] = [
    { role: "user", content: "Hi" },
    { role: "assistant", content: "Hello", toolCalls: [] },
  ];
  const tools = [{ name: "bash", description: "Runs", inputSchema: { type: "object" }, execute() {} }];
  const recorder = store.begin({ machine: machineWith(), tools, input: "List", session: "s", history });
  for (const message of exchange) recorder.add(message);
  expect(recorder.conversation()).toEqual([...history, ...exchange.toSpliced(1, 1)]);
  const run = await recorder.finish({ usage, cost: 0.25 });
  const feedback = await store.addFeedback(run.id, { kind: "correction", note: "Name it" });

  expect(await store.get(run.id)).toEqual({ ...run, feedback: [feedback] });
  expect(run).toMatchObject({ output: "One file", stopReason: "completed", trajectory: exchange, history, usage });
  expect(onEvent.mock.calls.map(([{ type }]) => type)).toEqual([
    "run_started",
    "tool_call",
    "tool_result",
    "run_ended",
    "feedback",
  ]);
  expect(toChatExample(run)).toEqual({
    messages: [
      { role: "system", content: "Be brief." },
      { role: "user", content: "Hi" },
      { role: "assistant", content: "Hello", weight: 0 },
      { role: "user", content: "List" },
      {
        role: "assistant",
        content: "",
        tool_calls: [{ id: "c1", type: "function", function: { name: "bash", arguments: '{"command":"ls"}' } }],
      },
      { role: "tool", tool_call_id: "c1", content: "a.txt" },
      { role: "assistant", content: "One file" },
    ],
    tools: [{ type: "function", function: { name: "bash", description: "Runs", parameters: { type: "object" } } }],
  });
});

test("a reply that was cut off is exported as context, not as something to learn", async () => {
  const recorder = (await openStore()).begin({ machine: machineWith(), tools: [], input: "List", session: "s" });
  for (const message of exchange) {
    const isCall = message.role === "assistant" && message.toolCalls.length > 0;
    recorder.add(isCall ? { ...message, isCutOff: true } : message);
  }
  const { messages } = toChatExample(await recorder.finish({ usage, cost: null }));
  expect(messages.filter(({ role }) => role === "assistant").map(({ weight }) => weight)).toEqual([0, undefined]);
});

test("a run cut short at any message is never completed, and exports with every call answered", async () => {
  const store = await openStore();
  for (let length = 0; length < exchange.length; length++) {
    const recorder = store.begin({ machine: machineWith(), tools: [], input: "List", session: "s" });
    for (const message of exchange.slice(0, length)) recorder.add(message);
    const run = await recorder.finish({ usage, cost: null });
    expect(run.stopReason).toBe("error");
    const { messages } = toChatExample(run);
    expect(messages.filter(({ role }) => role === "tool")).toHaveLength(
      messages.filter((each) => each.tool_calls).length,
    );
  }
});

test("listing is newest first across pages, and filters agree with the runs themselves", async () => {
  const store = await openStore();
  const machines = ["a", "a b", "日本"].map((name) => machineWith({ name }));
  const runs: { id: string; machine: string; score: number | null; feedback: string }[] = [];
  for (let n = 0; n < 70; n++) {
    const { id, machine } = await record(store, String(n), "Done", machines[n % 3]);
    const [score, feedback] = [n % 5 ? (n % 5) / 4 : null, n % 2 ? ("good" as const) : ("none" as const)];
    await store.addScorecard(id, scorecard(score));
    if (feedback === "good") await store.addFeedback(id, { kind: feedback });
    runs.unshift({ id, machine, score, feedback });
  }
  const filters = fc.record(
    {
      machine: fc.constantFrom("a", "a b", "日本"),
      minScore: fc.constantFrom(0, 0.5, 1),
      feedback: fc.constantFrom("good", "none"),
    },
    { requiredKeys: [] },
  );
  await fc.assert(
    fc.asyncProperty(filters, async (filter: RunFilter) => {
      const wanted = runs.filter(
        ({ machine, feedback, score }) =>
          machine === (filter.machine ?? machine) &&
          feedback === (filter.feedback ?? feedback) &&
          (score ?? -1) >= (filter.minScore ?? -1),
      );
      expect((await all(store.list(filter))).map(({ id }) => id)).toEqual(wanted.map(({ id }) => id));
    }),
  );
});

test("each grading adds to the spend, and the last one is the score", async () => {
  const store = await openStore();
  const { id } = await record(store, "Hi");
  for (const total of [1, 0.5]) await store.addScorecard(id, scorecard(total));
  expect(await all(store.list())).toMatchObject([{ score: 0.5, cost: 1.25, judgeCost: 1, tokens: 45 }]);
});

test("feedback from two stores at once is all kept, and bad feedback is refused", async () => {
  const dir = join(tempDir(), ".machine");
  const stores = [await openStore({ path: dir }), await openStore({ path: dir })];
  const { id } = await record(stores[0]!, "Hi");
  const notes = ["a", "b", "c", "d", "e", "f"];
  await Promise.all(notes.map((note, n) => stores[n % 2]!.addFeedback(id, { kind: "bad", note })));
  await expect(stores[0]!.addFeedback(id, { kind: "correction" })).rejects.toThrow("needs a note");
  await expect(stores[0]!.addFeedback("nope", { kind: "good" })).rejects.toMatchObject({ code: "not_found" });
  expect((await stores[1]!.get(id)).feedback.map(({ note }) => note ?? "").sort()).toEqual(notes);
});

test("two processes record at once, and killing them loses no finished run", async () => {
  const dir = join(tempDir(), ".machine");
  const writers = [0, 1].map(() => {
    const script = join(import.meta.dirname, "fixtures/record-for-ever.ts");
    const child = spawn(process.execPath, [script, dir], { stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    const ids: string[] = [];
    createInterface(child.stdout).on("line", (id) => ids.push(id));
    return { child, ids, closed: once(child, "close") };
  });
  await until(() => writers.every(({ ids }) => ids.length >= 20));
  for (const { child } of writers) child.kill("SIGKILL");
  await Promise.all(writers.map(({ closed }) => closed));
  const stored = new Set((await all((await openStore({ path: dir })).list())).map(({ id }) => id));
  expect(writers.flatMap(({ ids }) => ids).filter((id) => !stored.has(id))).toEqual([]);
});
