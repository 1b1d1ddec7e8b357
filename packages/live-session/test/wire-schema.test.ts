import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Transport } from "@fairlead/frame-codec";
import { repoRoot, until } from "@fairlead/testkit";
import { checkToolInput } from "@fairlead/tool-stream";
import { expect, test } from "vitest";
import type { Runner } from "../src/host.ts";
import { call, localRunner, setUp, slowTool } from "./support/harness.ts";

const inputSchema = JSON.parse(readFileSync(join(repoRoot, "docs/schemas/session.json"), "utf8"));
const faultOf = (frame: unknown) => checkToolInput({ name: "wire", inputSchema }, JSON.parse(JSON.stringify(frame)));

function tapped(transport: Transport, frames: unknown[]): Transport {
  return {
    send: (frame) => (frames.push(frame), transport.send(frame)),
    start: (receiver) =>
      transport.start({ ...receiver, onFrame: (frame) => (frames.push(frame), receiver.onFrame(frame)) }),
    close: () => transport.close(),
    destroy: () => transport.destroy(),
  };
}

test("a real session, with a retry, a crash and an abort, fits the published schema", async () => {
  const frames: { type: string }[] = [];
  const local = localRunner();
  const runner: Runner = {
    async start(context) {
      const instance = await local.start(context);
      return { ...instance, transport: tapped(instance.transport, frames) };
    },
  };
  const slow = slowTool();
  const script = [{ text: "half a reply", cut: 1 }, call("slow"), "done", { hang: true }];
  const { session, model } = await setUp(script, { runner, tools: [slow] });
  await session.ping();
  const first = session.prompt("Go");
  await until(() => slow.calls.length === 1);
  local.kill();
  slow.calls[0]!.release("ok");
  expect((await first).reason).toBe("completed");
  await session.send("Again");
  await until(() => model.requests.length === 4);
  await session.abort();
  await session.close();

  expect(frames.filter((frame) => faultOf(frame) !== undefined)).toEqual([]);
  const expected = `hello session_start ping pong user_message state checkpoint model_call model_chunk model_end
    retry_call tool_request tool_response restore resume_run abort`;
  expect(frames.map(({ type }) => type)).toEqual(expect.arrayContaining(expected.split(/\s+/)));
});

test.each([
  [{ type: "user_message", msg_id: "m" }, { text: "hi" }],
  [{ type: "tool_request", name: "bash", arguments: {} }, { req_id: 1 }],
  [{ type: "state", status: "asleep", turns: 0 }, { status: "idle" }],
])("the published schema refuses %j, until it has %j", (frame, mended) => {
  expect([faultOf(frame), faultOf({ ...frame, ...mended })]).toEqual([expect.any(String), undefined]);
});
