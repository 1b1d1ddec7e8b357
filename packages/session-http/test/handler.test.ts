import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  answerWait,
  describeSession,
  forkSession,
  inspectSession,
  rewindSession,
  subagentTool,
  undoSession,
} from "@fairlead/live-session/host";
import { until } from "@fairlead/testkit";
import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import { ROUTES } from "../src/api/routes.ts";
import { createSessionClient } from "../src/client.ts";
import { createSessionHandler, type SessionFiles } from "../src/index.ts";
import { call, never, own, seqs, setUp, takeUntil, writeJournal } from "./support/set-up.ts";

const post = (body: unknown) => ({ method: "POST", body: JSON.stringify(body) });

test("a session is created, approved, sent a message and listed, and every repeat is harmless", async () => {
  const { start, paid, count } = await setUp([call("pay", { sum: 3 }), "paid", "again"]);
  const { client, reaches } = await start({ basePath: "/api" });
  const name = "ä b%2F?";
  await Promise.all([1, 2, 3].map(() => client.create({ name, message: "pay" })));
  await expect(client.create({ name, message: "other" })).rejects.toMatchObject({ code: "name_taken", status: 409 });
  const waiting = await reaches("waiting", name);
  expect(waiting.waits).toMatchObject([{ kind: "approval", name: "pay", arguments: { sum: 3 } }]);
  const { id } = waiting.waits[0]!;
  await expect(client.answer(name, id, 7)).rejects.toMatchObject({ code: "invalid_option" });
  await expect(client.answer(name, "none", true)).rejects.toMatchObject({ code: "not_found" });
  await Promise.all([client.answer(name, id, true), client.answer(name, id, true)]);
  await expect(client.answer(name, id, false)).rejects.toMatchObject({ code: "already_answered" });
  await reaches("idle", name);
  await Promise.all([1, 2].map(() => client.send(name, "more", { id: "m1" })));
  const idle = await reaches("idle", name);
  expect([idle.lastResult?.answer, paid, await count("user_message", name)]).toEqual(["again", [{ sum: 3 }], 2]);

  const replies = { inspect: waiting, list: await client.list(), history: await client.history(name) };
  expect(replies.list).toMatchObject({ sessions: [{ name, status: "idle", firstMessage: "pay" }], hasMore: false });
  for (const [route, reply] of Object.entries(replies)) expect(ROUTES[route].reply.parse(reply)).toMatchObject(reply);
});

test("a user reaches only what authorize allows, and a child is judged by its root", async () => {
  const { start, open } = await setUp([call("task", { prompt: "part" }), "child's", "parent's"]);
  const { url, client, reaches, raw } = await start({
    authorize: (user, { name }) => name === user,
    open: ({ name }) => open({ name, tools: [subagentTool()] }),
  });
  await client.create({ name: "ada", message: "go" });
  const [child] = (await reaches("idle", "ada")).children;
  expect((await client.inspect(child!)).lastResult?.answer).toBe("child's");
  await expect(client.send(child!, "hi")).rejects.toMatchObject({ code: "invalid_option" });
  expect((await client.list()).sessions.map(({ name }) => name)).toEqual(["ada"]);

  const bo = createSessionClient({ url, token: "bo" });
  const tries = ["ada", child!, "absent"].flatMap((name) => [
    bo.inspect(name),
    bo.history(name),
    bo.events(name).next(),
    bo.send(name, "hi"),
    bo.answer(name, "call_1", true),
    bo.abort(name),
    bo.diff(name),
    bo.review(name),
    bo.reviewWait(name, "call_1"),
    bo.patch(name),
    bo.undo(name),
    bo.undo(name, { isPreview: true }),
    bo.redo(name),
    bo.takeBack(name, {}),
    bo.apply(name),
    bo.delete(name),
    bo.fork(name, { name: "bo" }),
  ]);
  tries.push(bo.create({ name: "ada", message: "go" }), client.fork("ada", { name: "bo" }));
  expect(new Set((await Promise.allSettled(tries)).map((outcome) => outcome.reason?.code))).toEqual(
    new Set(["forbidden"]),
  );
  expect((await bo.list()).sessions).toEqual([]);
  for (const { method, path } of [...Object.values(ROUTES), { method: "get", path: "/openapi.json" }])
    expect((await fetch(url + path, { method })).status).toBe(401);
  const form = { ...post({ message: "hi" }), headers: { authorization: "ada", "content-type": "text/plain" } };
  expect((await raw("/sessions/ada/messages", form)).status).toBe(415);
});

test("bad input is refused with its cause, and starts nothing", async () => {
  const { start, store } = await setUp();
  const { raw, client } = await start({ maxBodyBytes: 1000 });
  const endless = new ReadableStream({ start: (controller) => controller.enqueue(new Uint8Array(2000).fill(32)) });
  const cases: [string, RequestInit, number, string][] = [
    ["/sessions", { method: "POST", body: "{" }, 400, "not JSON"],
    ["/sessions", { method: "POST", body: '{"message":[9007199254740993]}' }, 400, "the number 9007199254740993"],
    ["/sessions", { method: "POST", body: Buffer.from('{"message":"\xff"}', "latin1") }, 400, "UTF-8"],
    ["/sessions", post({ message: " " }), 400, "some text"],
    ["/sessions", post({ message: "hi", cwd: "/" }), 400, "cwd"],
    ["/sessions", post({ message: "hi", name: "../x" }), 400, "name"],
    ["/sessions", post({ message: "hi", name: ".." }), 400, "name"],
    ["/sessions", post({ message: "x".repeat(1000) }), 413, "1000 bytes"],
    ["/sessions", { method: "POST", body: endless, duplex: "half" }, 413, "1000 bytes"],
    ["/sessions?limit=0", {}, 400, "limit"],
    ["/sessions/a%00b", {}, 400, "control character"],
    ["/sessions/absent/messages", post({ message: "hi" }), 404, "absent"],
    ["/sessions/absent/waits/w", post({}), 400, "answer"],
    ["/sessions/absent/events", { headers: { "last-event-id": "x" } }, 400, "after"],
    ["/elsewhere", {}, 404, "no route"],
  ];
  for (const [path, init, status, cause] of cases) {
    const response = await raw(path, init);
    expect([response.status, (await response.json()).error.message], path).toEqual([
      status,
      expect.stringContaining(cause),
    ]);
  }
  expect([await store.list(), (await client.list()).sessions]).toEqual([[], []]);
  expect(() => createSessionHandler({ store } as never)).toThrow("authenticate");
  expect(() => createSessionHandler({ store, authenticate: () => 1, authorize: () => true })).toThrow("open or fleet");
});

test("a failure to open is logged and not shown, and leaves nothing", async () => {
  const { start, store } = await setUp();
  const { client, warnings } = await start({
    maxOpenSessions: 1,
    open: () => Promise.reject(new Error("secret")),
  });
  for (const name of ["a", "b"])
    await expect(client.create({ name, message: "hi" })).rejects.toMatchObject({
      code: "internal",
      message: expect.not.stringContaining("secret"),
    });
  expect(warnings[0]).toBe('Session "a" cannot be opened: secret');
  await until(async () => (await store.list()).length === 0);
});

test("at the limit a resting session makes room, and running ones refuse the next", async () => {
  const { start, count } = await setUp(["done", never, "done"]);
  const { client, reaches } = await start({ maxOpenSessions: 1 });
  await client.create({ name: "a", message: "hi" });
  await reaches("idle", "a");
  await client.create({ name: "b", message: "hi" });
  await expect(client.send("a", "more")).rejects.toMatchObject({ code: "queue_full", status: 429 });
  await client.abort("b");
  expect((await client.inspect("b")).lastResult?.reason).toBe("aborted");
  await client.send("a", "more");
  expect(await count("session_opened", "a")).toBe(2);
});

test("a resting session is let go, and opened again by a message or by an answer from anywhere", async () => {
  const { start, open, store, paid } = await setUp(["done", call("pay"), "paid"]);
  const sessions = [];
  const { client, reaches } = await start({
    idleMs: 20,
    open: async ({ name }) => (sessions.unshift(await open({ name })), sessions[0]),
  });
  await client.create({ name: "s", message: "hi" });
  await until(async () => (await store.list()).length === 1 && sessions[0].status === "closed");
  await client.send("s", "pay");
  const { waits } = await reaches("waiting");
  await until(() => sessions[0].status === "closed");
  await answerWait(store, "s", waits[0]!.id, true);
  await reaches("idle");
  expect([paid.length, sessions.length]).toEqual([1, 3]);
});

test("an idle session whose owner is busy stays open, and is opened again after a restart", async () => {
  const { start, open, store, count } = await setUp();
  let isBusy = true;
  async function openBusy({ name }: { name: string }) {
    const session = await open({ name });
    const owner = { session, [Symbol.asyncDispose]: () => session.close() };
    return Object.defineProperty(owner, "isBusy", { get: () => isBusy });
  }
  const options = { open: openBusy, idleMs: 10, maxOpenSessions: 1 };
  const first = await start(options);
  await first.client.create({ name: "s", message: "hi" });
  await first.reaches("idle");
  await expect(first.client.create({ name: "t", message: "hi" })).rejects.toMatchObject({ code: "queue_full" });
  expect([(await describeSession(store, "s"))?.isHosted, await count("session_opened")]).toEqual([true, 1]);
  await first.close();
  expect((await describeSession(store, "s"))?.isHosted).toBe(false);
  await start(options);
  await until(async () => (await count("session_opened")) === 2);
  isBusy = false;
  await until(async () => !(await store.stat("served/s")));
});

test("a run goes on after a restart, but not in another group, nor while its server lives", async () => {
  const { start, model, count } = await setUp([never, "done"]);
  const first = await start();
  await first.client.create({ name: "s", message: "hi" });
  await until(() => model.requests.length === 1);
  const stranger = await start({ group: "other", idleMs: 10 });
  const second = await start({ idleMs: 10 });
  await expect(stranger.client.send("s", "more")).rejects.toMatchObject({ code: "busy" });
  await second.close();
  await first.close();
  await expect(stranger.client.send("s", "more")).rejects.toMatchObject({ code: "busy" });
  expect(await count("session_opened")).toBe(1);
  expect((await (await start()).reaches("idle")).lastResult?.answer).toBe("done");
  expect(await count("session_opened")).toBe(2);
});

test("a server goes on with the run of another as soon as that one lets it go", async () => {
  const { start, model, count } = await setUp([never, "done"]);
  const first = await start();
  await first.client.create({ name: "s", message: "hi" });
  await until(() => model.requests.length === 1);
  const others = [await start({ idleMs: 10 }), await start({ idleMs: 10 })];
  await first.close();
  await others[0]!.reaches("idle");
  expect([await count("session_opened"), others.flatMap(({ warnings }) => warnings)]).toEqual([2, []]);
});

test("an idle or waiting session that another program has open is taken from it only by force", async () => {
  const { start, open, store } = await setUp(({ history }) => (history[0]!.text === "pay" ? call("pay") : "done"));
  const files = async (name: string) => ({ undo: () => undoSession(store, name), close: async () => {} }) as never;
  const { client } = await start({ files });
  for (const name of ["hi", "pay"]) {
    const session = own(await open({ name }));
    await session.send(name);
    await session.paused();
    expect(await client.inspect(name)).toMatchObject({ isHosted: true });
    await expect(client.send(name, "more")).rejects.toThrow("is open in another process");
    await expect(client.undo(name)).rejects.toMatchObject({ code: "busy" });
    expect(await client.abort(name).catch((error) => error.code)).toBe(name === "pay" ? "busy" : undefined);
    expect(session.signal.aborted).toBe(false);
    await client.abort(name, { force: true });
    await until(() => session.signal.aborted);
    await client.send(name, "more");
  }
});

test("a program that opens a session just as an undo begins keeps it", async () => {
  const { start, open, store } = await setUp();
  let rival;
  const undo = async (options) => ((rival = own(await open({ name: "s" }))), undoSession(store, "s", options));
  const { client, reaches } = await start({ files: async () => ({ undo, close: async () => {} }) as never });
  await client.create({ name: "s", message: "hi" });
  await reaches("idle");
  await expect(client.undo("s")).rejects.toMatchObject({ code: "busy" });
  expect(rival.signal.aborted).toBe(false);
});

test("a program that opens a session while the server is opening it keeps it", async () => {
  const { start, open, store } = await setUp();
  let rival;
  const { client } = await start({
    open: async ({ name, takeOver }) => ((rival = own(await open({ name }))), open({ name, takeOver })),
  });
  await expect(client.create({ name: "s", message: "hi" })).rejects.toMatchObject({ code: "busy" });
  expect([rival.status, await store.stat("served/s")]).toEqual(["idle", undefined]);
});

test("another program's interrupted run is listed with no host, and goes on at a message", async () => {
  const { start, open, model } = await setUp([never, "done", "done"]);
  const session = own(await open({ name: "s" }));
  await session.send("hi");
  await until(() => model.requests.length === 1);
  await session.close();
  const { client, reaches } = await start();
  expect((await client.list()).sessions).toMatchObject([{ status: "running", isHosted: false }]);
  await client.send("s", "go on");
  expect(await reaches("idle")).toMatchObject({ isHosted: true, lastReason: "completed" });
});

test("a run that another program has taken on is followed, and taken from it only by force", async () => {
  const { start, open, model, store } = await setUp([never, never]);
  const first = await start();
  await first.client.create({ name: "s", message: "hi" });
  await until(() => model.requests.length === 1);
  await first.close();
  const session = own(await open({ name: "s" }));
  const { client } = await start({ idleMs: 10 });
  await until(async () => !(await store.stat("served/s")));
  const followed = takeUntil(client.events("s"), "result");
  for (const refused of [() => client.send("s", "more"), () => client.abort("s")])
    await expect(refused()).rejects.toMatchObject({ code: "busy" });
  expect(session.status).toBe("running");
  await client.abort("s", { force: true });
  expect((await followed).at(-1)).toMatchObject({ reason: "aborted" });
});

test("a claim in the first stored form is understood", async () => {
  const { start, open, store, model } = await setUp([never, "done"]);
  await using session = await open({ name: "s" });
  await session.send("hi");
  await until(() => model.requests.length === 1);
  await session.close();
  const cursor = JSON.parse(readFileSync(join(import.meta.dirname, "fixtures/claim-format-1.json"), "utf8"));
  const claim = await store.openLog("served/s");
  await claim.appendAll([], { cursor }).finally(() => claim.close());
  expect((await (await start()).reaches("idle")).lastResult?.answer).toBe("done");
});

test("another program's wait is answered for its host, or else the session is opened here", async () => {
  const { start, open, count, paid } = await setUp(({ turn }) => (turn === 0 ? call("pay") : "paid"));
  const { client, reaches } = await start();
  for (const name of ["alive", "gone"]) {
    const session = own(await open({ name }));
    await session.send("pay");
    const [wait] = await session.paused();
    if (name === "gone") await session.close();
    await client.answer(name, wait!.id, true);
  }
  await Promise.all([reaches("idle", "alive"), reaches("idle", "gone")]);
  expect([await count("session_opened", "alive"), await count("session_opened", "gone"), paid.length]).toEqual([
    1, 2, 2,
  ]);
});

test("undo closes the session first and refuses a run, and a long patch is cut between lines", async () => {
  const { start, store, model } = await setUp(["one", never]);
  let closed = 0;
  const files = async (name: string): Promise<SessionFiles> => ({
    changes: async () => ({ changes: [], isCovered: true }),
    patch: () => ReadableStream.from(["+é\n", "+éé\n+ééé\n"]),
    undo: () => undoSession(store, name),
    rewind: ({ to }) => rewindSession(store, name, { to }),
    fork: async (newName, { at }) => ({ ...(await forkSession(store, name, newName, { at })), warnings: [] }),
    async close() {
      closed++;
    },
  });
  const { client, reaches } = await start({ files, maxPatchBytes: 14 });
  await client.create({ name: "s", message: "first" });
  await reaches("idle");
  await client.fork("s", { name: "copy" });
  await expect(client.fork("s", { name: "copy" })).rejects.toMatchObject({ code: "name_taken" });
  const { before } = await client.undo("s");
  expect((await inspectSession(store, "s"))?.lastResult).toBeUndefined();
  await client.undo("s", { to: before });
  await client.send("s", "second");
  await expect(client.undo("s")).rejects.toMatchObject({ code: "busy" });
  await until(() => model.requests.length === 2);
  expect(model.requests[1]!.history.map(({ text }) => text)).toEqual(["first", "one", "second"]);
  expect(await client.diff("s")).toMatchObject({ patch: "+é\n+éé\n", isCut: true });
  await expect(client.diff("s", { step: 1 })).rejects.toMatchObject({ code: "not_found" });
  expect(closed).toBe(5);
  // These files know of no preview, and would really go back.
  for (const refused of [client.undo("s", { isPreview: true }), client.create({ message: "go", inCopy: true })])
    await expect(refused).rejects.toMatchObject({ code: "not_offered" });
  await expect((await start()).client.diff("s")).rejects.toMatchObject({ code: "not_offered" });
});

test("pages of history join up, and a listing is paged", async () => {
  const { start, store, stored } = await setUp();
  const journal = await writeJournal(store, "s");
  for (let index = 0; index < 500; index++) await (index % 7 < 3 ? journal.say() : journal.note());
  const { client } = await start();
  const pages = [await client.history("s", { limit: 30 })];
  while (pages[0]!.after > 0) pages.unshift(await client.history("s", { limit: 30, through: pages[0]!.after }));
  expect(pages.length).toBeGreaterThan(3);
  expect(seqs(pages.flatMap(({ events }) => events))).toEqual(seqs(await stored()));

  await writeJournal(store, "t");
  const lists = await Promise.all([0, 1].map((offset) => client.list({ limit: 1, offset })));
  expect(lists.map(({ hasMore }) => hasMore)).toEqual([true, false]);
  expect(lists.flatMap(({ sessions }) => sessions.map(({ name }) => name)).sort()).toEqual(["s", "t"]);
});

test("a page of history stays within its size, however large the events are", async () => {
  const { start, store } = await setUp();
  const journal = await writeJournal(store, "s");
  for (const letter of "xy") await journal.say(letter.repeat(4.1 * 2 ** 20));
  const { client } = await start();
  const last = await client.history("s");
  expect([seqs(last.events), last.after]).toEqual([[3], 2]);
});

test("the OpenAPI document is valid, and has the routes with their bodies", async () => {
  const { raw } = await (await setUp()).start();
  const document = await (await raw("/openapi.json")).json();
  expect(await new Validator().validate(document)).toEqual({ valid: true });
  const bodyOf = (path: string) => document.paths[path].post.requestBody.content["application/json"].schema;
  expect(bodyOf("/sessions")).toMatchObject({ required: ["message"], additionalProperties: false });
  expect(bodyOf("/sessions/{name}/waits/{id}").required).toEqual(["answer"]);
  expect(document.paths["/sessions/{name}/events"].get.responses[200].content).toHaveProperty(["text/event-stream"]);
});

test("a handler that closes with a grace keeps the session until the running call has finished", async () => {
  const { open, start, store, stored, count } = await setUp([call("slow"), "done", "done"]);
  const [started, gate] = [Promise.withResolvers<void>(), Promise.withResolvers<string>()];
  const execute = (_input: unknown, { signal }: { signal: AbortSignal }) => (
    started.resolve(), gate.promise.then((text) => (signal.throwIfAborted(), text))
  );
  const tools = [{ name: "slow", description: "Takes a while", inputSchema: {}, execute }];
  const options = { open: ({ name }) => open({ name, tools }) };
  const first = await start(options);
  await first.client.create({ name: "s", message: "go" });
  await started.promise;
  const closing = first.handler.close({ graceMs: Number.POSITIVE_INFINITY });
  const next = await start({ ...options, idleMs: 10 });
  const sending = next.client.send("s", "more");
  await until(async () => (await store.list({ prefix: "errand/" })).length > 0);
  gate.resolve("finished");
  await Promise.all([closing, sending]);
  await next.reaches("idle");
  expect((await stored()).filter(({ type }) => type === "tool_result")).toMatchObject([{ content: "finished" }]);
  expect(await count("user_message")).toBe(2);
});
