// The writes since the last look, in memory and in a file that outlasts a killed host. The file has a line of JSON each
// time a stint changes, and the last line for a stint counts. The bytes of a small file may follow its line.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { attempt } from "@fairlead/internals";
import { z } from "zod";
import { useReserveIfFull } from "../store/disk.ts";
import { entrySchema } from "../store/lists.ts";
import { newShelf } from "../store/shelves.ts";
import type { Entry } from "../store/trees.ts";

const FOLDER = "writes";
/** Beyond this, files are known by their size and time until the next look. */
const MAX_FILE_BYTES = 256 * 2 ** 20;
const SPARE_LINES = 50_000;

const stintSchema = z.object({
  id: z.int(),
  by: z.string(),
  path: z.string(),
  /** The stints of one path are in rising layers. */
  layer: z.int(),
  before: entrySchema.optional(),
  /** Counts once the stint is no longer open. */
  after: entrySchema.optional(),
  isOpen: z.boolean(),
  /** As for an `Edit`, by what was there before. */
  top: z.string().optional(),
  isUncertain: z.literal(true).optional(),
  isLost: z.literal(true).optional(),
  /** The file's `ctimeMs` when it was first opened for writing. */
  openedAt: z.number().optional(),
  /** It may have been written, though it has the size and time that it had. Only its bytes can tell. */
  isDisguised: z.literal(true).optional(),
  /** It was still being written when `after` was taken. */
  isCut: z.literal(true).optional(),
  /** Where the ledger's file has the bytes of `after`. */
  at: z.int().optional(),
});
const lineSchema = z.tuple([stintSchema, z.int()]);

/** What one writer did to one path, with no one else's change in between. */
export type Stint = z.infer<typeof stintSchema>;

/** Starts the names of a session's ledgers, or with no `name` those of all of an owner's. */
export function ledgerKey(owner: string, name?: string): string {
  const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);
  return `${digest(owner)}_${name === undefined ? "" : digest(name)}`;
}

/** Oldest first. */
export function ledgerFiles(storePath: string, start = ""): { shelf: string; path: string }[] {
  const names = attempt(() => fs.readdirSync(join(storePath, FOLDER))) ?? [];
  return names.sort().flatMap((name) => {
    const [, key, shelf] = /^(\w+)\.(\w+)$/.exec(name) ?? [];
    return shelf && key?.startsWith(start) ? { shelf, path: join(storePath, FOLDER, name) } : [];
  });
}

export class Ledger {
  /** Names the ledger, and the shelf of the files that it keeps. */
  readonly shelf: string;
  readonly stints = new Map<number, Stint>();
  /** By path: what the last seal read of the files that were still being written, even if that was no change. */
  readonly readWhenCut = new Map<string, Entry | undefined>();
  readonly #storePath: string;
  readonly #path: string;
  #fd: number | undefined;
  #bytes = 0;
  #lines = 0;

  constructor(storePath: string, key: string, shelf: string = newShelf()) {
    this.shelf = shelf;
    this.#storePath = storePath;
    this.#path = join(storePath, FOLDER, `${key}.${shelf}`);
  }

  /** Reads what an earlier host left. Gives when that was last known to be alive. */
  load(): number {
    // A host that still lives may have removed it.
    const bytes = fs.existsSync(this.#path) ? fs.readFileSync(this.#path) : Buffer.alloc(0);
    const mtimeMs = fs.statSync(this.#path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    for (let at = 0, end = bytes.indexOf(10); end >= 0; end = bytes.indexOf(10, at)) {
      const [stint, length = 0] =
        lineSchema.safeParse(attempt(() => JSON.parse(bytes.toString("latin1", at, end)) as unknown)).data ?? [];
      at = end + 1 + length;
      // A kill may have cut the last line short.
      if (!stint || at > bytes.length) break;
      this.stints.set(stint.id, length > 0 ? { ...stint, at: end + 1 } : stint);
    }
    return mtimeMs;
  }

  /** If the disk is full, the stint is known only to this host. */
  save(stint: Stint, contents?: Buffer): void {
    this.stints.set(stint.id, stint);
    const own = contents && this.#bytes < MAX_FILE_BYTES ? contents : undefined;
    const line = Buffer.from(`${JSON.stringify([stint, own?.length ?? 0])}\n`, "latin1");
    const append = (): true => {
      const parts = own ? [line, own] : [line];
      const written = fs.writevSync(this.#open(), parts, this.#bytes);
      if (written < line.length + (own?.length ?? 0)) throw new Error("The disk is full");
      if (own) stint.at = this.#bytes + line.length;
      this.#bytes += written;
      return true;
    };
    if (!attempt(append)) attempt(() => (useReserveIfFull(this.#storePath), append()));
    if (++this.#lines > SPARE_LINES + 4 * this.stints.size) attempt(() => this.#compact());
  }

  contentsOf({ at, after }: Stint): Buffer | undefined {
    if (at === undefined || !after) return undefined;
    const bytes = Buffer.allocUnsafe(after.size);
    return attempt(() => fs.readSync(this.#open(), bytes, 0, bytes.length, at)) === bytes.length ? bytes : undefined;
  }

  /** Records that the host is alive. */
  touch(): void {
    attempt(() => fs.futimesSync(this.#open(), Date.now() / 1000, Date.now() / 1000));
  }

  close(): void {
    if (this.#fd !== undefined) fs.closeSync(this.#fd);
    this.#fd = undefined;
  }

  remove(): void {
    this.close();
    fs.rmSync(this.#path, { force: true });
  }

  #open(path = this.#path): number {
    if (this.#fd !== undefined) return this.#fd;
    fs.mkdirSync(join(this.#storePath, FOLDER), { recursive: true, mode: 0o700 });
    return (this.#fd = fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600));
  }

  /** A job may write the same few files for days. */
  #compact(): void {
    const all = Array.from(this.stints.values(), (stint) => [stint, this.contentsOf(stint)] as const);
    const draft = `${this.#path}.new`;
    this.close();
    fs.rmSync(draft, { force: true });
    this.#open(draft);
    this.#bytes = this.#lines = 0;
    for (const [stint, contents] of all) this.save(Object.assign(stint, { at: undefined }), contents);
    fs.renameSync(draft, this.#path);
  }
}
