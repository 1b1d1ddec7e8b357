// Journals that earlier releases wrote. Each prefix of one is what a host that was killed there would have left.
import { readFileSync } from "node:fs";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { expect, test } from "vitest";
import { listSessions, readSession } from "../src/host.ts";
import { APIS, call, setUp, slowTool, tool } from "./support/harness.ts";

function recordsOf(fixture: string): { type: string; name?: string }[] {
  const text = readFileSync(new URL(`fixtures/journals/${fixture}.jsonl`, import.meta.url), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test.each([...APIS.map((api) => [1, api] as const), ...[2, 3, 4].map((format) => [format, "openai-chat"] as const)])(
  "format %i, %s: a journal that its host left at any record goes on, and no tool runs twice",
  async (format, api) => {
    const script = ({ turn }) => [{ toolCalls: [{ name: "mail" }, { name: "order" }] }, call("mail"), "done"][turn];
    const ran: string[] = [];
    const pay = tool("pay", () => (ran.push("pay"), { receipt: 7 }));
    const order = tool("order", async (_input, { callTool }) => (await callTool(pay, {})).value ?? "unknown", {
      idempotent: true,
    });
    const tools = [tool("mail", () => (ran.push("mail"), "sent")), order];
    const store = openMemoryStore();
    const { open, model, last } = await setUp(script, { api, model: "m", tools, store });
    const records = recordsOf(`format-${format}-${api}`);
    expect(records[0]).toMatchObject({ format });

    for (let length = 2; length <= records.length; length++) {
      const [name, kept] = [`first ${length}`, records.slice(0, length)];
      // A host of format 1 writes it together with the next.
      if (format === 1 && kept.at(-1)!.type === "checkpoint") continue;
      await (await store.openLog(`session/${name}`)).appendAll(kept);
      const status = length < records.length ? "running" : "idle";
      expect(await listSessions(store, { limit: 1 })).toMatchObject([{ name, status, firstMessage: "go" }]);
      const count = (type: string, ...names: unknown[]) =>
        kept.filter((record) => record.type === type && names.includes(record.name)).length;
      const requests = model.requests.length;
      ran.length = 0;
      await using session = await open({ name });
      expect(await session.wait(), name).toMatchObject({ reason: "completed", answer: "done", turns: 3 });
      expect([ran.length, model.requests.length - requests], name).toEqual([
        3 - count("tool_call", "mail", "pay"),
        3 - count("model_reply", undefined),
      ]);
      if (kept.at(-1)!.name !== "pay") expect(last(), name).toContain('tool: {"receipt":7}');
      const events = await Array.fromAsync(readSession(store, name));
      expect(
        events.filter((event) => event.type === "warning" || "isWithheld" in event),
        name,
      ).toEqual([]);
    }
  },
);

// The note about interrupted calls is part of a request, and releases word it differently.
test("the run after an abort goes on from any record", async () => {
  let mails = 0;
  const store = openMemoryStore();
  const script = ({ history }) => (history.at(-1).role === "user" ? call("mail") : "done");
  const tools = [slowTool(), tool("mail", () => `sent ${++mails}`)];
  const { open, model, last } = await setUp(script, { model: "m", tools, store });
  const records = recordsOf("after-abort");
  const second = records.findLastIndex(({ type }) => type === "user_message");

  for (let length = second + 1; length < records.length; length++) {
    const [name, rest] = [`first ${length}`, records.slice(length)];
    await (await store.openLog(`session/${name}`)).appendAll(records.slice(0, length));
    const [requests, mailed] = [model.requests.length, mails];
    await using session = await open({ name });
    expect(await session.wait(), name).toMatchObject({ reason: "completed", answer: "done" });
    // The note is fixed by the checkpoint that comes before the run's first model call.
    const isFixed = records.slice(second, length).some(({ type }) => type === "checkpoint");
    const events = await Array.fromAsync(readSession(store, name));
    expect(
      {
        warnings: events.filter(({ type }) => type === "warning"),
        requests: model.requests.length - requests,
        mails: mails - mailed,
        notes: last().join().split("You were interrupted").length - 1,
      },
      name,
    ).toEqual({
      warnings: [],
      requests: rest.filter(({ type }) => type === "model_reply").length,
      mails: rest.filter(({ type }) => type === "tool_call").length,
      notes: isFixed ? 0 : 1,
    });
  }
});
