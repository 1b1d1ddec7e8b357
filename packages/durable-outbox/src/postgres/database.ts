import { codeOf } from "@fairlead/internals";
import { postgresAddress, rideOut, withOptionalTls } from "@fairlead/internals/postgres";
import pg from "pg";
import { OutboxError, type StorageProblem, storageError } from "../errors.ts";

export interface DatabaseOptions {
  url: string;
  maxConnections: number;
  queryTimeoutMs: number;
  retryForMs: number;
}

/** By SQLSTATE, or by its first two characters. What is `unavailable` is worth another try. */
const PROBLEMS: Record<string, StorageProblem> = {
  "08": "unavailable", // connection exception
  "40": "unavailable", // deadlock or serialisation failure
  "42501": "read_only", // insufficient privilege
  "53100": "disk_full",
  "53300": "unavailable", // too many connections
  "57": "unavailable", // shutting down, starting up or cancelled
  XX001: "damaged",
  XX002: "damaged",
};

/** A server is read-only for a moment during a failover. The pool drops a connection whose query failed, so the next try can reach the new primary. */
const READ_ONLY = "25006";

const Client = withOptionalTls(pg.Client);

/** A small pool whose errors are coded and never hold the password. */
export class Database {
  readonly where: string;
  /** When a connection was last found to be broken or refused, by `performance.now()`. */
  brokenAt: number = Number.NEGATIVE_INFINITY;
  readonly #config: pg.ClientConfig;
  readonly #pool: pg.Pool;
  readonly #retryForMs: number;

  constructor({ url, maxConnections, queryTimeoutMs, retryForMs }: DatabaseOptions) {
    this.#config = {
      ...postgresAddress(url),
      fallback_application_name: "fairlead",
      connectionTimeoutMillis: queryTimeoutMs,
      query_timeout: queryTimeoutMs,
    };
    this.where = describe(this.#config);
    this.#retryForMs = retryForMs;
    this.#pool = new pg.Pool({ ...this.#config, Client, max: maxConnections, allowExitOnIdle: true });
    // The pool replaces an idle connection that breaks.
    this.#pool.on("error", () => (this.brokenAt = performance.now()));
  }

  /** A connection outside the pool. */
  newClient(): pg.Client {
    return new Client(this.#config);
  }

  async queryOnce<Row extends pg.QueryResultRow>(query: pg.QueryConfig): Promise<Row[]> {
    return (await this.#try(() => this.#pool.query<Row>(query))).rows;
  }

  /**
   * Rides out an outage. The query must be safe to repeat, since only its reply may have been lost. A function gives
   * it anew for each try.
   */
  async query<Row extends pg.QueryResultRow>(query: pg.QueryConfig | (() => pg.QueryConfig)): Promise<Row[]> {
    return (await this.rideOut(() => this.#pool.query<Row>(typeof query === "function" ? query() : query))).rows;
  }

  /** Tries once, and never rejects. */
  async notify(channel: string, payloads: string[]): Promise<void> {
    const text = "SELECT count(pg_notify($1, payload)) FROM unnest($2::text[]) AS payload";
    await this.queryOnce({ name: "announce", text, values: [channel, payloads] }).catch(() => {});
  }

  /** As `query`, but gives the number of rows that were changed. */
  async change(query: pg.QueryConfig): Promise<number> {
    return (await this.rideOut(() => this.#pool.query(query))).rowCount ?? 0;
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  async #try<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (cause) {
      const state = String(codeOf(cause));
      if (state === READ_ONLY || !(cause instanceof pg.DatabaseError) || /^(08|57P)/.test(state))
        this.brokenAt = performance.now();
      if (state === READ_ONLY) {
        const message = `The store at ${this.where} is read-only, as a standby is or a server in a failover; name the primary`;
        throw new OutboxError("read_only", message, { cause });
      }
      const problem = PROBLEMS[state] ?? PROBLEMS[state.slice(0, 2)] ?? "storage_failed";
      throw storageError(cause instanceof pg.DatabaseError ? problem : "unavailable", this.where, cause);
    }
  }

  /** Repeats a call of `pg` for as long as an outage may last. */
  rideOut<Result>(work: () => Promise<Result>): Promise<Result> {
    return rideOut(() => this.#try(work), { retryForMs: this.#retryForMs, mayPass });
  }
}

function mayPass(error: unknown): boolean {
  return error instanceof OutboxError && (error.code === "unavailable" || codeOf(error.cause) === READ_ONLY);
}

function describe(config: pg.ClientConfig): string {
  try {
    if (/^postgres(ql)?:\/\//.test(config.connectionString ?? "")) {
      const { host, port, database } = new pg.Client(config);
      // An "@" here means that a raw "/" in the password was taken for the start of the path.
      if (!database?.includes("@")) return `postgres://${host}:${port}/${database}`;
    }
  } catch (error) {
    // The parser's own error may quote the URL. Any other, such as a missing certificate, is worth seeing.
    if (!(error instanceof TypeError || error instanceof URIError)) throw error;
  }
  throw new OutboxError(
    "invalid_option",
    "url must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE, with symbols percent-encoded",
  );
}
