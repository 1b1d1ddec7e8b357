import { abortableOpening } from "@fairlead/internals";
import { duration, wholeNumber } from "./core/arguments.ts";
import { BackedStore, resolveLimits } from "./core/backed-store.ts";
import { OutboxError } from "./errors.ts";
import { postgresBackend } from "./postgres/backend.ts";
import { Database } from "./postgres/database.ts";
import { migrate } from "./postgres/migrations.ts";
import type { Store, StoreLimits } from "./store.ts";

export interface PostgresStoreOptions extends StoreLimits {
  /** `postgres://…`, as `pg` takes it. No error repeats its password. */
  url: string;
  /**
   * Holds the tables, and is created if it is missing. Default "fairlead". Several processes may create and migrate it
   * at once.
   */
  schema?: string;
  /** The pool that all logs share. Up to two more connections listen for notifications. Default 4. */
  maxConnections?: number;
  /** How long a connection or a query may go unanswered before it counts as lost. Default 30 s. */
  queryTimeoutMs?: number;
  /**
   * How long an operation keeps trying through an outage before it fails with `unavailable`. Default 30 s. It also
   * waits out a read-only server. A commit that is retried is never stored twice.
   */
  retryForMs?: number;
  /**
   * How long this process may be silent, as when its machine dies, before its logs count as not held. Default 15 s.
   * Before Postgres 14, a frozen process stays the holder.
   */
  leaseMs?: number;
  /** Aborts the opening only. */
  signal?: AbortSignal;
}

/**
 * A store that any number of machines may share. Fails at once if the server refuses the connection.
 *
 * - Followers in other processes are notified right after a commit, and every 100 ms while commits keep coming. If a
 *   writer dies before it has notified, they find its records within 5 s.
 * - A store that is cut off tries about four times a second to connect again, and then has each log that nobody took
 *   meanwhile. Only then does a writer learn that it is fenced.
 * - A restart or a failover ends every lock, so the logs that were held still count as held for `leaseMs`. A store that
 *   is opened after a longer failover may find them free early. Fencing keeps a log to one writer even then.
 * - Leave autovacuum on: it frees the space of deleted logs, and its statistics keep listings fast.
 */
export async function openPostgresStore(options: PostgresStoreOptions): Promise<Store> {
  options.signal?.throwIfAborted();
  return abortableOpening(open(options), options.signal);
}

async function open(options: PostgresStoreOptions): Promise<Store> {
  const { url, schema = "fairlead" } = options;
  if (!/^[a-z_][a-z0-9_]{0,49}$/.test(schema)) {
    throw new OutboxError(
      "invalid_option",
      "schema must be up to 50 lower-case letters, digits and underscores, with no digit first",
    );
  }
  const limits = resolveLimits(options);
  const leaseMs = duration("leaseMs", options.leaseMs ?? 15_000);
  const db = new Database({
    url,
    maxConnections: wholeNumber("maxConnections", options.maxConnections ?? 4, 1),
    queryTimeoutMs: duration("queryTimeoutMs", options.queryTimeoutMs ?? 30_000),
    retryForMs: wholeNumber("retryForMs", options.retryForMs ?? 30_000),
  });
  try {
    await migrate(db, schema);
  } catch (error) {
    await db.close();
    throw error;
  }
  return new BackedStore(postgresBackend(db, schema, leaseMs), limits);
}
