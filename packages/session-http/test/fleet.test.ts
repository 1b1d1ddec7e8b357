import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { openFleet, startWorker } from "@fairlead/fleet";
import { tempDir, until } from "@fairlead/testkit";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import { expect, test } from "vitest";
import { createSessionClient } from "../src/client.ts";
import { call, leftIn, never, own, seqs, setUp, takeUntil } from "./support/set-up.ts";

test.skipIf(!hasPostgres())("two servers stand in front of one fleet, and either can do anything", async () => {
  const { url } = own(await startPostgres());
  const connect = async () => own(await openPostgresStore({ url }));
  const { start, open, store, stored, paid, count, model } = await setUp([call("pay"), "paid", never], await connect());
  const server = async () => {
    const store = await connect();
    return start({ store, fleet: own(await openFleet({ url, store })), task: (name) => ({ settings: { name } }) });
  };
  const [one, two] = [await server(), await server()];

  await Promise.all([one, two].map(({ client }) => client.create({ name: "s", message: "pay" })));
  await expect(two.client.create({ name: "s", message: "other" })).rejects.toMatchObject({ code: "name_taken" });
  expect((await two.client.list()).sessions).toMatchObject([{ name: "s", status: "queued" }]);
  const early = takeUntil(one.client.events("s"), "waiting");
  const settings: unknown[] = [];
  own(
    await startWorker({
      url,
      store,
      pollMs: 20,
      open: ({ name, onEvent, signal, ...task }) => (settings.push(task.settings), open({ name, onEvent, signal })),
    }),
  );
  const seen = await early;
  await one.close();

  const later = takeUntil(two.client.events("s", { after: seqs(seen).at(-1) }), "result");
  await two.client.answer("s", (await two.reaches("waiting")).waits[0]!.id, true);
  expect(seqs([...seen, ...(await later)])).toEqual(seqs(await stored()));

  const three = await server();
  await Promise.all([two, three].map(({ client }) => client.send("s", "more", { id: "m" })));
  await until(() => model.requests.length === 3);
  await three.client.abort("s");
  expect((await two.reaches("idle")).lastResult?.reason).toBe("aborted");
  expect([paid.length, await count("user_message"), settings[0]]).toEqual([1, 2, { name: "s" }]);
  expect([...two.warnings, ...three.warnings]).toEqual([]);
});

test.skipIf(!hasPostgres())(
  "an owner's task streams from its worker, and is diffed, undone, forked and deleted",
  async () => {
    const { url } = own(await startPostgres());
    const connect = async () => own(await openPostgresStore({ url }));
    const script = ({ history }) =>
      history.at(-1).role === "user" ? call("write", { text: history.at(-1).text }) : "done";
    const { start, open, store } = await setUp(script, await connect());
    const fleet = own(await openFleet({ url, store }));
    const workspace = tempDir();
    writeFileSync(join(workspace, "notes"), "mine\n");
    const server = await start({ fleet, owner: (user) => user, task: () => ({ workspace, snapshot: true }) });
    const [{ client }, bo] = [server, createSessionClient({ url: server.url, token: "bo" })];
    for (const name of ["s", "early"]) await client.create({ name, message: "one" });
    await client.abort("early");
    expect([(await bo.list()).sessions, (await client.list()).sessions.length]).toEqual([[], 2]);
    await expect(bo.inspect("s")).rejects.toMatchObject({ code: "not_found" });
    await bo.create({ name: "s", message: "bo's" });
    await bo.delete("s");

    let hasOutput = false;
    const following = takeUntil(
      client.events("s"),
      ({ type }) => ((hasOutput ||= type === "tool_output"), type === "result"),
    );
    const write =
      (copy: string) =>
      async ({ text }, { progress }) => {
        await until(() => (progress("writing"), hasOutput));
        appendFileSync(join(copy, "notes"), `${text}\n`);
      };
    const openTask = (task) =>
      open({
        ...task,
        tools: [{ name: "write", description: "Writes", inputSchema: {}, execute: write(task.workspace) }],
      });
    own(await startWorker({ url, store: await connect(), pollMs: 20, folder: tempDir(), open: openTask }));
    expect(await following).toContainEqual(expect.objectContaining({ type: "tool_output", text: "writing" }));

    const added = async (name: string) => (await client.diff(name)).patch.match(/^\+\w+/gm);
    await client.fork("s", { name: "fork" });
    await client.undo("s");
    await client.send("fork", "two");
    await server.reaches("idle", "fork");
    expect([await added("s"), await added("fork")]).toEqual([null, ["+one", "+two"]]);
    for (const name of ["s", "fork", "early"]) await client.delete(name);
    expect([await fleet.list(), await leftIn(store), server.warnings]).toEqual([[], [], []]);
  },
);

test.skipIf(!hasPostgres())(
  "nothing runs a task while DELETE removes its files, and a failure leaves it usable",
  async () => {
    const { url } = own(await startPostgres());
    const { start, open, store, model } = await setUp(() => "done", own(await openPostgresStore({ url })));
    const fleet = own(await openFleet({ url, store }));
    const [asked, late]: unknown[][] = [[], []];
    const server = await start({
      fleet,
      owner: (user) => user,
      task: (_name, { owner }) => (asked.push(owner), {}),
      async remove() {
        const outcome = await server.client.send("s", "late").catch(({ code }) => code);
        if (late.push(outcome) === 1) throw new Error("The disk is gone");
      },
    });
    const { client } = server;
    own(await startWorker({ url, store, pollMs: 20, open }));
    await client.create({ name: "s", message: "one" });
    await server.reaches("idle");
    expect(asked).toEqual(["ada"]);

    await expect(client.delete("s")).rejects.toMatchObject({ code: "internal" });
    await client.send("s", "two");
    await server.reaches("idle");
    await client.delete("s");
    expect([late, model.requests.length, await fleet.list(), await leftIn(store)]).toEqual([
      ["busy", "busy"],
      2,
      [],
      [],
    ]);

    await client.create({ name: "s", message: "again" });
    await server.reaches("idle");
    await expect(client.events("s", { after: 2 }).next()).rejects.toThrow("earlier session");
    expect(model.requests.at(-1)?.history.map(({ text }) => text)).toEqual(["again"]);
  },
);
