// Package managers note in their caches how they asked for each download, at times with a login of any project's. So no
// folder that can hold such a record is a layer of an overlay. Commands see mirrors of ours, which are brought up to date
// when a sandbox starts or is refreshed: one for all projects, and one for each project with the records whose addresses
// it names.
import { hash } from "node:crypto";
import {
  closeSync,
  constants,
  copyFileSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { abortable, attempt, codeOf } from "@fairlead/internals";
import { readSmallFile } from "@fairlead/internals/host-files";
import { z } from "zod";
import { runFind } from "../find.ts";
import { isBare, markOf } from "./addresses.ts";
import { awaitLock } from "./kept.ts";

/** Raise it when a tool's `show` changes, so that mirrors are made anew. */
export const MIRROR_FORMAT = 2;
/** File times come from a coarse clock. */
const CLOCK_MS = 2000;
const SLICE_MS = 5;
const MAX_STATE_BYTES = 256 * 1024 * 1024;
/** BusyBox's `find` cannot print these itself. */
const LIST = String.raw`list() {
  if find / -maxdepth 0 -printf "" 2>/dev/null; then find "$@" -printf '%i,%s,%T@ %p\n'
  else find "$@" -exec stat -c '%i,%s,%Y %n' {} +; fi
}`;

export interface Records {
  /**
   * The folders that hold the records, as patterns. The rest of the user's cache is then a layer. Without this, commands
   * see only what `show` gives.
   */
  covered?: readonly string[];
  /** A pattern for folders of content in a cache that is no layer. Each gets an overlay of its own. */
  live?: string;
  /** The arguments of a `find` for what may be mirrored. */
  list?: string;
  /** A folder that the tool changes with each download, at most `leadMs` before it writes the record. */
  stamp?: { folder: string; leadMs: number };
  /** The file or folder that is mirrored as a whole, for a name that is listed. Default: that name. */
  unit?(this: void, name: string): string;
  /** Puts in what commands may see of a unit. Default: all of it. */
  show?(this: void, name: string, mirror: Mirror): void;
}

/** Names are relative to the cache. */
export interface Mirror {
  /** The user's file. */
  source(name: string): string;
  /** A free path for a file of our own. */
  target(name: string): string;
  /** Shows it as it is. Only for what the tool never fills with a record later. */
  link(name: string): void;
  /** Whether `link` would have to copy this file, as from another file system. */
  wouldCopy(name: string): boolean;
  /** Whether commands know this address already, or it has no place for a login. */
  knows(address: string): boolean;
}

export interface Reflection {
  cache: string;
  records: Records;
  /** The mirrors. Each has its layer in `files`. */
  shared: string;
  own: string;
}

/** `held` has the signature of each unit that was not shown in full, and the marks of the addresses that it asked about. */
const stateSchema = z.object({
  listedAt: z.number(),
  digest: z.string(),
  held: z.array(z.tuple([z.string(), z.string(), z.string()])),
});
const unitsSchema = z.array(z.tuple([z.string(), z.string()]));
type State = z.infer<typeof stateSchema>;

export function layerOf(mirror: string): string {
  return join(mirror, "files");
}

/** `named` gives the marks of the addresses that the project names. The result changes whenever the user's cache has. */
export async function reflect(
  reflection: Reflection,
  named: () => Promise<Set<string>>,
  signal: AbortSignal,
): Promise<string> {
  const { held, digest } = await joinUpdate(reflection, signal);
  const known = held.length > 0 ? await named() : new Set<string>();
  const wanted = new Map<string, string>();
  for (const [name, signature, asked] of held) {
    const marks = asked.split(" ").filter((mark) => known.has(mark));
    if (marks.length > 0) wanted.set(name, signature + marks.join());
  }
  await update(reflection, reflection.own, wanted, (_name, mark) => known.has(mark), signal);
  return digest;
}

/** The updates of shared mirrors that still wait for their lock. Each will see all that a sandbox which starts now must. */
const waiting = new Map<string, { state: Promise<State>; sandboxes: number; unwanted: AbortController }>();

/** A host may start a thousand sandboxes while one update runs, and the next serves them all. */
async function joinUpdate(reflection: Reflection, signal: AbortSignal): Promise<State> {
  const { cache, shared } = reflection;
  const begin = (unwanted: AbortController): Promise<State> =>
    awaitLock(shared, cache, unwanted.signal)
      .finally(() => waiting.get(shared)?.unwanted === unwanted && waiting.delete(shared))
      .then((lock) => updateShared(reflection, lock, unwanted.signal));
  let next = waiting.get(shared);
  if (!next || next.unwanted.signal.aborted) {
    const unwanted = new AbortController();
    waiting.set(shared, (next = { state: begin(unwanted), sandboxes: 0, unwanted }));
  }
  next.sandboxes++;
  try {
    return await abortable(next.state, signal);
  } finally {
    if (--next.sandboxes === 0) {
      next.unwanted.abort();
      await next.state.catch(() => {});
    }
  }
}

async function updateShared(reflection: Reflection, lock: number, signal: AbortSignal): Promise<State> {
  const { cache, records, shared } = reflection;
  try {
    const before = load(join(shared, "state"), stateSchema);
    const { stamp, unit = String } = records;
    const stampedAt = stamp && attempt(() => lstatSync(join(cache, stamp.folder)).ctimeMs + stamp.leadMs);
    if (before && stampedAt && stampedAt < before.listedAt && before.listedAt < Date.now()) return before;

    const listedAt = Date.now() - CLOCK_MS;
    const listing = await runFind(`${LIST}; list ${records.list}`, [], cache, signal);
    const state = { listedAt, digest: hash("sha1", listing), held: before?.held ?? [] };
    if (state.digest !== before?.digest) {
      const wanted = new Map<string, string>();
      for (const [, signature, listed] of listing.toString().matchAll(/^(\d+,\d+,[\d.-]+) (?:\.\/)?(.+)$/gm)) {
        const name = unit(listed ?? "");
        if (!/(^|\/)\.\.?(\/|$)/.test(name)) wanted.set(name, (wanted.get(name) ?? "") + signature);
      }
      const asked = new Map<string, Set<string>>();
      const hold = (name: string, mark: string): false => {
        asked.set(name, (asked.get(name) ?? new Set<string>()).add(mark));
        return false;
      };
      // Without the state, nothing says which of the units are held.
      if (!before) rmSync(join(shared, "units"), { force: true });
      await update(reflection, shared, wanted, hold, signal);
      state.held = state.held.filter(([name, signature]) => wanted.get(name) === signature);
      for (const [name, marks] of asked) state.held.push([name, wanted.get(name) ?? "", [...marks].join(" ")]);
    }
    if (stamp || state.digest !== before?.digest) writeFileSync(join(shared, "state"), JSON.stringify(state));
    return state;
  } finally {
    closeSync(lock);
  }
}

/** Makes a mirror hold the `wanted` units, each given with a signature that changes when it must be shown anew. */
async function update(
  { cache, records }: Reflection,
  folder: string,
  wanted: ReadonlyMap<string, string>,
  isKnown: (name: string, mark: string) => boolean,
  signal: AbortSignal,
): Promise<void> {
  const [layer, list] = [layerOf(folder), join(folder, "units")];
  const present = new Map(load(list, unitsSchema));
  const differing = (one: ReadonlyMap<string, string>, other: ReadonlyMap<string, string>): string[] =>
    [...one.keys()].filter((name) => one.get(name) !== other.get(name));
  const [stale, fresh] = [differing(present, wanted), differing(wanted, present)];
  if (stale.length + fresh.length === 0) return;

  const made = new Set<string>();
  const source = (name: string): string => `${cache}/${name}`;
  const place = (name: string): string => {
    const path = `${layer}/${name}`;
    if (!made.has(dirname(path))) mkdirSync(dirname(path), { recursive: true });
    made.add(dirname(path));
    return path;
  };
  const link = (name: string): void => share(source(name), place(name));
  // What is there may be a hard link to the user's file.
  const target = (name: string): string => {
    rmSync(place(name), { force: true });
    return place(name);
  };
  let isApart: boolean | undefined;
  const wouldCopy = (name: string): boolean => {
    if (isApart !== undefined) return isApart;
    const probe = join(folder, "probe");
    rmSync(probe, { force: true });
    if (attempt(() => (linkSync(source(name), probe), rmSync(probe), true))) return (isApart = false);
    // This throws for a file that is gone, which tells nothing of the others.
    return (isApart = lstatSync(source(name)).isFile());
  };
  const remove = (name: string): void => rmSync(join(layer, name), { recursive: true, force: true });
  const { show = link } = records;
  let pauseAt = 0;
  async function each(names: readonly string[], work: (name: string) => void): Promise<void> {
    for (const name of names) {
      if (performance.now() > pauseAt) {
        await setImmediate(undefined, { signal });
        pauseAt = performance.now() + SLICE_MS;
      }
      work(name);
    }
  }
  await each(stale, remove);
  await each(fresh, (name) => {
    try {
      const knows = (address: string): boolean => isBare(address) || isKnown(name, markOf(address));
      show(name, { source, target, link, wouldCopy, knows });
    } catch (error) {
      // What is gone, someone else's or malformed is not shown, not even in part.
      attempt(() => remove(name));
      if (/^E(NOSPC|DQUOT|IO|ROFS|[MN]FILE)$/.test(String(codeOf(error)))) throw error;
    }
  });
  writeFileSync(list, JSON.stringify([...wanted]));
}

/** A hard link takes no room, and an overlay never writes to a lower layer. */
function share(source: string, target: string): void {
  try {
    linkSync(source, target);
  } catch (error) {
    const stats = lstatSync(source);
    if (stats.isDirectory()) mkdirSync(target, { recursive: true });
    else if (codeOf(error) === "EEXIST") {
      if (lstatSync(target).ino === stats.ino) return;
      rmSync(target);
      share(source, target);
    } else if (stats.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else if (stats.isFile()) copyFileSync(source, target, constants.COPYFILE_FICLONE);
  }
}

function load<Value>(path: string, schema: z.ZodType<Value>): Value | undefined {
  return attempt(() => schema.parse(JSON.parse(String(readSmallFile(path, MAX_STATE_BYTES)))));
}
