import { abortable, abortableOpening, messageOf } from "@fairlead/internals";
import { postgresAddress, rideOut, withOptionalTls } from "@fairlead/internals/postgres";
import pg from "pg";
import { type ConstructorOptions, PgBoss } from "pg-boss";
import { FleetError } from "./errors.ts";
import { FORMAT, MIGRATE, MIGRATIONS_TABLE, QUEUE, QUEUE_SCHEMA } from "./schema.ts";

const MAX_CONNECTIONS = 3;
const QUERY_TIMEOUT_MS = 30_000;
const RETRY_FOR_MS = 30_000;
const DAY_SECONDS = 86_400;
/** SQLSTATEs of a lost connection, a deadlock, a full or stopping server, a transaction left idle, and a failover. */
const PASSING = /^(08|40|53300|57|25P03|25006)/;
/** The server ends the transaction of a client that freezes, and with it its locks. */
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s';
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`;

/** A connection, as both we and pg-boss use one. Give it to `boss` as `db`, to change jobs in the same transaction. */
export class Sql {
  readonly boss: PgBoss;
  readonly #connection: pg.Pool | pg.PoolClient;

  constructor(connection: pg.Pool | pg.PoolClient, boss: PgBoss) {
    this.#connection = connection;
    this.boss = boss;
  }

  async executeSql<Row extends object>(text: string, values?: unknown[]): Promise<{ rows: Row[] }> {
    return this.#connection.query<Row>(text, values);
  }

  async rows<Row extends object>(text: string, ...values: unknown[]): Promise<Row[]> {
    return (await this.executeSql<Row>(text, values).catch(rethrow)).rows;
  }
}

/** A small pool, shared with pg-boss. Only transactions ride out an outage. */
export class Database {
  readonly boss: PgBoss;
  readonly sql: Sql;
  readonly #pool: pg.Pool;
  #closing: Promise<void> | undefined;

  /** Fails at once if the server refuses the connection. */
  static async open(url: string, bossOptions: ConstructorOptions, signal?: AbortSignal): Promise<Database> {
    signal?.throwIfAborted();
    return abortableOpening(Database.#open(url, bossOptions), signal);
  }

  static async #open(url: string, bossOptions: ConstructorOptions): Promise<Database> {
    // An "@" in the path means that a raw "/" in the password was taken for its start, and errors would quote it.
    if (!/^postgres(ql)?:\/\/[^/?#]*(\/[^@?]*)?(\?.*)?$/.test(url)) {
      const form = "postgres://USER:PASSWORD@HOST:PORT/DATABASE, with symbols percent-encoded";
      throw new FleetError("invalid_option", `url must look like ${form}`);
    }
    const database = new Database(url, bossOptions);
    database.boss.on("error", () => {});
    try {
      await database.#setUp();
    } catch (error) {
      await database.close();
      rethrow(error);
    }
    return database;
  }

  private constructor(url: string, bossOptions: ConstructorOptions) {
    this.#pool = new pg.Pool({
      ...postgresAddress(url),
      Client: withOptionalTls(pg.Client),
      fallback_application_name: "fairlead",
      max: MAX_CONNECTIONS,
      connectionTimeoutMillis: QUERY_TIMEOUT_MS,
      query_timeout: QUERY_TIMEOUT_MS,
    });
    // A connection that breaks fails its next query, and the pool replaces it.
    this.#pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
    const db: ConstructorOptions["db"] = { executeSql: (text, values) => this.sql.executeSql(text, values) };
    this.boss = new PgBoss({ db, schema: QUEUE_SCHEMA, schedule: false, ...bossOptions });
    this.sql = new Sql(this.#pool, this.boss);
  }

  /**
   * `work` must be safe to repeat, since only the reply to its commit may have been lost.
   * Aborting `signal` rolls it back, unless the commit is already on its way.
   */
  transaction<Result>(work: (sql: Sql) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return rideOut(() => this.#transactOnce(work, signal).catch(rethrow), {
      retryForMs: RETRY_FOR_MS,
      mayPass,
      signal,
    });
  }

  /** A transaction of one statement. */
  query<Row extends object>(text: string, values: unknown[], signal?: AbortSignal): Promise<Row[]> {
    return this.transaction((sql) => sql.rows<Row>(text, ...values), signal);
  }

  close(): Promise<void> {
    return (this.#closing ??= this.boss
      .stop({ graceful: false })
      .catch(() => {})
      .then(() => this.#pool.end()));
  }

  async #transactOnce<Result>(work: (sql: Sql) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    if (this.#closing) throw new FleetError("closed", "The fleet is closed");
    const connecting = this.#pool.connect();
    const client = await abortable(connecting, signal).catch((error: unknown) => {
      connecting.then((late) => late.release()).catch(() => {});
      throw error;
    });
    try {
      await abortable(client.query(BEGIN), signal);
      const result = await abortable(work(new Sql(client, this.boss)), signal);
      await abortable(client.query("COMMIT"), signal);
      client.release();
      return result;
    } catch (error) {
      // Destroying the connection rolls the transaction back, even if the connection is broken.
      client.release(true);
      throw error;
    }
  }

  async #setUp(): Promise<void> {
    const [table] = await this.sql.rows("SELECT WHERE to_regclass($1) IS NOT NULL", MIGRATIONS_TABLE);
    const [row] = table ? await this.sql.rows<{ max: number }>(`SELECT max(format) FROM ${MIGRATIONS_TABLE}`) : [];
    const format = row?.max ?? 0;
    if (format > FORMAT) {
      const message = `The fleet's tables are in format ${format}, and this release reads up to ${FORMAT}; upgrade Fairlead`;
      throw new FleetError("newer_format", message);
    }
    // When two processes install pg-boss at once, the slower one fails, and finds it there the second time.
    await this.boss.start({ attempts: 3 });
    // pg-boss only hands out jobs and takes back silent ones. It must never give one up: parking is our decision.
    await this.boss.createQueue(QUEUE, {
      retryLimit: 1_000_000_000,
      expireInSeconds: 14 * DAY_SECONDS,
      retentionSeconds: 3650 * DAY_SECONDS,
    });
    if (format < FORMAT) await this.sql.executeSql(MIGRATE);
  }
}

function mayPass(error: unknown): boolean {
  return error instanceof FleetError && error.code === "unavailable";
}

/** `pg` reports a broken connection as a plain `Error`. Errors of any other class are not the database's. */
function rethrow(cause: unknown): never {
  const isRefusal = cause instanceof pg.DatabaseError;
  const isLost = cause instanceof AggregateError || (cause instanceof Error && cause.constructor === Error);
  if (!isRefusal && !isLost) throw cause;
  if (isRefusal && !PASSING.test(cause.code ?? ""))
    throw new FleetError("storage_failed", `Postgres refused: ${cause.message}`, { cause });
  throw new FleetError("unavailable", `Postgres cannot be reached: ${messageOf(cause)}`, { cause });
}
