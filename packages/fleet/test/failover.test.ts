import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import { expect, test } from "vitest";
import { Database } from "../src/database.ts";

test.skipIf(!hasPostgres())(
  "a transaction that meets a read-only server is tried again, on a new connection",
  async () => {
    await using server = await startPostgres();
    const database = await Database.open(server.url, { supervise: false });
    const backends: unknown[] = [];
    const writing = database.transaction(async (sql) => {
      backends.push(...(await sql.rows("SELECT pg_backend_pid()")));
      if (backends.length === 1) await sql.rows("SET TRANSACTION READ ONLY");
      await sql.rows("CREATE TABLE written ()");
    });
    await writing.finally(() => database.close());
    expect(backends).toHaveLength(2);
    expect(backends[0]).not.toEqual(backends[1]);
  },
);
