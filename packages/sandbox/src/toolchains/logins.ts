// Package managers note in their caches how they asked for each download, at times with a login of any project's. A layer
// over each cache covers those records. What a search finds is remembered, so that the next reads only what has changed.
import { hash, randomUUID } from "node:crypto";
import {
  globSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  type Stats,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, normalize } from "node:path";
import { setImmediate } from "node:timers/promises";
import { attempt, codeOf, messageOf } from "@fairlead/internals";
import { readSmallFile } from "@fairlead/internals/host-files";
import { z } from "zod";
import { runFind } from "../find.ts";
import { makeWhiteout } from "../libc.ts";

// Each of these means the same to `grep -E` and to JavaScript.
const [IN_USER, IN_TOKEN] = ["[!#-.0-?A-~]", "[A-Za-z0-9%._~+/=-]"];
/** A password, or a name that is long enough to be a token. */
const USER = `://(${IN_USER}*:${IN_USER}+|${IN_USER}{16,})@`;
const QUERY = `[?&][A-Za-z_-]*([Tt]oken|[Ss]ig|[Ss]ignature|[Ss]ecret|[Pp]assword|[Kk]ey)=${IN_TOKEN}+`;
const LOGIN = `${USER}|${QUERY}|[Aa]uthorization.{0,3}(Basic|Bearer) ${IN_TOKEN}+`;
/** File times come from a coarse clock. */
const CLOCK_MS = 2000;
const MAX_MEMORY_BYTES = 64 * 1024 * 1024;

export interface Records {
  /** Patterns for the files, or for the folders that have them. */
  in: string[];
  /** Tests of `find` that pick them out of such a folder. */
  where?: string;
  /** A pattern for what is never shown, since even a name there may hold a login. */
  unseen?: string;
  /** A folder that the tool changes with each download, at most `leadMs` before it writes the record. */
  stamp?: { folder: string; leadMs: number };
  /** Keeps a record usable without its login. Without it, commands do not see that record. Both are byte strings. */
  clean?(this: void, record: string): string;
}

export interface Search {
  cache: string;
  records: Records;
  layer: string;
}

interface Site {
  /** Where searches are remembered, if there is a safe place. */
  memories: string | undefined;
  signal: AbortSignal;
  onHidden(this: void, message: string): void;
}

const memorySchema = z.object({ key: z.string(), found: z.array(z.string()) });

/** Writes the covers, and gives the layers that have any. A cache that cannot be searched is covered whole. */
export async function coverLogins(searches: readonly Search[], site: Site): Promise<Set<string>> {
  const covered = new Set<string>();
  // The sandbox's creation ends first.
  if (searches.length > 0) await setImmediate();
  for (const { cache, records, layer } of searches) {
    const cover = (name: string, content?: string): void => {
      const path = join(layer, name);
      covered.add(layer);
      try {
        mkdirSync(dirname(path), { recursive: true });
      } catch (error) {
        // An earlier cover hides its whole folder.
        if (["ENOTDIR", "EEXIST"].includes(String(codeOf(error)))) return;
        throw error;
      }
      if (lstatSync(path, { throwIfNoEntry: false })) return;
      if (content !== undefined || !makeWhiteout(path)) writeFileSync(path, content ?? "", "latin1");
    };
    try {
      for (const name of await findLogins(cache, records, site)) {
        const record = records.clean && (await readFile(join(cache, name), "latin1").catch(() => undefined));
        site.signal.throwIfAborted();
        cover(name, record && records.clean?.(record));
      }
    } catch (error) {
      site.signal.throwIfAborted();
      // A layer must have no folder that lets the rest of the user's show through.
      for (const name of readdirSync(cache)) {
        attempt(() => renameSync(join(layer, name), `${layer}-${randomUUID()}`));
        cover(name);
      }
      site.onHidden(`Commands do not see ${cache}, which could not be searched for logins: ${messageOf(error)}`);
    }
  }
  return covered;
}

/** The memory's own time is when its search began. */
async function findLogins(cache: string, records: Records, { memories, signal }: Site): Promise<string[]> {
  const { ino, birthtimeMs } = statSync(cache);
  const key = hash("sha256", JSON.stringify([ino, birthtimeMs, LOGIN, records]));
  const path = memories && join(memories, hash("sha256", cache).slice(0, 24));
  const searchedAt = (path && attempt(() => statSync(path).mtimeMs)) || 0;
  const memory = path && attempt(() => memorySchema.parse(JSON.parse(String(readSmallFile(path, MAX_MEMORY_BYTES)))));
  const known = memory && memory.key === key && searchedAt < Date.now() ? memory.found : undefined;
  const statOf = (name: string): Stats | undefined => attempt(() => lstatSync(join(cache, name)));
  const isAsSearched = (name: string, leadMs = 0): boolean =>
    (statOf(name)?.ctimeMs ?? Number.NaN) + leadMs < searchedAt;
  if (known && records.stamp && isAsSearched(records.stamp.folder, records.stamp.leadMs)) return known;

  const begun = new Date(Date.now() - CLOCK_MS);
  const unseen = records.unseen ? globSync(records.unseen, { cwd: cache }) : [];
  const tops = globSync(records.in, { cwd: cache }).filter(
    (name) => !known || statOf(name)?.isDirectory() || !isAsSearched(name),
  );
  const unchanged = [...unseen, ...(known ?? []).filter((name) => isAsSearched(name))];
  if (tops.length === 0) return unchanged;
  const search = async (since = ""): Promise<string[]> => {
    const script = `since=$1 login=$2; shift 2
      find "$@" ${records.where ?? ""} -type f \${since:+-newerct "@$since"} -exec grep -lE -e "$login" {} +`;
    const list = await runFind(script, [since, LOGIN, ...tops.map((name) => `./${name}`)], cache, signal);
    return list.toString().split("\n").filter(Boolean).map(normalize);
  };
  // It gets a time, since another sandbox may replace the memory meanwhile. BusyBox's `find` cannot tell what has changed.
  const fresh = await (known ? search((searchedAt / 1000).toFixed(3)).catch(() => search()) : search());
  const found = [...new Set([...unchanged, ...fresh])];
  if (path)
    attempt(() => {
      const draft = `${path}-${randomUUID()}`;
      mkdirSync(memories, { recursive: true, mode: 0o700 });
      writeFileSync(draft, JSON.stringify({ key, found }));
      utimesSync(draft, begun, begun);
      renameSync(draft, path);
    });
  return found;
}

export function withoutLogins(record: string): string {
  return record.replace(new RegExp(LOGIN, "g"), (login) => (login.startsWith("://") ? "://" : ""));
}

/** For a file in which nothing may move. */
export function blankLogins(record: string): string {
  return record.replace(new RegExp(LOGIN, "g"), (login) => "x".repeat(login.length));
}

/** Each line is a checksum and an entry. Without the login, it answers a command that has none. */
export function cleanNpmIndex(record: string): string {
  return record.replace(/^[^\n\t]*\t([^\n]*)|[^\n]+/gm, (_line, entry: string | undefined = "") => {
    const json = withoutLogins(
      entry.replace(/,"authorization":"(\\.|[^"\\])*"|"authorization":"(\\.|[^"\\])*",?/g, ""),
    );
    return `${hash("sha1", Buffer.from(json, "latin1"))}\t${json}`;
  });
}
