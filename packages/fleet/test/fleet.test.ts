import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { deleteSession, openSession, type Runner } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import type { Script } from "@fairlead/llm-sse-bridge/testing";
import { tempDir, until } from "@fairlead/testkit";
import { hasPostgres, type Postgres, startPostgres } from "@fairlead/testkit/postgres";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openFleet } from "../src/index.ts";
import { bound, EXPIRE, runner, setUpFleet } from "./support/set-up.ts";

describe.skipIf(!hasPostgres())("a fleet", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.close());

  const setUp = (script?: Script, dump?: string) => setUpFleet(server, script, dump);
  const task = { name: "t", text: "the task" };

  test("a name is queued once however many submit it, and a clash queues nothing", async () => {
    const { fleet, url, store, open, sql } = await setUp();
    await using rival = await openFleet({ url, store });
    const tasks = Array.from({ length: 450 }, (_, index) => ({ name: `t'${index}`, text: "x" }));
    const submitted = await Promise.all([fleet.submit(tasks), rival.submit(tasks)]);
    expect(submitted.flat().filter(({ isNew }) => isNew)).toHaveLength(450);
    await (await open({ name: "mine" })).close();
    for (const clash of [
      { ...tasks[0], text: "y" },
      { ...tasks[0], settings: { a: 1 } },
      { name: "mine", text: "x" },
      task,
    ]) {
      await expect(fleet.submit([task, clash])).rejects.toMatchObject({ code: "name_taken" });
    }
    expect(await fleet.list()).toHaveLength(450);
    expect(await sql("SELECT FROM fairlead_queue.job")).toHaveLength(450);
  });

  test("steers that race with the task's end each arrive once, in order and unchanged", async () => {
    const { fleet, worker, reaches, messages } = await setUp();
    await Promise.all([worker(), worker()]);
    const texts = ['nul \0, half \ud800 and "quotes"', ...Array.from({ length: 25 }, (_, index) => `steer ${index}`)];
    await fleet.submit([{ name: "t", text: texts[0] }]);
    for (const [index, text] of texts.slice(1).entries()) {
      await fleet.steer("t", text, { id: `id${index}` });
      await new Promise((resolve) => setTimeout(resolve, (index * 17) % 90));
      await fleet.steer("t", text, { id: `id${index}` });
    }
    await reaches("completed");
    expect(await messages()).toEqual(texts);
  });

  test("a message that is journalled but cannot be crossed off is not journalled again", async () => {
    const { fleet, worker, reaches, messages, sql, events } = await setUp();
    await sql(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END';
      CREATE TRIGGER refuse BEFORE DELETE ON fairlead_fleet.inbox EXECUTE FUNCTION refuse()`);
    await fleet.submit([task]);
    await worker();
    await until(() => events.some(({ type }) => type === "task_requeued"));
    expect(await messages()).toEqual(["the task"]);
    await sql("DROP FUNCTION refuse CASCADE");
    await reaches("completed");
    expect(await messages()).toEqual(["the task"]);
  });

  test("a worker that opens a session after losing its lease journals nothing, and the task still ends", async () => {
    let isLate = false;
    const { fleet, worker, reaches, sql, model, store } = await setUp(() => (isLate ? "done" : { hang: true }));
    const [asleep, woken] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    await fleet.submit([{ ...task, leaseMs: 3_600_000 }]);
    const late = await worker({
      concurrency: 1,
      store: {
        ...bound(store),
        openLog: (name) => (asleep.resolve(), woken.promise.then(() => store.openLog(name))),
      },
    });
    await asleep.promise;
    await sql(EXPIRE);
    await worker();
    await until(() => model.requests.length === 1);
    // A model call does not wait for the records before it.
    const { head } = await until(async () => {
      const records = await Array.fromAsync(store.read("session/t"));
      return JSON.stringify(records).includes('"runner_started"') && store.stat("session/t");
    });
    isLate = true;
    woken.resolve();
    await until(() => model.requests[0].clientLeft);
    await late.close();
    expect(await store.stat("session/t")).toMatchObject({ head });
    await reaches("completed");
  });

  test("a task that keeps costing workers is parked", async () => {
    const { fleet, worker, reaches, sql, model } = await setUp(() => ({ hang: true }));
    await fleet.submit([{ ...task, maxFailures: 2 }]);
    await worker();
    for (const attempt of [1, 2]) {
      await until(() => model.requests.length === attempt);
      await sql(EXPIRE);
    }
    expect(await reaches("parked")).toMatchObject({
      failures: 2,
      problem: expect.stringContaining("died or was cut off"),
    });
  });

  test("one worker that cannot open a task does not park it while another is only busy", async () => {
    const { fleet, worker, reaches, sql } = await setUp(({ history }) =>
      history[0].text === "long" ? { hang: true } : "done",
    );
    await fleet.submit([{ name: "long", text: "long" }]);
    await worker({ concurrency: 1 });
    await reaches("running", "long");
    let refusals = 0;
    await worker({ open: () => Promise.reject(new Error(`no key ${++refusals}`)) });
    // Workers that have come and gone must not crowd the live ones out.
    await sql(`INSERT INTO fairlead_queue.instance SELECT (jsonb_populate_record(i, jsonb_build_object(
        'id', gen_random_uuid(), 'started_on', now() - interval '1 hour', 'stopped_on', now()))).*
      FROM fairlead_queue.instance i, generate_series(1, 500)`);
    await fleet.submit([{ ...task, maxFailures: 1 }]);
    await until(() => refusals >= 2);
    await fleet.abort("long");
    await reaches("aborted", "long");
    await reaches("completed");
  });

  test("a run that fails is parked with the provider's reason, and goes on when retried", async () => {
    const { fleet, worker, reaches } = await setUp([{ error: { status: 400, message: "no such model" } }, "done"]);
    await fleet.submit([task]);
    await worker();
    expect((await reaches("parked")).problem).toContain("no such model");
    await fleet.retry("t");
    expect(await reaches("completed")).toMatchObject({ problem: undefined, result: { answer: "done" } });
    await expect(fleet.retry("t")).rejects.toMatchObject({ code: "wrong_status" });
  });

  test("an outage of the provider counts as one failure a run, and parks only a task that it outlasts", async () => {
    let failing = 2;
    const { fleet, worker, reaches, events, model } = await setUp(() =>
      failing-- > 0 ? { error: { status: 503, message: "overloaded" } } : "done",
    );
    await fleet.submit([{ ...task, maxFailures: 2 }]);
    await worker();
    const ended = await until(() => events.find(({ type }) => type === "task_ended"));
    expect(ended).toMatchObject({ status: "completed" });
    expect(events).toContainEqual({ type: "task_requeued", name: "t", problem: expect.stringContaining("overloaded") });

    failing = Infinity;
    await fleet.steer("t", "more");
    expect(await reaches("parked")).toMatchObject({ failures: 2, problem: expect.stringContaining("overloaded") });
    expect(model.requests).toHaveLength(7);
  });

  test.each(["retry", "steer"])("a steer that a failed run discarded reaches the model after a %s", async (how) => {
    const { fleet, worker, reaches, model } = await setUp();
    await fleet.submit([{ ...task, maxFailures: 1 }]);
    await fleet.steer("t", "the steer");
    const steered = Promise.withResolvers<void>();
    const broken = await worker({
      open: (context) =>
        openSession({
          ...context,
          onEvent: (event) => event.type === "user_message" && event.text === "the steer" && steered.resolve(),
          runner: { start: () => steered.promise.then(() => Promise.reject(new Error("no runner"))) },
          upstream: httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }),
          model: "m",
        }),
    });
    expect((await reaches("parked")).problem).toContain("no runner");
    await broken.close();
    await (how === "retry" ? fleet.retry("t") : fleet.steer("t", "go on"));
    await worker();
    await reaches("completed");
    expect(model.requests.at(-1)!.history.filter(({ text }) => text.includes("the steer"))).toHaveLength(1);
  });

  const noRunner = { runner: { start: () => Promise.reject(new Error("no runner")) }, maxRunnerLosses: 1 };

  test.each([
    ["a long Retry-After", { error: { status: 429 }, headers: { "retry-after": "3600" } }, {}],
    ["lost runners", "done", noRunner],
  ])("a task is queued again, not parked, after %s", async (_name, first, options) => {
    const { fleet, worker, events, open } = await setUp([first, "done", "done"]);
    await fleet.submit([task]);
    let opened = 0;
    await worker({ open: (context) => open({ ...context, ...(opened++ === 0 && options) }) });
    expect(await until(() => events.find(({ type }) => type === "task_ended"))).toMatchObject({ status: "completed" });
    expect(opened).toBe(2);
  });

  test.each([
    ["retry", ["the task", "done", "LONG", expect.stringContaining("Go on")]],
    ["steer", ["the task", "done", "LONG", "next"]],
    ["abort", ["the task", "done", "next"]],
  ])("a long steer that opened a run with no runner, and then a %s", async (how, expected) => {
    const { fleet, worker, reaches, model, open } = await setUp();
    const long = "x".repeat(2 ** 20 + 1);
    let isBroken = false;
    await fleet.submit([{ ...task, maxFailures: 1 }]);
    await worker({ open: (context) => open({ ...context, compaction: false, ...(isBroken && noRunner) }) });
    await reaches("completed");
    isBroken = true;
    await fleet.steer("t", long);
    await reaches("parked");
    isBroken = false;
    if (how === "abort") await fleet.abort("t");
    await (how === "retry" ? fleet.retry("t") : fleet.steer("t", "next"));
    await reaches("completed");
    expect(model.requests.at(-1)!.history.map(({ text }) => (text === long ? "LONG" : text.slice(0, 99)))).toEqual(
      expected,
    );
  });

  test("what a failed run discarded reaches the model though another run followed before it was settled", async () => {
    const { fleet, worker, reaches, model, open, sql } = await setUp();
    await fleet.submit([task]);
    await sql("DELETE FROM fairlead_fleet.inbox");
    const failed = await open({ name: "t", ...noRunner });
    await Promise.all([failed.send("the task"), failed.prompt("the steer")]);
    const later = await open({ name: "t" });
    await later.prompt("later").finally(() => later.close());
    await worker();
    await reaches("completed");
    const said = model.requests.at(-1)!.history.map(({ text }) => text);
    expect(said).toEqual(["later", "done", "the task", "the steer"]);
  });

  test("a task of the largest size is retried with a message that a session accepts", async () => {
    const { fleet, sql } = await setUp();
    await fleet.submit([{ name: "t", text: "x".repeat(8 * 2 ** 20 - 2) }]);
    await sql(`DELETE FROM fairlead_fleet.inbox;
      UPDATE fairlead_fleet.tasks SET status = 'parked', job = NULL, result = '{"reason":"error"}'`);
    await fleet.retry("t");
    expect(await sql("SELECT length(text) FROM fairlead_fleet.inbox")).toEqual([{ length: 8 * 2 ** 20 }]);
  });

  test("an abort ends a task whose worker has lost it, or gives it up, with no other worker", async () => {
    const { fleet, worker, events, sql } = await setUp();
    const opening = Promise.withResolvers<never>();
    let opened = 0;
    await fleet.submit([task, { ...task, name: "lost" }]);
    const only = await worker({ concurrency: 2, open: () => (opened++, opening.promise) });
    await until(() => opened === 2);
    const closed = only.close();
    await sql(`${EXPIRE} AND data->>'name' = 'lost'`);
    for (const name of ["t", "lost"]) await fleet.abort(name);
    opening.reject(new Error("no key"));
    await closed;
    expect(await fleet.list()).toMatchObject([{ status: "aborted" }, { status: "aborted" }]);
    expect(events).toContainEqual({ type: "task_ended", name: "t", status: "aborted" });
    expect(await sql("SELECT FROM fairlead_queue.job")).toEqual([]);
  });

  test("an abort that comes just as a run fails ends the task, and no new run is started", async () => {
    const { fleet, worker, open, reaches, model } = await setUp(() => ({ error: { status: 503 } }));
    await fleet.submit([task]);
    let isFirstWait = true;
    await worker({
      async open(context) {
        const session = await open(context);
        const wait = session.wait.bind(session);
        session.wait = async (options) => {
          if (!isFirstWait) return wait(options);
          isFirstWait = false;
          await wait();
          await fleet.abort("t");
          await until(() => options!.signal!.aborted);
          throw options!.signal!.reason;
        };
        return session;
      },
    });
    await reaches("aborted");
    expect(model.requests).toHaveLength(2);
  });

  test("an abort that comes just as a run fails discards what the run left, though a steer follows", async () => {
    const { fleet, worker, open, reaches, model } = await setUp();
    await fleet.submit([task]);
    const firstStart = Promise.withResolvers<never>();
    const isStarting = Promise.withResolvers<void>();
    let starts = 0;
    const start: Runner["start"] = (context) =>
      starts++ > 0 ? runner.start(context) : (isStarting.resolve(), firstStart.promise);
    await worker({
      async open(context) {
        const session = await open({ ...context, runner: { start }, maxRunnerLosses: 1 });
        const abort = session.abort.bind(session);
        session.abort = async () => {
          session.abort = abort;
          await fleet.steer("t", "next");
          firstStart.reject(new Error("no runner"));
          await session.wait();
          await abort();
        };
        return session;
      },
    });
    await isStarting.promise;
    await fleet.abort("t");
    await reaches("completed");
    expect(model.requests.at(-1)!.history.map(({ text }) => text)).toEqual(["next"]);
  });

  test("a removal that fails halfway can be repeated, and leaves no session", async () => {
    const { fleet, open, sql, store } = await setUp();
    await fleet.submit([task]);
    await (await open({ name: "t" })).close();
    await sql(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END';
      CREATE TRIGGER refuse BEFORE DELETE ON fairlead.logs EXECUTE FUNCTION refuse()`);
    await expect(fleet.remove("t")).rejects.toMatchObject({ code: "storage_failed" });
    await sql("DROP FUNCTION refuse CASCADE");
    await fleet.remove("t");
    expect([await fleet.list(), await store.list({ prefix: "session/" })]).toEqual([[], []]);
  });

  test("every call that waits can be aborted, and then changes nothing", async () => {
    const { fleet, url, sql } = await setUp();
    await fleet.submit([task]);
    const blocker = new pg.Client(url);
    await blocker.connect();
    await blocker.query("BEGIN; LOCK fairlead_fleet.tasks");
    const controller = new AbortController();
    const options = { signal: controller.signal };
    // More than there are connections, so that some wait for the lock and some for the pool.
    const calls = Promise.allSettled([
      fleet.steer("t", "more", options),
      fleet.remove("t", options),
      fleet.abort("t", options),
      fleet.retry("t", options),
      fleet.submit([{ ...task, name: "new" }], options),
      fleet.get("t", options),
      fleet.list(options),
      Array.fromAsync(fleet.follow("t", options)),
    ]);
    await until(async () => (await sql("SELECT FROM pg_locks WHERE NOT granted")).length >= 3);
    const reason = new Error("enough");
    controller.abort(reason);
    expect(await calls).toEqual(Array(8).fill({ status: "rejected", reason }));
    await blocker.end();
    expect(await fleet.list()).toMatchObject([{ name: "t", status: "queued" }]);
    expect(await sql("SELECT FROM fairlead_fleet.inbox")).toHaveLength(1);
  });

  test("a queued task is aborted with no worker, and a removed one frees its name", async () => {
    const { fleet, sql } = await setUp();
    await fleet.submit([task]);
    const followed = Array.fromAsync(fleet.follow("t"));
    await fleet.abort("t");
    expect([await followed, (await fleet.get("t")).status]).toEqual([[], "aborted"]);
    expect(await sql("SELECT FROM fairlead_queue.job")).toEqual([]);
    await fleet.remove("t");
    await expect(Array.fromAsync(fleet.follow("t"))).rejects.toMatchObject({ code: "not_found" });
    expect(await fleet.submit([task])).toEqual([{ name: "t", isNew: true }]);
  });

  test("a session that a user resumes or removes is not taken back", async () => {
    const { fleet, worker, reaches, open, store, model } = await setUp(() => ({ hang: true }));
    await fleet.submit([task, { ...task, name: "removed" }]);
    await worker();
    await until(() => model.requests.length === 2);
    await using mine = await open({ name: "t" });
    await deleteSession(store, "removed");
    expect((await reaches("parked")).problem).toContain("Another process");
    expect((await reaches("parked", "removed")).problem).toContain("was removed");
    expect(mine.status).toBe("running");
  });

  test("a task whose session a user has open stays queued, with no failure, until the user closes it", async () => {
    const { fleet, worker, reaches, open, messages } = await setUp();
    await fleet.submit([{ ...task, maxFailures: 1 }]);
    await worker();
    await reaches("completed");
    await using mine = await open({ name: "t" });
    await fleet.steer("t", "more");
    await until(async () => (await fleet.get("t")).problem?.includes("has its session open"));
    expect([mine.status, (await fleet.get("t")).failures]).toEqual(["idle", 0]);
    await mine.close();
    await reaches("completed");
    expect(await messages()).toEqual(["the task", "more"]);
  });

  test("a session that a user resumed after its worker was lost is left to the user", async () => {
    const { fleet, worker, open, model, sql } = await setUp(() => ({ hang: true }));
    await fleet.submit([task]);
    const lost = await worker();
    await until(() => model.requests.length === 1);
    const [{ claimed_seq }] = await sql("SELECT claimed_seq FROM fairlead_fleet.tasks");
    await lost.close();
    // As if that worker had died, and had not handed the task back.
    await sql(`UPDATE fairlead_fleet.tasks SET status = 'running', attempt = 7, claimed_seq = ${claimed_seq}`);
    await using mine = await open({ name: "t" });
    await worker();
    await until(async () => (await fleet.get("t")).problem?.includes("has its session open"));
    expect(mine.status).toBe("running");
  });

  test("a worker that cannot reach Postgres ends its session with the lease, and the task goes on afterwards", async () => {
    let asked = 0;
    const { fleet, worker, reaches, model, messages } = await setUp(() => (++asked > 1 ? "done" : { hang: true }));
    await fleet.submit([{ ...task, leaseMs: 10_000 }]);
    await worker();
    await until(() => model.requests.length === 1);
    await server.stop("immediate");
    await until(() => model.requests[0].clientLeft).finally(() => server.start());
    await reaches("completed");
    expect(await messages()).toEqual(["the task"]);
  });

  test("several may set up an empty database at once, as its plain owner", async () => {
    const client = new pg.Client(server.url);
    await client.connect();
    await client.query("CREATE USER plain PASSWORD 'dummy'");
    await client.query("CREATE DATABASE plain OWNER plain").finally(() => client.end());
    const url = `postgres://plain:dummy@${new URL(server.url).host}/plain`;
    await using store = await openPostgresStore({ url });
    const fleets = await Promise.all([1, 2, 3].map(() => openFleet({ url, store })));
    for (const fleet of fleets) expect(await fleet.list().finally(() => fleet.close())).toEqual([]);
  });

  // Each is `pg_dump --inserts` of the fleet's schema, less comments and settings. pg-boss migrates its own.
  const dumps = join(import.meta.dirname, "fixtures");
  test.each(["format-1.sql", "format-2.sql", "format-3.sql"])(
    "the dumped %s opens, and its tasks go on",
    async (file) => {
      const { fleet, worker, reaches, messages, sql } = await setUp(undefined, readFileSync(join(dumps, file), "utf8"));
      await sql(`INSERT INTO fairlead_queue.job (id, name, data, heartbeat_seconds)
      SELECT job, 'tasks', json_build_object('name', name), 30 FROM fairlead_fleet.tasks WHERE job IS NOT NULL`);
      expect(await fleet.list({ before: 5 })).toMatchObject([
        { name: "waiting é", status: "queued" },
        { name: "aborted", status: "aborted" },
        { name: "parked", status: "parked", problem: expect.stringContaining("no such model") },
        { name: "completed", status: "completed", result: { answer: "done" } },
      ]);
      const waiting = { name: "waiting é", text: "nul \0, half \ud800", settings: { a: [1] } };
      expect(await fleet.submit([waiting, task])).toMatchObject([{ isNew: false }, { isNew: true }]);
      await fleet.retry("parked");
      await worker();
      for (const name of [waiting.name, "parked", "t"]) await reaches("completed", name);
      expect(await messages(waiting.name)).toEqual([waiting.text, "a steer"]);
    },
  );

  // Each is a whole database, dumped while that release's fleet, on journals of format 4, was in a model call.
  test.each([1, 2])("the queued, running and waiting tasks of format %i go on", async (format) => {
    const dump = readFileSync(join(dumps, `mid-run/format-${format}.sql`), "utf8");
    const { url, store, fleet, worker, open, reaches, messages, events, sql } = await setUp(undefined, dump);
    await (await openFleet({ url, store })).close();
    expect(await sql("SELECT name FROM fairlead_queue.queue WHERE name LIKE 'sessions%'")).toEqual([]);
    expect(await fleet.submit([{ name: "queued", text: "nul \0 é}" }])).toMatchObject([{ isNew: false }]);
    const acted: string[] = [];
    const tools = [{ name: "act", description: "Acts", inputSchema: {}, execute: () => (acted.push("act"), "acted") }];
    await worker({ open: (context) => open({ ...context, tools }) });
    // Format 1 had no waits.
    if (format === 2) await fleet.answer("waiting", (await reaches("waiting", "waiting")).waits![0]!.id, true);
    for (const { name } of await fleet.list()) await reaches("completed", name);
    expect([await messages("queued"), await messages("running")]).toEqual([["nul \0 é}"], ["hang"]]);
    expect(events).toContainEqual({ type: "task_started", name: "running", isTakeover: true });
    expect(acted).toHaveLength(format - 1);
  });

  test("a task of format 1 is known to be in its folder", async () => {
    const workspace = join(tempDir(), 'a "b\\');
    mkdirSync(workspace);
    const spec = JSON.stringify({ text: ',"workspace":"/elsewhere"', workspace, settings: {}, mark: "mark" });
    const row = `INSERT INTO fairlead_fleet.tasks (name, spec) VALUES ('old', ${pg.escapeLiteral(spec)})`;
    const { fleet } = await setUp(undefined, readFileSync(join(dumps, "format-1.sql"), "utf8") + row);
    expect(await fleet.submit([{ ...task, workspace }])).toMatchObject([{ sharesFolder: true }]);
  });

  test("the files and waits of format 2 are read", async () => {
    const { fleet } = await setUp(undefined, readFileSync(join(dumps, "format-2.sql"), "utf8"));
    expect(await fleet.get("copy")).toMatchObject({ status: "waiting", waits: [{ kind: "approval", name: "ask" }] });
    await using files = await fleet.openChanges("copy", { workspace: tempDir() });
    expect((await Array.fromAsync(files.patch())).join("")).toContain("-before\n+after\n");
  });

  test("tables from a later release are refused", async () => {
    const { url, store, sql } = await setUp();
    await sql("INSERT INTO fairlead_fleet.migrations VALUES (99)");
    await expect(openFleet({ url, store })).rejects.toMatchObject({ code: "newer_format" });
  });
});
