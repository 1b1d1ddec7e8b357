// The first release's own code, against today's: its runner, its host, and journals that it leaves in mid-run.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { duplexPair } from "node:stream";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { streamTransport } from "@fairlead/frame-codec/node";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { tempDir, until } from "@fairlead/testkit";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import * as host from "../src/host.ts";
import { piAgent } from "../src/pi.ts";
import { serveSession } from "../src/runner.ts";
import { ownAgent, toolLoop } from "./support/agents.ts";
import { APIS, call, outline, setUp, slowTool, tool } from "./support/harness.ts";
import { buildRelease, hasRelease } from "./support/released.ts";

const today = { ...host, serveSession, piAgent, streamTransport, httpUpstream };

describe.skipIf(!hasRelease)("the first release", () => {
  let folder: string;
  let released: typeof today & { openSqliteStore: typeof openSqliteStore };
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "released-"));
    released = await buildRelease(folder);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  /** Only bytes pass between the two sides. */
  function runnerOf(side: typeof today, hostSide: typeof today, agent = side.piAgent()) {
    let kill = () => {};
    const runner = hostSide.streamRunner(() => {
      const [ours, theirs] = duplexPair();
      void side.serveSession(side.streamTransport(theirs, { framing: "base64-lines" }), { agent });
      kill = () => [ours, theirs].forEach((end) => end.destroy());
      return ours;
    });
    return { ...runner, kill: () => kill() };
  }

  describe.each(["runner", "host"])("as the %s", (role) => {
    test.each(APIS)("%s: tools, a cut stream, a steer, a lost runner and an abort", async (api) => {
      const [hostSide, runnerSide] = role === "host" ? [released, today] : [today, released];
      const both = { toolCalls: [{ name: "look" }, { name: "slow" }] };
      const script = [{ text: "never whole", cut: true }, both, call("submit", { answer: "one" }), call("slow"), "two"];
      await using model = await startScriptedModel({ api, script });
      const [look, slow] = [vi.fn(() => "seen"), slowTool()];
      const runner = runnerOf(runnerSide, hostSide);
      const events: string[] = [];
      await using session = await hostSide.openSession({
        runner,
        upstream: hostSide.httpUpstream({ api, baseUrl: model.baseUrl }),
        model: "m",
        tools: [tool("look", look, { readOnly: true }), slow],
        retryDelayMs: 1,
        onEvent: ({ type }) => events.push(type),
      });
      const first = session.prompt("go");
      await until(() => slow.calls[0]);
      await session.send("steer");
      runner.kill();
      await until(() => events.includes("runner_lost"));
      slow.calls[0]!.release("done");
      expect(await first).toMatchObject({ reason: "completed", answer: "one", turns: 2 });
      expect(outline(model.requests[2]!).slice(2)).toEqual(["tool: seen", "tool: done", "user: steer"]);
      await session.send("stop this");
      await until(() => slow.calls[1]);
      await session.abort();
      expect((await session.prompt("next")).answer).toBe("two");
      expect([look.mock.calls.length, slow.calls.length, events.includes("warning")]).toEqual([1, 2, false]);
    });
  });

  test("its runner takes a copied transcript for new, and today's host still charges once", async () => {
    const runner = runnerOf(released, today, ownAgent(toolLoop));
    const charge = vi.fn(() => (runner.kill(), "charged"));
    const { session, model } = await setUp([call("charge"), "done"], { runner, tools: [tool("charge", charge)] });
    expect((await session.prompt("go")).answer).toBe("done");
    expect([charge.mock.calls.length, model.requests.length]).toEqual([1, 2]);
  });

  test("its runner gives an output as JSON text, and its lack of images is reported", async () => {
    const options = { runner: runnerOf(released, today), output: z.array(z.int()), model: { id: "m", images: true } };
    const { session, eventsOf, last } = await setUp(
      [call("submit", { answer: "one" }), call("submit", { answer: "[1]" })],
      options,
    );
    const result = await session.prompt([{ type: "image", mimeType: "image/png", data: "AAAA" }]);
    expect([result.value, last().at(-1)]).toEqual([[1], expect.stringContaining('"type":"array"')]);
    expect(eventsOf("warning")).toMatchObject([{ message: expect.stringContaining("takes no images") }]);
  });

  test.each(APIS)("%s: a journal that its host left at any record goes on, and no tool runs twice", async (api) => {
    const script = ({ turn }) => [{ toolCalls: [{ name: "mail" }, { name: "order" }] }, call("mail"), "done"][turn];
    await using model = await startScriptedModel({ api, script });
    const ran: string[] = [];
    const pay = tool("pay", () => (ran.push("pay"), { receipt: 7 }));
    const order = tool("order", async (_input, { callTool }) => (await callTool(pay, {})).value ?? "unknown", {
      idempotent: true,
    });
    const options = { model: "m", tools: [tool("mail", () => (ran.push("mail"), "sent")), order] };
    const path = join(tempDir(), "sessions.db");
    {
      await using store = await released.openSqliteStore({ path });
      const upstream = released.httpUpstream({ api, baseUrl: model.baseUrl });
      await using session = await released.openSession({
        ...options,
        name: "old",
        store,
        upstream,
        runner: runnerOf(released, released),
      });
      await session.prompt("go");
    }
    await using store = await openSqliteStore({ path });
    const records = (await Array.fromAsync(store.read("session/old"))).map(
      ({ record }) => record as Record<string, unknown>,
    );
    expect(records[0]).toMatchObject({ format: 1 });

    for (let length = 2; length <= records.length; length++) {
      const [name, kept] = [`first ${length}`, records.slice(0, length)];
      // Its host writes these two together.
      if (kept.at(-1)!.type === "checkpoint") continue;
      await (await store.openLog(`session/${name}`)).appendAll(kept);
      const status = length < records.length ? "running" : "idle";
      expect(await host.listSessions(store, { limit: 1 })).toMatchObject([{ name, status, firstMessage: "go" }]);
      const count = (type: string, ...names: unknown[]) =>
        kept.filter((record) => record.type === type && names.includes(record.name)).length;
      const requests = model.requests.length;
      ran.length = 0;
      const upstream = httpUpstream({ api, baseUrl: model.baseUrl });
      await using session = await host.openSession({
        ...options,
        name,
        store,
        upstream,
        runner: host.inProcessRunner(piAgent()),
      });
      expect(await session.wait(), name).toMatchObject({ reason: "completed", answer: "done", turns: 3 });
      expect([ran.length, model.requests.length - requests], name).toEqual([
        3 - count("tool_call", "mail", "pay"),
        3 - count("model_reply", undefined),
      ]);
      if (kept.at(-1)!.name !== "pay") expect(outline(model.requests.at(-1)!), name).toContain('tool: {"receipt":7}');
      expect(
        (await Array.fromAsync(host.readSession(store, name))).map(({ type }) => type),
        name,
      ).not.toContain("warning");
    }
    await using old = await released.openSqliteStore({ path });
    await expect(released.inspectSession(old, "first 2")).rejects.toThrow("journal format 4");
  });
});
