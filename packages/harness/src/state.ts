import { createHash } from "node:crypto";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Store } from "@fairlead/durable-outbox";
import { attempt, homeFolder, userStateFolder } from "@fairlead/internals";
import { invalid } from "./errors.ts";
import { labelOf, type SettingLabels } from "./settings/schemas.ts";

const URL_FORM = "postgres://USER:PASSWORD@HOST:PORT/DATABASE";
/** Another scheme, a mistyped URL or libpq's keyword form. Taken for a folder, it would put a password in a path. */
const NOT_A_FOLDER = /^\s*[\w+:]+:\/|^\s*postgres(ql)?:|^[^/]*:[^/]*@|(^|\s)(password|dbname)\s*=/i;
const STATE_ENTRY = /^(sessions\.db|snapshots|copies|tasks|tokens)/;

/** Where sessions are journalled, with what must be kept from their sandboxes. */
export interface State extends AsyncDisposable {
  readonly store: Store;
  /** For a person to read. It holds no password. */
  readonly where: string;
  /** For snapshots and for sub-agents' copies of a workspace. It is on this machine, and is made when first needed. */
  readonly folder?: string;
  /** What no sandbox may see. */
  readonly privatePaths: readonly string[];
  /** The environment variables that hold the database's password. */
  readonly privateVariables: readonly string[];
  close(): Promise<void>;
}

/** Opens a folder, which is made if need be, or a `postgres://` URL. Many harnesses can share the result. */
export async function openState(place: string, options: { labels?: SettingLabels } = {}): Promise<State> {
  const label = labelOf("state", options.labels);
  if (/^postgres(ql)?:\/\//.test(place)) return openDatabase(place, label);
  if (typeof place !== "string" || place === "" || NOT_A_FOLDER.test(place)) {
    throw invalid(`${label} takes a folder, or a URL of the form ${URL_FORM}`);
  }
  const folder = resolve(place);
  const { openSqliteStore } = await import("@fairlead/durable-outbox/sqlite");
  const store = await openSqliteStore({ path: join(folder, "sessions.db"), reserveBytes: 4 * 2 ** 20 });
  // It may lie in a repository, and holds conversations and copies of ignored files. The user's own files may lie beside it.
  const isOwn = readdirSync(folder).every((name) => STATE_ENTRY.test(name));
  if (isOwn) attempt(() => writeFileSync(join(folder, ".gitignore"), "*\n", { flag: "wx", mode: 0o600 }));
  return closable({ store, where: folder, folder, privatePaths: [folder], privateVariables: [] });
}

async function openDatabase(url: string, label: string): Promise<State> {
  const { openPostgresStore } = await import("@fairlead/durable-outbox/postgres");
  const store = await openPostgresStore({ url }).catch((cause: unknown) => {
    if (!(cause instanceof TypeError)) throw cause;
    // The cause holds the URL, and so is left out.
    throw invalid(`${label} must look like ${URL_FORM}, with symbols percent-encoded`);
  });
  const passwordFile = resolve(process.env.PGPASSFILE || join(homeFolder(), ".pgpass"));
  const folder = localFolder(url);
  return closable({
    store,
    where: "the database",
    folder,
    privatePaths: [passwordFile, dirname(folder)].filter((path) => existsSync(path)),
    privateVariables: variablesWithPassword(url),
  });
}

/** Two databases may have sessions of the same name, so each has a folder of its own. */
function localFolder(url: string): string {
  const address = url.replace(/^[^/]*\/\/([^/?]*@)?/, "").replace(/([?&])(?!host=|port=)[^&]*/g, "");
  const name = createHash("sha256").update(address).digest("hex").slice(0, 16);
  return join(userStateFolder(), "databases", name);
}

function closable(parts: Omit<State, "close" | typeof Symbol.asyncDispose>): State {
  const close = (): Promise<void> => parts.store.close();
  return { ...parts, close, [Symbol.asyncDispose]: close };
}

function variablesWithPassword(url: string): string[] {
  const parsed = URL.parse(url);
  const password = parsed?.searchParams.get("password") || parsed?.password;
  const holdsIt = (value = ""): boolean =>
    !!password && (value.includes(url) || value === password || encodeURIComponent(value) === password);
  return ["PGPASSWORD", ...Object.keys(process.env).filter((name) => holdsIt(process.env[name]))];
}
