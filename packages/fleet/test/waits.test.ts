import { inspectSession, listSessions, type SessionOptions, subagentTool } from "@fairlead/live-session/host";
import type { Script } from "@fairlead/llm-sse-bridge/testing";
import { until } from "@fairlead/testkit";
import { hasPostgres, type Postgres, startPostgres } from "@fairlead/testkit/postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openFleet, type WorkerOptions } from "../src/index.ts";
import { bound, EXPIRE, setUpFleet } from "./support/set-up.ts";

const call = (name: string, input = {}) => ({ toolCalls: [{ name, arguments: input }] });
const task = { name: "t", text: "act" };

describe.skipIf(!hasPostgres())("a task that waits", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.close());

  /** The model calls the tool that the first message names, and then repeats its result. Only `act` needs approval. */
  const script: Script = ({ turn, history }) =>
    turn === 0 ? call(history[0].text, { prompt: "act" }) : history.findLast(({ role }) => role === "tool")!.text;

  async function setUp() {
    const rig = await setUpFleet(server, script);
    const acted: string[] = [];
    const deadline = { at: 0 };
    const tool = { description: "A tool", inputSchema: { type: "object" } };
    const options: Partial<SessionOptions> = {
      approve: ({ name }) => name !== "act" || { wait: true },
      tools: [
        subagentTool(),
        { ...tool, name: "act", execute: (_input, { callId }) => (acted.push(callId), "acted") },
        {
          ...tool,
          name: "sleep",
          idempotent: true,
          execute: async (_input, { waitFor }) =>
            JSON.stringify(await waitFor({ kind: "timer", deadline: deadline.at })),
        },
      ],
    };
    const openTask: WorkerOptions["open"] = (context) => rig.open({ ...context, ...options });
    return {
      ...rig,
      acted,
      deadline,
      openTask,
      worker: (own: Partial<WorkerOptions> = {}) => rig.worker({ open: openTask, concurrency: 1, ...own }),
      waitId: async () => (await rig.reaches("waiting")).waits[0].id,
      starts: () => rig.events.filter(({ type, name }) => type === "task_started" && name === "t").length,
      jobs: () => rig.sql("SELECT FROM fairlead_queue.job"),
    };
  }

  test("lists 20 of its waits as a session does, the soonest deadline first", async () => {
    const calls = Array.from({ length: 21 }, (_, n) => ({ name: "sleep", arguments: { n, text: "x".repeat(300) } }));
    const { fleet, worker, reaches, open, store } = await setUpFleet(server, [{ toolCalls: calls }]);
    const tomorrow = Date.now() + 86_400_000;
    const execute = ({ n }, { waitFor }) => waitFor({ kind: "timer", deadline: tomorrow - n });
    const tools = [{ name: "sleep", description: "Sleeps", inputSchema: {}, readOnly: true, execute }];
    await fleet.submit([task]);
    await worker({ open: (context) => open({ ...context, tools, maxParallelToolCalls: 21 }) });
    const { waits } = await reaches("waiting");
    expect(waits.map(({ deadline }) => tomorrow - deadline)).toEqual(Array.from({ length: 20 }, (_, n) => 20 - n));
    expect(waits[0].preview).toBe(`${JSON.stringify(calls[20].arguments).slice(0, 200)}…`);
    expect(await listSessions(store)).toMatchObject([{ waits }]);
  });

  test("holds no slot, and answers that race queue it once, with one of them counting", async () => {
    const { fleet, worker, reaches, acted, waitId, starts, jobs } = await setUp();
    await fleet.submit([task, { name: "other", text: "act" }]);
    const first = await worker();
    const id = await waitId();
    expect(await reaches("waiting", "other")).toMatchObject({ waits: [{ kind: "approval", name: "act" }] });
    await first.close();
    await expect(fleet.answer("t", id, 7)).rejects.toMatchObject({ code: "invalid_option" });
    await expect(fleet.answer("t", "other", true)).rejects.toMatchObject({ code: "not_found" });
    expect(await jobs()).toEqual([]);

    const answers = [true, "no", true, "no"];
    const given = await Promise.allSettled(answers.map((answer) => fleet.answer("t", id, answer)));
    const counted = answers.filter((_, index) => given[index].status === "fulfilled");
    expect(counted).toEqual([counted[0], counted[0]]);
    expect(await jobs()).toHaveLength(1);
    await worker();
    await reaches("completed");
    await fleet.answer("t", id, counted[0]);
    expect([acted.length, starts(), await jobs()]).toEqual([Number(counted[0] === true), 2, []]);
  });

  test("is woken though its answerer dies before the wait's log has the answer", async () => {
    const { fleet, url, store, worker, reaches, acted, waitId } = await setUp();
    await fleet.submit([task]);
    await worker();
    const id = await waitId();
    await using dying = await openFleet({ url, store: { ...bound(store), openLog: () => new Promise(() => {}) } });
    void dying.answer("t", id, true).catch(() => {});
    await reaches("completed");
    expect(acted).toHaveLength(1);
  });

  test.each(["answer", "abort", "death"])(
    "misses no %s between its session's closing and its own rest",
    async (what) => {
      const { fleet, store, worker, reaches, openTask, sql, acted, waitId } = await setUp();
      const [closed, goOn] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
      await fleet.submit([task]);
      await worker({
        async open(context) {
          const session = await openTask(context);
          return { session, [Symbol.asyncDispose]: () => session.close().then(() => (closed.resolve(), goOn.promise)) };
        },
      });
      await closed.promise;
      const { id } = (await inspectSession(store, "t"))!.waits[0];
      if (what === "death") await sql(EXPIRE);
      else await (what === "answer" ? fleet.answer("t", id, true) : fleet.abort("t"));
      goOn.resolve();
      if (what === "death") await fleet.answer("t", await waitId(), true);
      await reaches(what === "abort" ? "aborted" : "completed");
      await until(async () => (await inspectSession(store, "t"))?.status === "idle");
      expect(acted).toHaveLength(Number(what !== "abort"));
    },
  );

  test("is queued by its deadline, unless an answer has done so", async () => {
    const { fleet, worker, reaches, deadline, waitId, starts, jobs } = await setUp();
    deadline.at = 8e15;
    await fleet.submit([{ name: "t", text: "sleep" }]);
    await worker();
    const id = await waitId();
    expect(await jobs()).toHaveLength(1);
    await fleet.answer("t", id, { early: "\0" });
    expect((await reaches("completed")).result?.answer).toContain('"early":"\\u0000"');
    expect([starts(), await jobs()]).toEqual([2, []]);

    deadline.at = Date.now() + 1500;
    await fleet.submit([{ name: "late", text: "sleep" }]);
    expect((await reaches("completed", "late")).result?.answer).toContain('"isExpired":true');
  });

  test("takes a steer and waits on, for its child, whose approval is answered at the task", async () => {
    const { fleet, worker, reaches, messages, acted, waitId, model } = await setUp();
    await fleet.submit([{ name: "t", text: "task" }]);
    await worker();
    expect((await reaches("waiting")).waits).toMatchObject([{ name: "act", session: expect.stringMatching(/^t\./) }]);
    await fleet.steer("t", "also this");
    const id = await waitId();
    expect(await messages()).toEqual(["task", "also this"]);
    await fleet.answer("t", id, true);
    expect((await reaches("completed")).result?.answer).toBe("acted");
    expect(acted).toHaveLength(1);
    expect(model.requests.at(-1)!.history.map(({ text }) => text)).toContain("also this");
  });

  test.each(["abort", "remove"] as const)("ends with its waits and children on %s, with no worker", async (verb) => {
    const { fleet, store, worker, waitId, jobs } = await setUp();
    await fleet.submit([{ name: "t", text: "task" }]);
    const first = await worker();
    const id = await waitId();
    await first.close();
    await fleet[verb]("t");
    const ended = { status: "idle", lastReason: "aborted" };
    expect(await listSessions(store)).toMatchObject(verb === "abort" ? [ended, ended] : []);
    await expect(fleet.answer("t", id, true)).rejects.toThrow(/has ended|no task/);
    expect([await store.list({ prefix: "wait/" }), await jobs()]).toEqual([[], []]);
  });
});
