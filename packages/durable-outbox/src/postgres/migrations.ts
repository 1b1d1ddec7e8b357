import { migrationScript } from "@fairlead/internals/postgres";
import { newerFormat, OutboxError } from "../errors.ts";
import type { Database } from "./database.ts";

/** Entry N takes the schema from format N to N + 1. Released entries never change. */
const MIGRATIONS: ((schema: string) => string)[] = [
  // Bodies are JSON text, in which NUL and lone surrogates are escapes; `jsonb` would refuse them.
  (schema) => `
    CREATE TABLE "${schema}".logs (
      id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      name text COLLATE "C" NOT NULL UNIQUE,
      writer text NOT NULL,
      serial bigint NOT NULL DEFAULT 0,
      head bigint NOT NULL DEFAULT 0,
      trimmed bigint NOT NULL DEFAULT 0,
      cursor text,
      created_at timestamptz NOT NULL DEFAULT now(),
      updated_at timestamptz NOT NULL DEFAULT now()
    ) WITH (fillfactor = 50);
    CREATE TABLE "${schema}".records (log_id bigint, seq bigint, body text NOT NULL, PRIMARY KEY (log_id, seq));`,
];

/** A schema that is up to date is only read, so a role that may not create tables can use it. */
export async function migrate(db: Database, schema: string): Promise<void> {
  const [server] = await db.queryOnce<{ encoding: string; isSetUp: boolean }>({
    text: `SELECT current_setting('server_encoding') AS encoding, to_regclass($1) IS NOT NULL AS "isSetUp"`,
    values: [`"${schema}".migrations`],
  });
  if (server?.encoding !== "UTF8" && server?.encoding !== "SQL_ASCII") {
    throw new OutboxError("storage_failed", `${db.where} has the encoding ${server?.encoding}; use a UTF8 database`);
  }
  const readFormat = async (): Promise<number> => {
    const [row] = await db.query<{ format: number }>({
      text: `SELECT max(format) AS format FROM "${schema}".migrations`,
    });
    return row?.format ?? 0;
  };
  if (!server.isSetUp || (await readFormat()) < MIGRATIONS.length) {
    const steps = MIGRATIONS.map((migration) => migration(schema));
    await db.query({ text: migrationScript(schema, steps) });
  }
  const format = await readFormat();
  if (format > MIGRATIONS.length) throw newerFormat(db.where, format, MIGRATIONS.length);
}
