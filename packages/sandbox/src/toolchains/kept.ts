// What a project's commands have downloaded, from one sandbox to the next. Each live sandbox locks a slot to write to, and
// reads the project's other slots.
import { hash } from "node:crypto";
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, isWithin } from "@fairlead/internals";
import { fromText } from "@fairlead/internals/byte-paths";
import { readSmallFile, readSmallText, subfolders } from "@fairlead/internals/host-files";
import { cacheFolder } from "@fairlead/launcher/cache-folder";
import { runFind } from "../find.ts";
import { inFolderOf } from "../git/guard/host-writes.ts";
import { tryLock } from "../libc.ts";

const MAX_UNUSED_MS = 30 * 24 * 3600 * 1000;
/** For all projects together. */
const MAX_KEPT_BYTES = 10 * 2 ** 30;
const MAX_CATALOGUE_BYTES = 2 ** 30;
const MAX_SLOTS = 32;
const LOCK_POLL_MS = 20;
/** It holds the path of the workspace or of the mirrored cache, and its time is the slot's last use. */
const LOCK = "lock";
/** It holds the bytes that the slot had when its last sandbox closed. */
const SIZE = "size";
/** For the project's own mirrors. */
export const MIRRORS = "mirrors";
/** For the overlays' own use. */
export const WORK = "work";
/** A mirror's hard link to a file of the user's takes no room. `du` fails for one unreadable folder, but counts the rest. */
const LIST_SIZES = `exec 2>/dev/null; find . -mindepth 1 -maxdepth 1 ! -name ${MIRRORS} -exec du -sb {} +
  find ${MIRRORS} -type f -links 1 -exec stat -c %s {} +`;
/** Only folders, since a file may be a hard link to one of the user's. One that cannot be entered is opened at once. */
const OPEN_FOLDERS = String.raw`find "$1" -type d \( ! -perm -500 -exec chmod u+rwx {} \; -o ! -perm -200 -exec chmod u+w {} + \)`;
/** Closing runs to its end. */
const UNENDING = new AbortController().signal;

export interface Slot {
  folder: string;
  /** The slots that show through this one. */
  others: string[];
  /** Also removes the slots of projects that are gone or long unused, and the least lately used while all are too large. */
  close(): Promise<void>;
}

/** The user may delete it between sessions. */
export function keptFolder(): string {
  return join(cacheFolder(), "downloads");
}

/** The mirrors of the user's caches, each under a name that starts with its cache's key. */
export function mirrorsFolder(): string {
  return `${keptFolder()}-mirrors`;
}

/** A new folder at an old path is another project. */
export function keyOf(workspace: string): string {
  return hash("sha256", `${attempt(() => statSync(workspace).birthtimeMs)} ${workspace}`).slice(0, 24);
}

/** A copy of a project reads its original's slots too. `prepare` gets each slot that no sandbox is using. */
export async function takeSlot(workspace: string, original: string, prepare: (slot: string) => void): Promise<Slot> {
  const root = keptFolder();
  const keys = [workspace, original].map(keyOf);
  for (let number = 0; number < MAX_SLOTS; number++) {
    const folder = join(root, `${keys[0]}-${number}`);
    const made = mkdirSync(folder, { recursive: true, mode: 0o700 }) ?? folder;
    const held = lock(folder);
    if (held === undefined) continue;
    try {
      writeFileSync(join(folder, LOCK), workspace);
      if (existsSync(join(folder, WORK))) await removeTree(join(folder, WORK));
      prepare(folder);
      const others = slotsIn(root, keys).filter((other) => other !== folder);
      for (const other of others) await whileIdle(other, prepare);
      return { folder, others, close: () => release(root, folder, made, held) };
    } catch (error) {
      closeSync(held);
      throw error;
    }
  }
  throw new Error(`none of its ${MAX_SLOTS} slots in ${root} can be locked`);
}

/** A command may have put a link there. */
export function readKept(path: string): Buffer {
  let bytes: Buffer | undefined;
  inFolderOf(fromText(path), (entry) => {
    const file = openSync(entry, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    bytes = readSmallFile(`/proc/self/fd/${file}`, MAX_CATALOGUE_BYTES);
    closeSync(file);
  });
  if (!bytes) throw new Error(`${path} is no index`);
  return bytes;
}

/** A sandbox that has downloaded nothing leaves nothing, up to the first folder that it `made`. */
async function release(root: string, folder: string, made: string, held: number): Promise<void> {
  try {
    await removeTree(join(folder, WORK));
    for (const name of subfolders(join(folder, MIRRORS))) {
      const mirror = join(folder, MIRRORS, name);
      if (!hasEntries(join(mirror, "files"))) rmSync(mirror, { recursive: true, force: true });
    }
    if (subfolders(folder).some((name) => hasEntries(join(folder, name)))) await measure(folder);
    else await removeTree(folder);
  } finally {
    closeSync(held);
  }
  for (let empty = root; isWithin(empty, made); empty = dirname(empty)) attempt(() => rmdirSync(empty));
  await prune(root);
  await prune(mirrorsFolder());
}

async function prune(root: string): Promise<void> {
  const slots = slotsIn(root, [""]).map((slot) => ({
    slot,
    workspace: readSmallText(join(slot, LOCK)),
    usedAt: attempt(() => lstatSync(join(slot, LOCK)).mtimeMs) ?? Date.now(),
    bytes: Number(readSmallText(join(slot, SIZE))) || 0,
  }));
  let room = MAX_KEPT_BYTES;
  for (const { slot, workspace, usedAt, bytes } of slots.sort((a, b) => b.usedAt - a.usedAt)) {
    const isGone = workspace !== "" && !basename(slot).startsWith(keyOf(workspace));
    if (isGone || bytes > room || Date.now() - usedAt > MAX_UNUSED_MS) await whileIdle(slot, removeTree);
    else room -= bytes;
  }
}

async function measure(slot: string): Promise<void> {
  const sizes = await runFind(LIST_SIZES, [], slot, UNENDING).catch(() => undefined);
  const bytes = sizes && (String(sizes).match(/^\d+/gm) ?? []).reduce((sum, size) => sum + Number(size), 0);
  if (bytes !== undefined) attempt(() => writeFileSync(join(slot, SIZE), String(bytes)));
}

export function hasEntries(folder: string): boolean {
  return Boolean(attempt(() => readdirSync(folder).length));
}

function slotsIn(root: string, keys: readonly string[]): string[] {
  return subfolders(root).flatMap((name) => (keys.some((key) => name.startsWith(key)) ? join(root, name) : []));
}

/** Undefined if another sandbox has the slot, or has just removed it. */
function lock(slot: string): number | undefined {
  const file = attempt(() => openSync(join(slot, LOCK), "a"));
  if (file === undefined || (tryLock(file) && fstatSync(file).nlink > 0)) return file;
  closeSync(file);
  return undefined;
}

/** Gives a descriptor, whose closing ends the lock. The folder is kept for as long as `owner` is there and it is used. */
export async function awaitLock(folder: string, owner: string, signal: AbortSignal): Promise<number> {
  for (;;) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const held = lock(folder);
    if (held !== undefined) {
      attempt(() => writeFileSync(join(folder, LOCK), owner));
      return held;
    }
    await sleep(LOCK_POLL_MS, undefined, { signal });
  }
}

async function whileIdle(slot: string, work: (slot: string) => void | Promise<void>): Promise<void> {
  const held = attempt(() => lock(slot));
  if (held === undefined) return;
  try {
    await work(slot);
  } finally {
    closeSync(held);
  }
}

/** Go makes its folders read-only. What cannot be removed now is tried again by a later sandbox. */
async function removeTree(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove()
    .catch(() => runFind(OPEN_FOLDERS, [folder], "/", UNENDING).then(remove))
    .catch(() => {});
}
