// The note about interrupted calls is part of a request, and releases word it differently. That must not upset a replay.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { type ScriptedRequest, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { until } from "@fairlead/testkit";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import * as host from "../src/host.ts";
import { piAgent } from "../src/pi.ts";
import { call, outline, slowTool, tool } from "./support/harness.ts";
import { buildRelease, hasRelease } from "./support/released.ts";

const today = { ...host, piAgent, httpUpstream };
/** The last release that left a call out of the note if it had failed. */
const TERSE_RELEASE = "ea3ba1c";

function script({ history }: ScriptedRequest) {
  const { role, text } = history.at(-1)!;
  return role === "user" ? call(text === "one" ? "slow" : "mail") : "done";
}

describe.skipIf(!hasRelease)("the run after an abort goes on from any record", () => {
  let folder: string;
  let released: typeof today;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "released-"));
    released = await buildRelease(folder, TERSE_RELEASE);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test("of an older release", async () => {
    await using model = await startScriptedModel({ script });
    let mails = 0;
    const [slow, store] = [slowTool(), openMemoryStore()];
    const open = (side: typeof today, name: string) =>
      side.openSession({
        name,
        store,
        model: "m",
        tools: [slow, tool("mail", () => `sent ${++mails}`)],
        upstream: side.httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }),
        runner: side.inProcessRunner(side.piAgent()),
      });
    {
      await using session = await open(released, "whole");
      await session.send("one");
      await until(() => slow.calls[0]);
      await session.abort();
      await session.prompt("two");
    }
    const records = (await Array.fromAsync(store.read("session/whole"))).map(
      ({ record }) => record as { type: string },
    );
    const second = records.findLastIndex(({ type }) => type === "user_message");

    for (let length = second + 1; length < records.length; length++) {
      const [name, rest] = [`first ${length}`, records.slice(length)];
      await (await store.openLog(`session/${name}`)).appendAll(records.slice(0, length));
      const [requests, mailed] = [model.requests.length, mails];
      await using session = await open(today, name);
      expect(await session.wait(), name).toMatchObject({ reason: "completed", answer: "done" });
      // The note is fixed by the checkpoint that comes before the run's first model call.
      const isFixed = records.slice(second, length).some(({ type }) => type === "checkpoint");
      const events = await Array.fromAsync(host.readSession(store, name));
      expect(
        {
          warnings: events.filter(({ type }) => type === "warning"),
          requests: model.requests.length - requests,
          mails: mails - mailed,
          notes: outline(model.requests.at(-1)!).join().split("You were interrupted").length - 1,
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
});
