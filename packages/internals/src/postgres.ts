import { readFileSync } from "node:fs";
import type { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";

const REFUSES_TLS = "N";

export interface PostgresAddress {
  connectionString: string;
  ssl?: tls.ConnectionOptions;
  /** For `withOptionalTls`. */
  isTlsOptional?: true;
}

/** The part of `pg` that negotiates TLS. */
interface Negotiator extends EventEmitter {
  stream: EventEmitter;
  attachListeners(stream: EventEmitter): void;
}

/**
 * A URL as options for `pg`, with two meanings of libpq's that it lacks. `sslmode=prefer`, the default, encrypts if the
 * server can, and checks nothing. `sslrootcert=system` means the roots that the system trusts, and checks the server's name.
 */
export function postgresAddress(url: string): PostgresAddress {
  const [, base, query] = /^([^?]*)\?(.*)$/s.exec(url) ?? [];
  const params = new URLSearchParams(query);
  const mode = params.get("sslmode") ?? (process.env.PGSSLMODE || "prefer");
  const asksForTls = ["ssl", "sslrootcert", "sslcert", "sslkey", "sslnegotiation"].some((name) => params.has(name));
  if (["prefer", "allow"].includes(mode) && !asksForTls) {
    const connectionString = url.replace(/(?<=[?&])sslmode=\w+&?/g, "");
    return { connectionString, ssl: { rejectUnauthorized: false }, isTlsOptional: true };
  }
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

/** `pg.Client`, but for an address with `isTlsOptional` it goes on in the clear where the server has no TLS. */
export function withOptionalTls<Client extends new (config?: never) => object>(Base: Client): Client {
  return new Proxy(Base, {
    construct(target, [config]: [PostgresAddress?]) {
      const client = Reflect.construct(target, [config]) as { connection: Negotiator };
      const { connection } = client;
      if (!config?.isTlsOptional) return client;
      connection.once("connect", () => {
        const { stream } = connection;
        const negotiate = stream.listeners("data").at(-1) as (answer: Buffer) => void;
        stream.off("data", negotiate).once("data", (answer: Buffer) => {
          if (answer.toString() !== REFUSES_TLS) return negotiate(answer);
          connection.attachListeners(stream);
          connection.emit("sslconnect");
        });
      });
      return client;
    },
  });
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
