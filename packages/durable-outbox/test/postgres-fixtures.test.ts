import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import pg from "pg";
import { expect, test } from "vitest";
import { openPostgresStore } from "../src/postgres.ts";
import { RECORDS } from "./fixtures/content.ts";
import { records } from "./support/helpers.ts";

// Each is `pg_dump --inserts` of what `writeFixture` leaves, less comments and settings.
const dumps = join(import.meta.dirname, "fixtures/postgres");

test.skipIf(!hasPostgres()).each(readdirSync(dumps))("the dumped %s opens, reads and takes appends", async (name) => {
  await using server = await startPostgres();
  const client = new pg.Client(server.url);
  await client.connect();
  await client.query(readFileSync(join(dumps, name), "utf8")).finally(() => client.end());

  await using store = await openPostgresStore({ url: server.url });
  await store.openLog("new");
  expect(await store.list()).toMatchObject([
    { name: "new", head: 0 },
    { name: "empty", head: 0 },
    { name: "session/é", head: 4, trimmed: 1, cursor: { at: 4 } },
  ]);
  expect(await (await store.openLog("session/é")).append("new")).toBe(5);
  expect(await records(store, "session/é")).toEqual([...RECORDS.slice(1), "new"]);
});
