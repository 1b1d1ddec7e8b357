import { AsyncLocalStorage } from "node:async_hooks";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openMemoryStore } from "@fairlead/durable-outbox";
import type { ScriptedRequest } from "@fairlead/llm-sse-bridge/testing";
import { openSnapshots } from "@fairlead/snapshots";
import { tempDir, until } from "@fairlead/testkit";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { answerWait, readSession, undoSession } from "../src/host.ts";
import type { AgentFactory, OwnCall, OwnCallContext, OwnResult } from "../src/runner.ts";
import { type ChatMessage, ownAgent } from "./support/agents.ts";
import { call, localRunner, setUp } from "./support/harness.ts";

type Work = (input: Record<string, unknown>, context: OwnCallContext) => OwnResult | Promise<OwnResult>;
const OFFERED = [{ type: "function", function: { name: "charge" } }];
const ok = (content: string): OwnResult => ({ content, isError: false });
const hang = (signal?: AbortSignal) =>
  new Promise<OwnResult>((end) => signal?.addEventListener("abort", () => end(ok("cut"))));

/** An agent with the tool `charge` of its own. With `traits: "silent"` it tells the host nothing. */
function charging(work: Work, traits: Partial<OwnCall> | "silent" = {}, extra = {}): AgentFactory {
  return (setup) =>
    ownAgent(
      async ({ messages, ask }) => {
        while (messages.at(-1)?.role !== "assistant") {
          const reply = await ask(messages, { tools: OFFERED });
          const results = (reply.tool_calls ?? []).map(async ({ id, function: made }): Promise<ChatMessage> => {
            const input = JSON.parse(made.arguments);
            const { content, value } =
              traits === "silent"
                ? await work(input, {} as OwnCallContext)
                : await setup.runTool({ id, name: made.name, arguments: input, ...traits }, (ctx) => work(input, ctx));
            return { role: "tool", tool_call_id: id, content: value ? JSON.stringify(value) : content };
          });
          messages.push(reply, ...(await Promise.all(results)));
        }
      },
      { announcesCalls: traits !== "silent", ...extra },
    )(setup);
}

/** Charges once, unless it has a result or has been told of one. */
const chargeOnce = ({ history }: ScriptedRequest) =>
  history.length > 1 ? `saw: ${history.at(-1)!.text}` : call("charge", { amount: 5 });
const two = { toolCalls: ["a", "b"].map((id) => ({ id, name: "charge", arguments: { id } })) };

async function rig(agent: AgentFactory, options = {}, script: Parameters<typeof setUp>[0] = chargeOnce) {
  const [runner, store] = [localRunner(agent), openMemoryStore()];
  return { ...(await setUp(script, { runner, store, name: "s", submit: false, ...options })), runner, store };
}

/** The commit of a reply hangs until a call has been announced, and then both fail. */
function losingReplies() {
  const store = openMemoryStore();
  const openLog = store.openLog.bind(store);
  const announced = Promise.withResolvers<void>();
  store.openLog = async (...given) => {
    const log = await openLog(...given);
    const appendAll = log.appendAll.bind(log);
    log.appendAll = async (records, options) => {
      const types = records.map(({ type }) => type);
      if (types.includes("tool_call")) announced.resolve();
      if (!types.includes("model_reply") && !types.includes("tool_call")) return appendAll(records, options);
      await announced.promise;
      throw new Error("The disk is gone");
    };
    return log;
  };
  return store;
}

async function folder() {
  const workspace = join(tempDir(), "work");
  mkdirSync(workspace);
  const snapshots = await openSnapshots({ workspace, path: join(workspace, "../store") });
  onTestFinished(() => snapshots.close());
  return { workspace, snapshots };
}

describe("a call that the agent announces", () => {
  test("is durable before it starts, and shows as any call does", async () => {
    const { session, store, eventsOf } = await rig(
      charging(async (_input, { progress, callId, idempotencyKey }) => {
        progress("working");
        const stored = await Array.fromAsync(readSession(store, "s"));
        return { ...ok("paid"), value: { last: stored.at(-1)?.type, callId, keyLength: idempotencyKey.length } };
      }),
    );
    expect((await session.prompt("go")).answer).toBe('saw: {"last":"tool_call","callId":"call_1","keyLength":32}');
    expect(eventsOf("tool_call")).toMatchObject([{ name: "charge", arguments: { amount: 5 }, runsInAgent: true }]);
    expect(eventsOf("tool_output")).toMatchObject([{ callId: "call_1", text: "working" }]);
    expect(eventsOf("tool_result")).toMatchObject([{ content: "paid", isError: false }]);
  });

  test("shares a commit with its reply, and does not start if that fails", async () => {
    const store = losingReplies();
    let charges = 0;
    const agent = charging(() => ok(String(++charges)));
    const { session } = await rig(agent, { store });
    await expect(session.prompt("go")).rejects.toThrow("The disk is gone");
    expect(charges).toBe(0);
  });

  test("may never be made, as with bad arguments, yet no model call passes its reply's commit", async () => {
    const agent: AgentFactory = (setup) =>
      ownAgent(
        async ({ messages, ask }) => {
          const reply = await ask(messages, { tools: OFFERED });
          messages.push(reply, { role: "tool", tool_call_id: reply.tool_calls![0]!.id, content: "bad arguments" });
          const again = ask(messages, { tools: OFFERED });
          // This only ends the wait for the commit, once the host has the request.
          const ending = new Promise(setImmediate).then(() =>
            setup.runTool({ name: "end", arguments: {} }, () => ok("")),
          );
          await Promise.all([again, ending]);
        },
        { announcesCalls: true },
      )(setup);
    const { open, upstream } = await rig(agent);
    const sent = vi.spyOn(upstream, "call");
    await expect((await open({ store: losingReplies() })).prompt("go")).rejects.toThrow("The disk is gone");
    expect(sent).toHaveBeenCalledOnce();
  });

  test.each([
    ["refused", { approve: () => "too much" }, { answer: "saw: The user did not allow this call: too much" }],
    ["over the limit", { maxToolCalls: 0 }, { reason: "budget" }],
  ])("does not run when it is %s", async (_name, options, result) => {
    let charges = 0;
    const { session } = await rig(
      charging(() => ok(String(++charges))),
      options,
    );
    expect([await session.prompt("go"), charges]).toMatchObject([result, 0]);
  });

  test.each(["runner", "host"])(
    "has an unknown outcome after the loss of its %s, and does not run again",
    async (lost) => {
      let charges = 0;
      const { session, runner, open, eventsOf } = await rig(charging(() => (charges++, hang())));
      await session.send("go");
      await until(() => charges);
      if (lost === "runner") runner.kill();
      const result = await (lost === "runner" ? session : await open()).wait();
      expect([result?.answer, charges]).toEqual([expect.stringMatching(/^saw: outcome unknown/), 1]);
      expect(eventsOf("tool_result").at(-1)).toMatchObject({ callId: "call_1", outcome: "unknown" });
    },
  );

  test("gives its first result, value included, when the agent asks again", async () => {
    const runs: unknown[] = [];
    const work: Work = ({ id }) => (
      runs.push(id), id === "b" && runs.length < 3 ? hang() : { ...ok("x"), value: { id } }
    );
    const { session, runner, eventsOf, last } = await rig(charging(work, { idempotent: true }), {}, [two, "done"]);
    await session.send("go");
    await until(() => eventsOf("tool_result").length);
    runner.kill();
    await session.wait();
    expect([runs, last().slice(-2)]).toEqual([
      ["a", "b", "b"],
      ['tool: {"id":"a"}', 'tool: {"id":"b"}'],
    ]);
  });

  test("that needs approval waits with no runner, and runs once under the next host", async () => {
    let charges = 0;
    const { session, runner, open, store } = await rig(charging(() => ok(`no. ${++charges}`), { needsApproval: true }));
    await session.send("go");
    const [wait] = await session.paused();
    await until(() => runner.live() === 0);
    expect([wait, session.status, charges]).toMatchObject([{ kind: "approval", name: "charge" }, "waiting", 0]);
    await session.close();
    await answerWait(store, "s", wait!.id, true);
    expect((await (await open()).wait())?.answer).toBe("saw: no. 1");
  });

  test("that starts with its siblings does not start while one of them waits", async () => {
    const runs: unknown[] = [];
    const agent = charging(({ id }) => (runs.push(id), ok("paid")), { startsWithSiblings: true });
    const approve = ({ arguments: input }) => input.id === "a" || { wait: true };
    const { session, last } = await rig(agent, { approve }, [two, "done"]);
    await session.send("go");
    const [wait] = await session.paused();
    expect(runs).toEqual([]);
    await session.answer(wait!.id, "no");
    await session.wait();
    expect([runs, last().slice(-2)]).toEqual([["a"], ["tool: paid", "tool: The user did not allow this call: no"]]);
  });

  test("is allowed to finish by a close with a grace", async () => {
    const [started, release] = [Promise.withResolvers<void>(), Promise.withResolvers<OwnResult>()];
    const { session, open, model } = await rig(charging(() => (started.resolve(), release.promise)));
    await session.send("go");
    await started.promise;
    const closed = session.close({ graceMs: 60_000 });
    release.resolve(ok("paid"));
    await closed;
    expect(model.requests).toHaveLength(1);
    expect((await (await open()).wait())?.answer).toBe("saw: paid");
  });

  test("hears of an abort", async () => {
    let hasStarted = false;
    const { session, eventsOf } = await rig(charging((_input, { signal }) => ((hasStarted = true), hang(signal))));
    await session.send("go");
    await until(() => hasStarted);
    await session.abort();
    expect([eventsOf("tool_result"), eventsOf("result")]).toMatchObject([
      [{ content: "cut" }],
      [{ reason: "aborted" }],
    ]);
  });

  test("has its files, which an undo takes back", async () => {
    const { workspace, snapshots } = await folder();
    const work = () => (writeFileSync(join(workspace, "receipt"), "5"), ok("paid"));
    const { session, store, eventsOf } = await rig(charging(work, { writes: ["receipt"] }), { snapshots });
    const changes = [{ path: "receipt", kind: "added" }];
    expect((await session.prompt("go")).files).toMatchObject({ isCovered: true, changes });
    expect(eventsOf("tool_result")[0]?.files?.changes).toEqual(changes);
    await undoSession(store, "s", { snapshots });
    expect(readdirSync(workspace)).toEqual([]);
  });

  test.each([false, true])(
    "never runs twice, wherever runners and hosts are lost (by prompt: %s)",
    async (resumesByPrompt) => {
      // A step counts as made once the model has any word of it.
      const script = ({ history }: ScriptedRequest) => {
        const said = JSON.stringify(history.map(({ text, toolCalls }) => [text, toolCalls]));
        const next = [0, 1, 2, 3, 4, 5].filter((step) => !said.includes(`step-${step}`)).slice(0, 2);
        const toolCalls = next.map((step) => ({ name: "charge", arguments: { step: `step-${step}` } }));
        return next.length > 0 ? { toolCalls } : "done";
      };
      const faults = fc.array(fc.record({ afterEvents: fc.integer({ min: 1, max: 9 }), isHost: fc.boolean() }), {
        maxLength: 4,
      });
      const property = fc.asyncProperty(faults, fc.boolean(), async (planned, asks) => {
        const [runs, left] = [[] as unknown[], planned.map((fault) => ({ ...fault }))];
        const work: Work = async ({ step }) => (runs.push(step), await new Promise(setImmediate), ok("paid"));
        const agent = charging(work, {}, { resumesByPrompt });
        const onEvent = (event: object) => {
          if (!("seq" in event) || !left[0] || --left[0].afterEvents > 0) return;
          if (left.shift()?.isHost) current = current.then(() => made.open());
          else if (made.runner.starts() > 0) made.runner.kill();
        };
        const options = { onEvent, maxRunnerLosses: 20, ...(asks && { approve: () => true }) };
        const unstarted = left.splice(0);
        const made = await rig(agent, options, script);
        let current = Promise.resolve(made.session);
        await made.session.send("go");
        left.push(...unstarted);
        let result;
        while (!result) result = await (await current).wait().catch(() => new Promise<void>((go) => setImmediate(go)));
        left.length = 0;
        expect([result.answer, runs]).toEqual(["done", [...new Set(runs)]]);
        await (await current).close();
      });
      await fc.assert(property, { numRuns: 25 });
    },
  );
});

describe("a call that the agent does not announce", () => {
  test("is journalled from the next request, and the run is not said to be covered", async () => {
    const { workspace, snapshots } = await folder();
    const work = () => (writeFileSync(join(workspace, "receipt"), "5"), ok("paid"));
    const { session, store, eventsOf } = await rig(charging(work, "silent"), { snapshots });
    expect((await session.prompt("go")).files?.isCovered).toBe(false);
    expect(eventsOf("tool_call")).toMatchObject([{ name: "charge", runsInAgent: true, isUnannounced: true }]);
    expect(eventsOf("tool_result")).toEqual([expect.not.objectContaining({ outcome: expect.anything() })]);
    await expect(undoSession(store, "s", { snapshots })).rejects.toMatchObject({ code: "not_covered" });
  });

  test("is not covered when the run is aborted in the middle of it", async () => {
    let charges = 0;
    const { session, runner, eventsOf } = await rig(
      charging(() => (charges++, hang()), "silent"),
      await folder().then(({ snapshots }) => ({ snapshots })),
    );
    await session.send("go");
    await until(() => charges);
    const aborted = session.abort();
    runner.kill();
    await aborted;
    expect([eventsOf("tool_result"), eventsOf("result")]).toMatchObject([
      [{ outcome: "unknown" }],
      [{ files: { isCovered: false } }],
    ]);
  });

  test.each(["runner", "host"])("is not replayed after the loss of its %s: the model is told", async (lost) => {
    let charges = 0;
    const { session, runner, open, eventsOf } = await rig(charging(() => (charges++, hang()), "silent"));
    await session.send("go");
    await until(() => charges);
    if (lost === "runner") runner.kill();
    const result = await (lost === "runner" ? session : await open()).wait();
    expect([result?.answer, charges]).toEqual([expect.stringContaining('- charge {"amount":5}: outcome unknown'), 1]);
    expect(eventsOf("warning")).toEqual([]);
  });
});

describe("several models", () => {
  const naming = (...ids: string[]) =>
    localRunner(
      ownAgent(async ({ ask }) => {
        for (const model of ids) await ask("hi", { model });
      }),
    );
  const reply = { text: "hi", usage: { inputTokens: 1e6, outputTokens: 0 } };
  const priced = (id: string, input: number) => ({ id, price: { input, output: 0 } });

  test("each has its price, under one budget", async () => {
    const options = { model: priced("big", 10), models: [priced("small", 1)], maxCost: 11 };
    const { session, model, eventsOf } = await setUp(() => reply, {
      runner: naming("small", "big", "small"),
      ...options,
    });
    expect(await session.prompt("go")).toMatchObject({ reason: "budget", usage: { cost: 11 } });
    expect(model.requests.map(({ body }) => body.model)).toEqual(["small", "big"]);
    expect(eventsOf("model_reply").map((event) => event.model)).toEqual(["small", undefined]);
  });

  test.each([
    [{ models: ["small"] }, 'The model "other" is not one of this session\'s'],
    [{ model: priced("big", 1), models: (id) => ({ id }), maxCost: 1 }, 'maxCost needs the price of "other"'],
  ])("one that is not allowed is refused, not replaced", async (options, error) => {
    const { session, model } = await setUp(() => reply, { runner: naming("other"), ...options });
    expect([(await session.prompt("go")).error, model.requests]).toEqual([expect.stringContaining(error), []]);
  });
});

describe("what a call that the agent runs can reach", () => {
  const SEEN = { name: "seen", schema: z.object({ count: z.int() }) };

  test("a wait outlasts its runner and its host, and the call keeps its key", async () => {
    const keys = new Set<string>();
    const work: Work = async (_input, { waitFor, idempotencyKey }) => {
      keys.add(idempotencyKey);
      return ok(String((await waitFor({ kind: "question", details: { ask: "Which card?" } })).answer));
    };
    const { session, runner, open, store, eventsOf } = await rig(charging(work, { idempotent: true }));
    await session.send("go");
    const [wait] = await session.paused();
    await until(() => runner.live() === 0);
    expect([wait, eventsOf("wait_settled")]).toMatchObject([{ id: "call_1.1", details: { ask: "Which card?" } }, []]);
    await session.close();
    await answerWait(store, "s", wait!.id, "visa");
    expect([(await (await open()).wait())?.answer, keys.size]).toEqual(["saw: visa", 1]);
  });

  test("a wait that is open when its runner is killed stays open", async () => {
    const work: Work = async (_input, { waitFor }) => ok(String((await waitFor({ kind: "question" })).answer));
    const onEvent = (event: { type: string }) => event.type === "wait_opened" && made.runner.kill();
    const made = await rig(charging(work, { idempotent: true }), { onEvent });
    await made.session.send("go");
    const [wait] = await made.session.paused();
    await made.session.answer(wait!.id, "visa");
    expect((await made.session.wait())?.answer).toBe("saw: visa");
  });

  test.each<[string, Partial<OwnCall>, Work, string]>([
    [
      "a call that is not idempotent waits",
      {},
      (_, { waitFor }) => waitFor({ kind: "q" }).then(() => ok("")),
      "idempotent",
    ],
    ["a note does not fit", {}, (_, { notes }) => notes.set(SEEN, "k", { count: 0.5 }).then(() => ok("")), "count"],
    [
      "a note is the host's",
      {},
      (_, { notes }) => notes.all({ ...SEEN, name: "fairlead.job" }).then(() => ok("")),
      "is the host's own",
    ],
    [
      "it gives up a wait",
      { idempotent: true },
      (_, { waitFor }) => waitFor({ kind: "q", signal: AbortSignal.abort(new Error("gave up")) }).then(() => ok("")),
      "gave up",
    ],
  ])("there is an error when %s", async (_name, traits, work, error) => {
    expect((await (await rig(charging(work, traits))).session.prompt("go")).answer).toContain(error);
  });

  test("it runs in the async context of the code that announced it", async () => {
    const local = new AsyncLocalStorage<string>();
    const agent: AgentFactory = (setup) =>
      charging(() => ok(String(local.getStore())))({
        ...setup,
        runTool: (...given) => local.run("mine", () => setup.runTool(...given)),
      });
    expect((await (await rig(agent)).session.prompt("go")).answer).toBe("saw: mine");
  });

  test("notes are stored with its result, and the next call reads them", async () => {
    const work: Work = async (_input, { notes }) => {
      await notes.set(SEEN, "k", { count: ((await notes.get(SEEN, "k"))?.count ?? 0) + 1 });
      return ok(JSON.stringify([...(await notes.all(SEEN))]));
    };
    const { session, last } = await rig(charging(work), {}, [call("charge", {}), call("charge", {}), "done"]);
    await session.prompt("go");
    expect([last().at(-1), session.notes.get(SEEN, "k")]).toEqual(['tool: [["k",{"count":2}]]', { count: 2 }]);
  });

  test("notes count towards what a runner may write", async () => {
    const work: Work = async (_input, { notes }) => {
      for (let count = 0; ; count++) await notes.set(SEEN, "k", { count }).then(() => notes.save());
    };
    const { session } = await rig(charging(work), { maxRunnerBytes: 20_000 });
    expect((await session.prompt("go")).error).toContain("maxRunnerBytes");
  });
});

test("the model is told of the calls in a step that its agent dropped when it failed", async () => {
  const agent: AgentFactory = (setup) =>
    ownAgent(
      async ({ messages, ask }) => {
        const reply = await ask(messages, { tools: OFFERED });
        const [made] = reply.tool_calls ?? [];
        if (!made) return;
        await setup.runTool({ id: made.id, name: "charge", arguments: { amount: 5 } }, () => ok("paid"));
        throw new Error("a hook failed");
      },
      { announcesCalls: true },
    )(setup);
  const { session } = await rig(agent);
  expect((await session.prompt("go")).error).toBe("a hook failed");
  expect((await session.prompt("again")).answer).toContain('- charge {"amount":5}: paid');
});

test.each([
  [true, { error: expect.stringContaining('"other" is not one of this session\'s') }],
  [false, { reason: "completed" }],
])("without `models`, another model is refused only if the agent means its name (%s)", async (namesModels, result) => {
  const { session } = await rig(
    ownAgent(({ ask }) => ask("hi", { model: "other" }), { namesModels }),
    {},
    ["hi"],
  );
  expect(await session.prompt("go")).toMatchObject(result);
});
