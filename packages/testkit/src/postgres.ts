// A real, throwaway PostgreSQL server on loopback. Needs no test runner.
import { execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, globSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";

export interface Postgres extends AsyncDisposable {
  /** A superuser's URL, with a random password. It stays the same across restarts. */
  readonly url: string;
  /** The URL of a new, empty database. */
  createDatabase(): Promise<string>;
  /** Gathers the planner's statistics for every database now, without waiting for autovacuum. */
  analyse(): Promise<void>;
  /** "immediate" is a crash: the next start recovers from the write-ahead log. Default "fast". */
  stop(mode?: StopMode): Promise<void>;
  start(): Promise<void>;
  restart(mode?: StopMode): Promise<void>;
  /** Stops the server and removes its files. The same happens if this process dies. */
  close(): Promise<void>;
}

type StopMode = "fast" | "immediate";

/** For `test.skipIf(!hasPostgres())`. */
export function hasPostgres(): boolean {
  return findPrograms() !== undefined;
}

export async function startPostgres(): Promise<Postgres> {
  const programs = findPrograms();
  if (!programs) throw new Error("PostgreSQL is not installed; on Debian, install the package postgresql");
  const dir = mkdtempSync(join(tmpdir(), "fairlead-postgres-"));
  const [data, logFile, passwordFile] = [join(dir, "data"), join(dir, "log"), join(dir, "password")];
  const password = randomBytes(12).toString("hex");
  const account = serverAccount();
  const options = { ...account, cwd: dir, env: { PATH: process.env.PATH, LC_ALL: "C", PGPASSWORD: password } };
  const run = async (program: string, ...args: string[]): Promise<void> => {
    await promisify(execFile)(join(programs, program), args, options);
  };

  writeFileSync(passwordFile, password);
  if (account) for (const path of [dir, passwordFile]) chownSync(path, account.uid, account.gid);
  // Cleans up when its input ends, which it does however this process ends.
  const script = 'read -r _; "$0" stop -D "$1" -m immediate; rm -rf "$2"';
  const janitor = spawn("/bin/sh", ["-c", script, join(programs, "pg_ctl"), data, dir], {
    ...options,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const cleaned = once(janitor, "exit");
  janitor.unref();
  (janitor.stdin as Socket).unref();
  const close = async (): Promise<void> => {
    janitor.ref();
    janitor.stdin.end();
    await cleaned;
  };

  let port = 0;
  const start = async (): Promise<void> => {
    const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c shared_buffers=32MB`;
    await run("pg_ctl", "start", "-D", data, "-l", logFile, "-o", settings).catch((cause: unknown) => {
      const log = existsSync(logFile) ? readFileSync(logFile, "utf8").slice(-2000) : "";
      throw new Error(`PostgreSQL did not start:\n${log}`, { cause });
    });
  };
  const startOnFreePort = async (): Promise<void> => {
    port = await freePort();
    await start();
  };
  const stop = (mode: StopMode = "fast"): Promise<void> => run("pg_ctl", "stop", "-D", data, "-m", mode);
  try {
    const access = ["-U", "fairlead", "-A", "scram-sha-256", "--pwfile", passwordFile];
    await run("initdb", "-D", data, "-E", "UTF8", "--no-sync", ...access);
    // Another process may take the port before the server does.
    await startOnFreePort().catch(startOnFreePort);
  } catch (error) {
    await close();
    throw error;
  }

  const urlOf = (database: string): string => `postgres://fairlead:${password}@127.0.0.1:${port}/${database}`;
  const connection = ["-h", "127.0.0.1", "-p", String(port), "-U", "fairlead"];
  return {
    url: urlOf("postgres"),
    async createDatabase() {
      const name = `test_${randomBytes(6).toString("hex")}`;
      await run("createdb", ...connection, name);
      return urlOf(name);
    },
    analyse: () => run("vacuumdb", ...connection, "--all", "--analyze-only"),
    stop,
    start,
    restart: (mode) => stop(mode).then(start),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** Debian keeps the server's programs off the PATH. */
function findPrograms(): string | undefined {
  const debian = globSync("/usr/lib/postgresql/*/bin").sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  return [...debian, ...(process.env.PATH ?? "").split(delimiter)].find((folder) =>
    ["postgres", "initdb", "pg_ctl", "createdb"].every((program) => existsSync(join(folder, program))),
  );
}

/** PostgreSQL refuses to run as root. */
function serverAccount(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
