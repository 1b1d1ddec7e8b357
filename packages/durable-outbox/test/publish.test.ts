import { until } from "@fairlead/testkit";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import { expect, test } from "vitest";
import { openMemoryStore } from "../src/index.ts";
import { openPostgresStore } from "../src/postgres.ts";

const untouchable = { toJSON: () => expect.unreachable("A message that nobody wants was encoded") };

test("a message reaches its topic's present subscribers, and is not even encoded while there are none", async () => {
  await using store = openMemoryStore();
  const heard: unknown[] = [];
  const unsubscribe = store.subscribe!("a", (message) => heard.push(message));
  store.publish!("a", { n: 1 });
  store.publish!("b", untouchable);
  unsubscribe();
  store.publish!("a", untouchable);
  expect(heard).toEqual([{ n: 1 }]);
});

test.skipIf(!hasPostgres())("messages cross Postgres whole and in order, and go on after a restart", async () => {
  await using server = await startPostgres();
  await using subscriber = await openPostgresStore({ url: server.url });
  await using publisher = await openPostgresStore({ url: server.url });
  let heard: unknown[] = [];
  subscriber.subscribe!("é", (message) => heard.push(message));
  const log = await publisher.openLog("é");
  const isThrough = () => (publisher.publish!("é", "ping"), heard.includes("ping"));
  await until(isThrough);
  publisher.publish!("other", untouchable);

  const sent = ["same", "same", "\0\ud800'\\", "😀".repeat(9000), "x".repeat(30_000), { last: true }];
  for (const message of ["y".repeat(300_000), ...sent]) publisher.publish!("é", message);
  await log.append("record");
  await until(() => typeof heard.at(-1) === "object");
  expect(heard.filter((message) => message !== "ping")).toEqual(sent);

  await server.restart("immediate");
  heard = [];
  await until(isThrough);
});
