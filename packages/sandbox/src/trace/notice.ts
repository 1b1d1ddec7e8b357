// Reads a stopped system call, and finds the paths that it is about to write, as its process sees them.
import { attempt } from "@fairlead/internals";
import { MAX_LINKS } from "@fairlead/internals/host-files";
import type { Kernel } from "./kernel.ts";
import { findCall, OPENAT2, type Place, type SystemCall, WRITE_FLAGS } from "./system-calls.ts";

export const NOTICE_BYTES = 80;
const [AT_FDCWD, AT_SYMLINK_NOFOLLOW, AT_SYMLINK_FOLLOW, RENAME_EXCHANGE] = [-100, 0x100, 0x400, 2];
const [O_CREAT, O_EXCL, CREAT_FLAGS] = [0o100, 0o200, 0o1101];
const MAX_PATH_BYTES = 4096;
const OWN_PROCESS = /^\/proc\/(?:self|thread-self)(\/(?:fd\/\d+|cwd|root))$/;
const DESCRIPTOR = /^\/(?:dev|proc\/(?:self|thread-self))\/fd\/(\d+)$/;
const OTHER_PROCESS = /^\/proc\/\d+\/(task\/\d+\/)?(fd\/\d+|cwd|root)$/;

/** Its paths are byte strings, with no link on the way. */
export interface Intent {
  does: SystemCall["does"];
  path: string;
  from?: string | undefined;
  /** For a hard link: the file that gets a second name. */
  linked?: string | undefined;
  /** Set if the call reaches the file through a descriptor, whatever has its name by then. It is a link in /proc. */
  handle?: string | undefined;
  /** For a `chmod`. */
  mode?: number | undefined;
  opening?: { flags: number; mode: number; creates: boolean; isExclusive: boolean } | undefined;
}

/**
 * What happens in place of a call: it fails with this error, or succeeds with no effect. An `open` can also be given
 * the host's file `draft`. Once that is closed, no call goes on until `onClosed` has resolved.
 */
export type Ruling = "EPERM" | "ENOENT" | "EEXIST" | "skip" | { draft: string; onClosed(this: void): Promise<void> };

/** Folders, as a process names them, that are no links. It is valid until a link is made or something is moved. */
export type KnownFolders = Set<string>;

export class Notice {
  readonly id: bigint;
  readonly thread: number;
  readonly #kernel: Kernel;
  readonly #bytes: Buffer;

  constructor(kernel: Kernel, bytes: Buffer) {
    this.#kernel = kernel;
    this.#bytes = bytes;
    this.id = bytes.readBigUInt64LE(0);
    this.thread = bytes.readUInt32LE(8);
  }

  /** Undefined if the process cannot be looked into, as one that guards its memory. */
  intents(known: KnownFolders): Intent[] | undefined {
    const number = this.#bytes.readInt32LE(16);
    const call = findCall(this.#bytes.readUInt32LE(20), number);
    if (!call) return [];
    const { does } = call;
    let flags = call.flags === undefined ? Number(does === "open") * CREAT_FLAGS : this.#integer(call.flags);
    let mode = does === "open" ? this.#integer((call.flags ?? 0) + 1) : 0;
    if (number === OPENAT2) {
      const read = (offset: bigint): number | undefined =>
        attempt(() => this.#kernel.peek(this.thread, this.#address(2) + offset)?.readUInt32LE(0));
      [flags, mode] = [read(0n) ?? WRITE_FLAGS, read(8n) ?? 0];
      if (!(flags & WRITE_FLAGS)) return [];
    }
    const follows =
      does === "truncate" ||
      (does === "open" && !(flags & O_EXCL)) ||
      (does === "touch" && !call.noFollow && !(flags & AT_SYMLINK_NOFOLLOW));
    const { path, handle } = this.#fileAt(call.at, follows, known);
    const from = call.from && this.#fileAt(call.from, false, known).path;
    if (path === undefined || (call.from && from === undefined))
      return this.#kernel.readLink(`/proc/${this.thread}/root`) === undefined ? undefined : [];
    if (call.linked)
      return [{ does, path, linked: this.#fileAt(call.linked, !!(flags & AT_SYMLINK_FOLLOW), known).path }];
    if (does === "open") {
      const [creates, isExclusive] = [!!(flags & O_CREAT), !!(flags & O_EXCL)];
      return [{ does, path, handle, opening: { flags, mode: mode & 0o777, creates, isExclusive } }];
    }
    if (from === undefined) return [{ does, path, handle, mode: call.mode && this.#integer(call.mode) }];
    return [{ does, path, from }, ...(flags & RENAME_EXCHANGE ? [{ does, path: from, from: path }] : [])];
  }

  #fileAt([folderAt, pathAt]: Place, follows: boolean, known: KnownFolders): Partial<Pick<Intent, "path" | "handle">> {
    const named = pathAt === undefined ? "" : this.#text(this.#address(pathAt));
    if (named === undefined) return {};
    const fd = folderAt === undefined ? AT_FDCWD : this.#integer(folderAt);
    const start = named.startsWith("/") ? "/" : this.#ownLink(fd === AT_FDCWD ? "/cwd" : `/fd/${fd}`);
    if (!start?.startsWith("/")) return {};
    const path = this.#walk(start, named.endsWith("/") ? named.replace(/\/+$/, "") : named, follows, known);
    const descriptor = named === "" && fd !== AT_FDCWD ? String(fd) : DESCRIPTOR.exec(named)?.[1];
    return { path, handle: descriptor && `/proc/${this.thread}/fd/${descriptor}` };
  }

  #walk(start: string, path: string, follows: boolean, known: KnownFolders): string | undefined {
    const ahead = path.split("/").reverse();
    let reached = start === "/" ? "" : start;
    let links = 0;
    for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
      if (name === "" || name === ".") continue;
      const next = name === ".." ? reached.slice(0, Math.max(0, reached.lastIndexOf("/"))) : `${reached}/${name}`;
      const isOnTheWay = ahead.length > 0;
      const target = name !== ".." && (isOnTheWay ? !known.has(next) : follows) ? this.#linkAt(next) : undefined;
      if (target === undefined && isOnTheWay && !next.startsWith("/proc/")) known.add(next);
      if (target === undefined) reached = next;
      else if (++links > MAX_LINKS) return undefined;
      else {
        if (target.startsWith("/")) reached = "";
        ahead.push(...target.split("/").reverse());
      }
    }
    return reached || "/";
  }

  #linkAt(path: string): string | undefined {
    if (!path.startsWith("/proc/") || OTHER_PROCESS.test(path)) return this.#ownLink(`/root${path}`);
    // Read from here, /proc/self would be the host.
    const own = OWN_PROCESS.exec(path)?.[1];
    return own && this.#ownLink(own);
  }

  #ownLink(path: string): string | undefined {
    return this.#kernel.readLink(`/proc/${this.thread}${path}`);
  }

  #text(address: bigint): string | undefined {
    for (let text = ""; text.length < MAX_PATH_BYTES; ) {
      const bytes = this.#kernel.peek(this.thread, address + BigInt(text.length));
      if (!bytes) break;
      const end = bytes.indexOf(0);
      text += bytes.toString("latin1", 0, end < 0 ? undefined : end);
      if (end >= 0) return text;
    }
    return undefined;
  }

  #integer(argument: number): number {
    return this.#bytes.readInt32LE(32 + 8 * argument);
  }

  #address(argument: number): bigint {
    return this.#bytes.readBigUInt64LE(32 + 8 * argument);
  }
}
