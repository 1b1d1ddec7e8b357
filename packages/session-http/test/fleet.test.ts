import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { openFleet, startWorker } from "@fairlead/fleet";
import { until } from "@fairlead/testkit";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import { expect, test } from "vitest";
import { call, never, own, seqs, setUp, takeUntil } from "./support/set-up.ts";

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
