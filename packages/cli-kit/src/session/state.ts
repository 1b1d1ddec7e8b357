import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Store } from "@fairlead/durable-outbox";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import type { Command } from "commander";
import { UsageError } from "../program.ts";
import { maskPasswords } from "../terminal/mask-passwords.ts";

const URL_FORM = "postgres://USER:PASSWORD@HOST:PORT/DATABASE";
/** Another scheme, a mistyped URL or libpq's keyword form. Taken for a folder, it would put a password in a path. */
const NOT_A_FOLDER = /^\s*[\w+:]+:\/|^\s*postgres(ql)?:|^[^/]*:[^/]*@|(^|\s)(password|dbname)\s*=/i;

/** Where sessions are journalled. */
export interface State extends AsyncDisposable {
  store: Store;
  /** For a person to read. */
  where: string;
  /** What no sandbox may see. */
  privatePaths: string[];
  /** The environment variables that hold the database's password. */
  privateVariables: string[];
}

export function addStateFlag(command: Command): Command {
  return command.option(
    "--state <dir|url>",
    "where sessions are kept: a folder or postgres://… (default $FAIRLEAD_STATE or ~/.local/state/fairlead)",
  );
}

/** The database that the flag or `$FAIRLEAD_STATE` names; undefined for a folder. Never print it. */
export function stateUrl(flag: string | undefined): string | undefined {
  const given = flag ?? process.env.FAIRLEAD_STATE ?? "";
  if (/^postgres(ql)?:\/\//.test(given)) {
    // Any process can read another's command line. Setting the title overwrites it.
    if (flag !== undefined) process.title = ["fairlead", ...process.argv.slice(2).map(maskPasswords)].join(" ");
    return given;
  }
  if (NOT_A_FOLDER.test(given)) throw new UsageError(`--state takes a folder, or a URL of the form ${URL_FORM}`);
  return undefined;
}

/** Where sessions are kept unless they are in a database. */
export function stateFolder(flag: string | undefined): string {
  const given = flag ?? (process.env.FAIRLEAD_STATE || undefined);
  return given === undefined || stateUrl(flag) !== undefined ? defaultFolder() : resolve(given);
}

export async function openState(flag: string | undefined): Promise<State> {
  const url = stateUrl(flag);
  if (url !== undefined) return openDatabase(url);
  const folder = stateFolder(flag);
  const store = await openSqliteStore({ path: join(folder, "sessions.db") });
  return {
    store,
    where: folder,
    privatePaths: [folder],
    privateVariables: [],
    [Symbol.asyncDispose]: () => store.close(),
  };
}

async function openDatabase(url: string): Promise<State> {
  const { openPostgresStore } = await import("@fairlead/durable-outbox/postgres");
  const store = await openPostgresStore({ url }).catch((cause: unknown) => {
    if (!(cause instanceof TypeError)) throw cause;
    throw new UsageError(`--state must look like ${URL_FORM}, with symbols percent-encoded`);
  });
  const passwordFile = resolve(process.env.PGPASSFILE || join(homedir(), ".pgpass"));
  return {
    store,
    where: "the database",
    privatePaths: existsSync(passwordFile) ? [passwordFile] : [],
    privateVariables: variablesWithPassword(url),
    [Symbol.asyncDispose]: () => store.close(),
  };
}

function variablesWithPassword(url: string): string[] {
  const parsed = URL.parse(url);
  const password = parsed?.searchParams.get("password") || parsed?.password;
  const holdsIt = (value = ""): boolean =>
    !!password && (value.includes(url) || value === password || encodeURIComponent(value) === password);
  return ["PGPASSWORD", ...Object.keys(process.env).filter((name) => holdsIt(process.env[name]))];
}

function defaultFolder(): string {
  const base = process.env.XDG_STATE_HOME;
  return join(base && isAbsolute(base) ? base : join(homedir(), ".local", "state"), "fairlead");
}
