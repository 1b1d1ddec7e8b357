import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";

export interface PostgresAddress {
  connectionString: string;
  ssl?: tls.ConnectionOptions;
}

/**
 * A URL as options for `pg`, which would take `sslrootcert=system` for the name of a file. As in libpq, it means the
 * roots that the system trusts, and that the server's name is checked too.
 */
export function postgresAddress(url: string): PostgresAddress {
  const [, base, query] = /^([^?]*)\?(.*)$/s.exec(url) ?? [];
  const params = new URLSearchParams(query);
  if (params.get("sslrootcert") !== "system") return { connectionString: url };
  const read = (name: string): Buffer | undefined => {
    const path = params.get(name);
    return path ? readFileSync(path) : undefined;
  };
  const ca = [...tls.getCACertificates("default"), ...tls.getCACertificates("system")];
  const ssl = { ca, cert: read("sslcert"), key: read("sslkey"), rejectUnauthorized: true };
  // With any of these in the URL, `pg` would ignore the options.
  for (const name of ["ssl", "sslmode", "sslrootcert", "sslcert", "sslkey"]) params.delete(name);
  return { connectionString: `${base}?${params.toString()}`, ssl };
}

export interface Outage {
  /** Counted from the first failure. */
  retryForMs: number;
  mayPass(this: void, error: unknown): boolean;
  signal?: AbortSignal | undefined;
}

/** Repeats `work` through an outage. It must be safe to repeat, since only its reply may have been lost. */
export async function rideOut<Result>(
  work: () => Promise<Result>,
  { retryForMs, mayPass, signal }: Outage,
): Promise<Result> {
  let deadline: number | undefined;
  for (let delayMs = 10; ; delayMs = Math.min(delayMs * 2, 500)) {
    signal?.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      signal?.throwIfAborted();
      deadline ??= performance.now() + retryForMs;
      if (!mayPass(error) || performance.now() >= deadline) throw error;
    }
    await sleep(delayMs * (0.5 + Math.random()), undefined, { signal }).catch(() => {});
  }
}

/**
 * Brings a schema, which must be a plain identifier, up to date. Entry N takes it from format N to N + 1.
 * It is one transaction, sent whole, so that a client that freezes cannot keep the lock.
 */
export function migrationScript(schema: string, migrations: readonly string[]): string {
  const table = `"${schema}".migrations`;
  const steps = migrations.map(
    (migration, index) => `
      IF NOT EXISTS (SELECT FROM ${table} WHERE format > ${index}) THEN
        ${migration}
        INSERT INTO ${table} (format) VALUES (${index + 1});
      END IF;`,
  );
  return `
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SELECT pg_advisory_xact_lock(hashtext('fairlead migrations'), hashtext('${schema}'));
    DO $$ BEGIN
      IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '${schema}') THEN CREATE SCHEMA "${schema}"; END IF;
      CREATE TABLE IF NOT EXISTS ${table} (format int PRIMARY KEY, applied_at timestamptz DEFAULT now());
      ${steps.join("")}
    END $$`;
}
