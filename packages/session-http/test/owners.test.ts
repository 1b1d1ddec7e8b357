import { deleteSession, forkSession, subagentTool } from "@fairlead/live-session/host";
import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { createSessionClient } from "../src/client.ts";
import { createSessionHandler } from "../src/index.ts";
import { call, leftIn, never, setUp, takeUntil } from "./support/set-up.ts";

const owned = { owner: (user: string) => user, authorize: undefined };
const script = (request, context) => {
  const { text } = request.history.at(-1);
  return text === "hang" ? never(request, context) : text === "delegate" ? call("task", { prompt: "part" }) : "done";
};

test("an owner sees only their own sessions, with their children and forks, and another's look absent", async () => {
  const { start, open, store } = await setUp(script);
  const asked: unknown[] = [];
  const { url, client, reaches } = await start({
    ...owned,
    authorize: (_user, access) => asked.push(access) > 0,
    open: ({ name, owner }) => open({ name, owner, tools: [subagentTool()] }),
    files: async (name) => ({ fork: (newName) => forkSession(store, name, newName), close: async () => {} }) as never,
  });
  await (await open({ name: "nobody's" })).close();
  await client.create({ name: "s", message: "delegate" });
  const [child] = (await reaches("idle")).children;
  await client.fork("s", { name: "fork" });
  expect((await client.list()).sessions.map(({ name, owner }) => `${owner} ${name}`)).toEqual(["ada fork", "ada s"]);
  expect(await client.inspect(child!)).toMatchObject({ owner: "ada" });
  expect(asked[0]).toEqual({ action: "create", name: "fdee430d40bd57de-s", owner: "ada" });

  asked.length = 0;
  const bo = createSessionClient({ url, token: "bo" });
  for (const name of ["s", child!, "fork", "nobody's", "absent"]) {
    const tries = [bo.inspect, bo.history, bo.abort, bo.diff, bo.undo, bo.fork, bo.delete].map((one) => one(name));
    tries.push(bo.events(name).next() as never, bo.send(name, "hi") as never, bo.answer(name, "call_1", true));
    const refusals = (await Promise.allSettled(tries)).map(({ reason }) => reason?.message);
    expect(new Set(refusals)).toEqual(new Set([`There is no session named "${name}"`]));
  }
  expect([(await bo.list()).sessions, asked]).toEqual([[], []]);
});

test("a name that has no room for its owner's mark is refused with the real limit", async () => {
  const { client } = await (await setUp(script)).start(owned);
  await client.create({ name: "n".repeat(183), message: "hi" });
  await expect(client.create({ name: "n".repeat(184), message: "hi" })).rejects.toThrow("183 characters");
});

test("a server that loses the owner serves nothing, and leaves nothing", async () => {
  const { start, open, store } = await setUp();
  const careless = await start({ ...owned, open: ({ name }) => open({ name }) });
  await expect(careless.client.create({ message: "hi" })).rejects.toMatchObject({ code: "internal" });
  expect([careless.warnings, await leftIn(store)]).toEqual([[expect.stringContaining("owner")], []]);
  await expect((await start({ owner: () => undefined as never })).client.list()).rejects.toThrow("failed");
  expect(() => createSessionHandler({ store, open, authenticate: () => "ada" })).toThrow("owner or authorize");
});

test("an owner at their limit is refused alone, and makes room only among their own", async () => {
  const { start } = await setUp(script);
  const { url, client, reaches, raw } = await start({ ...owned, maxOpenSessions: 8, maxStreams: 4 });
  const bo = createSessionClient({ url, token: "bo" });
  await bo.create({ name: "b", message: "hi" });
  await client.create({ name: "s", message: "hi" });
  await reaches("idle");
  const flood = await Promise.allSettled(Array.from({ length: 10 }, () => client.create({ message: "hang" })));
  expect(flood.flatMap(({ reason }) => reason?.code ?? [])).toEqual(Array(8).fill("queue_full"));
  await bo.create({ message: "hang" });
  await until(async () => !(await client.inspect("s")).isHosted);
  expect((await bo.inspect("b")).isHosted).toBe(true);

  const [stream, refused] = [await raw("/sessions/s/events"), await raw("/sessions/s/events")];
  expect([stream.status, refused.status, (await bo.events("b").next()).done]).toEqual([200, 429, false]);
  await stream.body!.cancel();
  await until(async () => (await raw("/sessions/s/events")).ok);
});

test("DELETE stops a run, ends its streams and leaves nothing, and a failed one can be repeated", async () => {
  const { start, open, store, model } = await setUp(script);
  const removed: unknown[] = [];
  const { client, reaches, raw } = await start({
    ...owned,
    open: ({ name, owner }) => open({ name, owner, tools: [subagentTool()] }),
    async remove(...given) {
      if (removed.push(given) === 1) throw new Error("The disk is gone");
    },
  });
  await client.create({ name: "s", message: "delegate" });
  await reaches("idle");
  await client.send("s", "hang");
  await until(() => model.requests.length === 4);
  const followed = Array.fromAsync(client.events("s")).catch(({ code }) => code);
  await expect(client.delete("s")).rejects.toMatchObject({ code: "internal" });
  expect((await client.inspect("s")).lastResult?.reason).toBe("aborted");

  const send = { method: "POST", body: '{"message":"late"}' };
  const remove = () => raw("/sessions/s", { method: "DELETE" });
  const [first, , second] = await Promise.all([remove(), raw("/sessions/s/messages", send), remove()]);
  expect([first.status, second.status].sort((a, b) => a - b)).toEqual([200, 404]);
  expect([await followed, await leftIn(store), removed[1]]).toEqual([
    "not_found",
    [],
    ["fdee430d40bd57de-s", { owner: "ada" }],
  ]);
});

test("a stream that has stalled gets nothing of the next session of that name", async () => {
  const { start, open, store } = await setUp();
  const { handler } = await start(owned);
  const make = async (owner: string, text: string) => {
    await using session = await open({ name: "s", owner });
    await session.prompt(text);
  };
  await make("ada", "mine");
  const events = (user: string) =>
    handler.fetch(new Request("http://localhost/sessions/s/events", { headers: { authorization: user } }));
  const stalled = await events("ada");
  await deleteSession(store, "s");
  await make("bo", "SECRET");
  expect(await stalled.text()).not.toContain("SECRET");
  const bo = createSessionClient({ url: "http://localhost", token: "bo", fetch: handler.fetch });
  expect(await takeUntil(bo.events("s"), "result")).toContainEqual(expect.objectContaining({ text: "SECRET" }));
});

test("the conversation alone is undone with no files", async () => {
  const { start, model } = await setUp();
  const { client, reaches } = await start();
  await client.create({ name: "s", message: "first" });
  await reaches("idle");
  await expect(client.undo("s")).rejects.toThrow("keepsFiles");
  expect(await client.undo("s", { keepsFiles: true })).toMatchObject({ changes: [] });
  await client.send("s", "second");
  await reaches("idle");
  expect(model.requests[1]!.history.map(({ text }) => text)).toEqual(["second"]);
});

test("an undo that names the last event seen takes back one run, however often it is sent", async () => {
  const { start } = await setUp();
  const { client, reaches } = await start();
  await client.create({ name: "s", message: "first" });
  await reaches("idle");
  const { through: early } = await client.history("s");
  await client.send("s", "second");
  await reaches("idle");
  const undo = (seen: number) => client.undo("s", { keepsFiles: true, seen });
  await expect(undo(early)).rejects.toMatchObject({ code: "moved_on" });
  const { through } = await client.history("s");
  await Promise.allSettled([undo(through), undo(through)]);
  await expect(undo(through)).rejects.toMatchObject({ code: "moved_on" });
  expect((await client.history("s")).events.filter(({ type }) => type === "rewound")).toHaveLength(1);
});

test("an authorize that was written before DELETE existed does not permit it", async () => {
  const { start } = await setUp();
  const authorize = (user: string, { name }) => name.startsWith(`${user}-`);
  const { client, reaches } = await start({ authorize });
  await client.create({ name: "ada-1", message: "hi" });
  await expect(client.delete("ada-1")).rejects.toMatchObject({ code: "not_offered" });
  await reaches("idle", "ada-1");
  await (await start({ authorize, remove: async () => {} })).client.delete("ada-1");
  expect((await client.list()).sessions).toEqual([]);
});

test("DELETE removes a session's history as well as the product's own files", async () => {
  const { start } = await setUp();
  const removed: string[] = [];
  const { client } = await start({
    ...owned,
    files: async () => ({ remove: async () => void removed.push("history"), close: async () => {} }) as never,
    remove: async () => void removed.push("own"),
  });
  await client.create({ name: "s", message: "hi" });
  await client.delete("s");
  expect(removed).toEqual(["own", "history"]);
});

test("each owner has names of their own, so a name tells nothing, and no folder passes to another owner", async () => {
  const { start, open, store } = await setUp(script);
  const opened: string[] = [];
  const { url, client, reaches } = await start({
    ...owned,
    open: ({ name, owner }) => (opened.push(name), open({ name, owner, tools: [subagentTool()] })),
    files: async (name) => ({ fork: (newName) => forkSession(store, name, newName), close: async () => {} }) as never,
  });
  const bo = createSessionClient({ url, token: "bo" });
  await (await open({ name: "by-hand", owner: "ada" })).close();
  for (const name of ["s.call_1", "by-hand"]) await bo.create({ name, message: "bo's" });
  await client.create({ name: "s", message: "delegate" });
  expect((await reaches("idle")).children).toEqual(["s.call_1"]);
  // A stored format.
  expect(opened.at(-1)).toBe("fdee430d40bd57de-s");
  expect(await bo.fork("by-hand", { name: "s" })).toMatchObject({ name: "s" });
  await bo.create({ name: "fdee430d40bd57de-s", message: "bo's" });
  expect(new Set(opened).size).toBe(4);

  const firstMessages = (one: typeof bo) =>
    Promise.all(["s", "s.call_1", "by-hand"].map(async (name) => (await one.inspect(name)).firstMessage));
  expect(await firstMessages(client)).toEqual(["delegate", "part", undefined]);
  expect(await firstMessages(bo)).toEqual(["bo's", "bo's", "bo's"]);
  await expect(client.create({ name: "s", message: "other" })).rejects.toThrow('already a session named "s"');
});

test("nothing that a client holds of a deleted session reaches the next one of its name", async () => {
  const { start, paid } = await setUp(({ history }) => (history.at(-1)?.role === "user" ? call("pay") : "done"));
  const { client, reaches } = await start(owned);
  await client.create({ name: "s", message: "old" });
  const { waits, lastSeq } = await reaches("waiting");
  await client.delete("s");
  await client.create({ name: "s", message: "new" });
  const [wait] = (await reaches("waiting")).waits;
  await expect(client.answer("s", waits[0]!.id, true)).rejects.toMatchObject({ code: "not_found" });
  await client.answer("s", wait!.id, "no");
  await reaches("idle");
  expect(paid).toEqual([]);

  for (const seq of [1, lastSeq]) {
    const tries = await Promise.allSettled([
      client.events("s", { after: seq }).next(),
      client.history("s", { through: seq }),
      client.undo("s", { keepsFiles: true, seen: seq }),
      client.undo("s", { keepsFiles: true, to: seq }),
    ]);
    for (const { reason } of tries) expect(reason?.message).toContain('of an earlier session named "s"');
  }
  const { events, after } = await client.history("s");
  expect([after, await takeUntil(client.events("s"), "result")]).toEqual([0, events]);
});
