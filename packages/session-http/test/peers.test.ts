import { join } from "node:path";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { undoSession } from "@fairlead/live-session/host";
import { listSessions } from "@fairlead/live-session/host";
import { tempDir, until } from "@fairlead/testkit";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import { expect, test, vi } from "vitest";
import { call, leftIn, never, own, setUp, takeUntil } from "./support/set-up.ts";

const script = (request, context) => {
  const { text } = request.history.at(-1);
  return text === "hang" ? never(request, context) : text === "pay" ? call("pay") : "done";
};

/** Two servers, each with a store of its own on the same storage. */
async function startPeers(kind: string, modelScript = script, tools?) {
  const url = kind === "postgres" ? own(await startPostgres()).url : undefined;
  const path = join(tempDir(), "store");
  const connect = async () => own(await (url ? openPostgresStore({ url }) : openSqliteStore({ path })));
  const rig = await setUp(modelScript, await connect());
  const server = async () =>
    rig.start({
      store: await connect(),
      owner: (user) => user,
      idleMs: 3_600_000,
      open: ({ name, owner, store }) => rig.open({ name, owner, store, maxMessageBytes: 100, ...(tools && { tools }) }),
    });
  return { ...rig, host: await server(), other: await server() };
}

test.for(["sqlite", "postgres"])(
  "on %s, all that is asked of one server reaches the one that hosts",
  async (kind, t) => {
    t.skip(kind === "postgres" && !hasPostgres());
    const { host, other, store, count, paid, model } = await startPeers(kind);
    await host.client.create({ name: "s", message: "hang" });
    await until(() => model.requests.length === 1);
    await Promise.all([
      expect(other.client.undo("s", { keepsFiles: true })).rejects.toMatchObject({ code: "busy" }),
      other.client.create({ name: "s", message: "hang" }).then(() => {}),
    ]);
    await other.client.abort("s");
    expect((await other.client.inspect("s")).lastResult?.reason).toBe("aborted");
    await expect(other.client.send("s", "x".repeat(200))).rejects.toThrow("100");
    await Promise.all([other, host].map(({ client }) => client.send("s", "pay", { id: "m" })));
    await other.client.answer("s", (await other.reaches("waiting")).waits[0]!.id, true);
    await other.reaches("idle");
    const [{ name }] = await listSessions(store, { owner: "ada" });
    expect([await count("session_opened", name), await count("user_message", name), paid.length]).toEqual([1, 2, 1]);

    await other.client.undo("s", { keepsFiles: true });
    await other.client.send("s", "hang");
    await host.client.delete("s");
    expect([await leftIn(store), host.warnings, other.warnings]).toEqual([[], [], []]);
  },
);

test.skipIf(!hasPostgres())("words and tool output reach a client of the server that does not host", async () => {
  let [hasOutput, heard] = [false, ""];
  const execute = (_input, { progress }) => until(() => (progress("working"), hasOutput));
  const tools = [{ name: "talk", description: "Talks", inputSchema: {}, execute }];
  const text = Array.from({ length: 2000 }, (_, index) => `wört${index}😀`).join(" ");
  const { host, other } = await startPeers(
    "postgres",
    [call("talk"), { text, chunkChars: 200, chunkDelayMs: 20 }] as never,
    tools,
  );
  await host.client.create({ name: "s", message: "go" });
  await takeUntil(other.client.events("s"), (event) => {
    hasOutput ||= event.type === "tool_output";
    if (event.type === "text_delta") heard += event.text;
    return heard.length > 60 || event.type === "result";
  });
  expect(heard.slice(0, 60)).toBe(text.slice(0, 60));
});

test.each(["send", "delete"])("a %s is not refused because a peer had the session for an instant", async (verb) => {
  const path = join(tempDir(), "store");
  const [store, peer] = [own(await openSqliteStore({ path })), own(await openSqliteStore({ path }))];
  const { start, open } = await setUp(() => "done", store);
  await (await open({ name: "s" })).close();
  const openLog = store.openLog.bind(store);
  const collision = vi.fn(async (name, options) => {
    await using _held = await peer.openLog(name);
    return await openLog(name, options);
  });
  vi.spyOn(store, "openLog").mockImplementation((name, options) =>
    (name === "served/s" && collision.mock.calls.length === 0 ? collision : openLog)(name, options),
  );
  await (await start({ remove: async () => {} })).client[verb](...(verb === "send" ? ["s", "hi"] : ["s"]));
  expect(collision.mock.settledResults).toMatchObject([{ value: { code: "held" } }]);
});

test("of two servers that create one name at once, with different messages, one refuses", async () => {
  const { start, count } = await setUp(() => "done");
  const servers = [await start(), await start()];
  const outcomes = await Promise.allSettled(
    servers.map(({ client, url }) => client.create({ name: "s", message: url })),
  );
  expect([outcomes.flatMap(({ reason }) => reason?.code ?? []), await count("user_message")]).toEqual([
    ["name_taken"],
    1,
  ]);
});

test("a closing server finishes the undo that it has begun, and one that it refuses is repeated at the next", async () => {
  const { start, store, count } = await setUp(() => "done");
  const [begun, gate] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const files = async (name: string, signal: AbortSignal) => {
    const undo = () => (begun.resolve(), gate.promise.then(() => undoSession(store, name, { signal })));
    return { undo, close: async () => {} } as never;
  };
  const old = await start({ files });
  await old.client.create({ name: "s", message: "one" });
  await old.reaches("idle");
  await old.client.send("s", "two");
  await old.reaches("idle");
  const first = old.client.undo("s");
  await begun.promise;
  const closing = old.handler.close({ graceMs: 60_000 });
  const refused = await old.raw("/sessions/s/undo", { method: "POST" });
  expect([refused.status, refused.headers.has("retry-after")]).toEqual([503, true]);
  const second = old.client.undo("s");
  gate.resolve();
  await Promise.all([first, closing]);
  const next = await start({ files });
  old.server.removeAllListeners("request").on("request", next.server.listeners("request")[0] as never);
  await second;
  expect(await count("rewound")).toBe(2);
});
