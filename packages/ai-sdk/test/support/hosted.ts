// What holds for the approval of a hosted MCP tool, on either framework.
import { forkSession, undoSession } from "@fairlead/live-session/host";
import type { AgentFactory } from "@fairlead/live-session/runner";
import type { Step } from "@fairlead/llm-sse-bridge/testing";
import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { builtIn, call, rig } from "./rig.ts";

type Item = { type?: string; id?: string; approve?: boolean; approval_request_id?: string };

const REFUND = { call_id: undefined, server_label: "shop", name: "refund", arguments: '{"order":7}' };
export const ASKING = builtIn("mcp", { ...REFUND, type: "mcp_approval_request" });
/** The scripted model never calls it. */
export const SERVER = { serverLabel: "shop", serverUrl: "http://127.0.0.1/mcp", requireApproval: "always" } as const;

/** A provider that makes the call whenever a request approves it and lacks its result. `steps` are the rest of its replies. */
export async function hostedRig(agent: AgentFactory, steps: (Step | string)[]) {
  const refunds: unknown[] = [];
  const made = await rig(
    agent,
    ({ body }) => {
      const given = steps.shift() ?? "nothing more";
      const step = typeof given === "string" ? { text: given } : given;
      const items = body.input as Item[];
      // A reference is to a stored item, which the scripted model names `item_…`.
      const isDone = (at: number) => items.slice(at + 1).some(({ type }) => /mcp_call|item_reference/.test(type ?? ""));
      const due = items.filter(({ approve }, at) => approve && !isDone(at) && step.error?.status !== 429);
      refunds.push(...due);
      const calls = due.flatMap(
        ({ approval_request_id }) => builtIn("mcp", { ...REFUND, approval_request_id, output: "refunded" }).toolCalls,
      );
      return { ...step, toolCalls: [...calls, ...(step.toolCalls ?? [])] };
    },
    { api: "openai-responses", profile: "openai" },
  );
  return { ...made, refunds, verdicts: () => made.items("mcp_approval_response") };
}

/** The agent has the tools of `SERVER`, and one of its own named `gate` that needs approval. */
export function testHostedApprovals(agent: AgentFactory): void {
  const unknown = [{ approve: false, reason: expect.stringContaining("outcome unknown") }];

  test("a hosted tool's approval outlasts its host, and the call is made once", async () => {
    const { answering, open, refunds, verdicts, eventsOf } = await hostedRig(agent, [
      ASKING,
      call("gate"),
      "done",
      "more",
    ]);
    expect(await answering("go", true, true)).toMatchObject({ reason: "completed", answer: "done", turns: 3 });
    expect((await (await open()).prompt("again")).answer).toBe("more");
    expect([refunds.length, verdicts()]).toMatchObject([1, [{ approve: true }]]);
    expect(eventsOf("wait_opened")[0]).toMatchObject({
      name: expect.stringContaining("refund"),
      arguments: { order: 7 },
    });
    expect([eventsOf("warning"), eventsOf("model_failed"), eventsOf("tool_call").length]).toEqual([[], [], 2]);
  });

  test("its refusal reaches the model, also beside a call of the agent's own", async () => {
    const both = { toolCalls: [...ASKING.toolCalls, ...call("gate").toolCalls] };
    const { answering, model, refunds, verdicts, eventsOf } = await hostedRig(agent, [both, "done"]);
    expect((await answering("go", true, "too late"))?.answer).toBe("done");
    expect([refunds, verdicts(), eventsOf("warning")]).toMatchObject([[], [{ approve: false }], []]);
    expect(model.requests.at(-1)?.rawBody).toContain("too late");
  });

  test.each([
    ["a stream that breaks", { text: "Refunded it.", cut: true }, unknown],
    ["a server's error", { error: { status: 500 } }, unknown],
    ["a rate limit, which came first", { error: { status: 429 } }, [{ approve: true }]],
  ])("the retry after %s makes no second call", async (_name, failure, expected) => {
    const { answering, refunds, verdicts } = await hostedRig(agent, [ASKING, failure, "done"]);
    expect((await answering("go", true))?.answer).toBe("done");
    expect([refunds.length, verdicts()]).toMatchObject([1, expected]);
  });

  test.each(["takes the session over", "aborts"])("nor does a host that %s in mid-reply", async (how) => {
    const { session, open, refunds, verdicts } = await hostedRig(agent, [ASKING, { hang: true }, "done", "more"]);
    await session.send("go");
    await session.answer((await session.paused())[0]!.id, true);
    await until(() => refunds.length);
    if (how === "aborts") await session.abort().then(() => session.send("well?"));
    const host = how === "aborts" ? session : await open();
    expect([(await host.wait())?.answer, (await host.prompt("again")).answer]).toEqual(["done", "more"]);
    expect([refunds.length, verdicts()]).toMatchObject([1, unknown]);
  });

  test("nor does the next message, when the reply with its result was dropped", async () => {
    const { session, refunds, verdicts } = await hostedRig(agent, [ASKING, call("gate"), "done"]);
    await session.send("go");
    await session.answer((await session.paused())[0]!.id, true);
    await until(() => refunds.length);
    await session.paused();
    await session.abort();
    expect([(await session.prompt("well?")).answer, refunds.length, verdicts().length]).toEqual(["done", 1, 1]);
  });

  test("an approval that never got through lapses with its run, also after an undo and in a fork", async () => {
    const limited = Array<Step>(6).fill({ error: { status: 429 } });
    const { answering, open, store, refunds, verdicts } = await hostedRig(agent, [ASKING, ...limited]);
    expect((await answering("go", true))?.reason).toBe("error");
    await forkSession(store, "s", "fork");
    for (const name of ["s", "s", "fork"]) {
      const host = await open(name);
      expect((await host.prompt("never mind")).reason).toBe("completed");
      expect([refunds, verdicts()]).toMatchObject([
        [],
        [{ approve: false, reason: expect.stringContaining("lapsed") }],
      ]);
      await undoSession(store, name);
    }
  });

  test("an abort during its approval leaves a session that answers", async () => {
    const { session, refunds, eventsOf } = await hostedRig(agent, [ASKING, "done"]);
    await session.send("go");
    await session.paused();
    await session.abort();
    expect([(await session.prompt("well?")).answer, refunds, eventsOf("warning")]).toEqual(["done", [], []]);
  });
}
