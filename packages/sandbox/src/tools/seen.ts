// Keeps `write` and `edit` from erasing what someone else has put into a file since the model saw it.
import { createHash } from "node:crypto";
import type { Stats } from "node:fs";
import type { FileHandle } from "node:fs/promises";
import type { NoteKind, SeenFile, ToolContext } from "@fairlead/tool-stream";
import { z } from "zod";
import { SandboxError } from "../errors.ts";

/** A larger file is known by its size and time alone. */
const MAX_DIGESTED_BYTES = 8 * 2 ** 20;
const MAX_FILES = 10_000;
const MAX_SPANS = 100;
/** A file system's clock may be this far behind. */
const TICK_MS = 10;

/** Each file that the model has been shown, by its path. */
const SEEN: NoteKind<SeenFile> = {
  name: "fairlead.seen",
  schema: z.object({ size: z.number(), mtimeMs: z.number(), digest: z.string().optional() }),
  maxKeys: 2000,
};

export class SeenFiles {
  /** For a host that keeps no notes. */
  readonly #own = new Map<string, SeenFile>();
  /** When commands ran whose writes no one heard. */
  readonly #spans: { start: number; end: number }[] = [];

  get({ notes }: ToolContext, name: string): SeenFile | undefined {
    return notes ? notes.get(SEEN, name) : this.#own.get(name);
  }

  /** `name` is undefined for a file outside the workspace, which is not followed. */
  async remember(context: ToolContext, name: string | undefined, file: FileHandle, stats: Stats): Promise<void> {
    if (name === undefined) return;
    const { size, mtimeMs } = stats;
    const seen = { size, mtimeMs, digest: await digestOf(file, size) };
    if (context.notes) return context.notes.set(SEEN, name, seen);
    this.#own.set(name, seen);
    const [oldest = name] = this.#own.keys();
    if (this.#own.size > MAX_FILES) this.#own.delete(oldest);
  }

  /**
   * Throws if someone else has changed the file. Where that may as well have been the model's own command, a change of
   * a part is allowed, since it erases nothing unseen, and this gives false.
   */
  async check(
    context: ToolContext,
    name: string | undefined,
    { file, stats, isPartial }: { file: FileHandle; stats: Stats; isPartial: boolean },
  ): Promise<boolean> {
    const seen = name === undefined ? undefined : this.get(context, name);
    if (!seen || name === undefined) return true;
    const { size, mtimeMs } = stats;
    if (seen.digest ? seen.digest === (await digestOf(file, size)) : seen.size === size && seen.mtimeMs === mtimeMs)
      return true;
    if (await context.files?.isOwnChange(name, seen)) return true;
    if (isPartial && this.#spans.some(({ start, end }) => mtimeMs >= start - TICK_MS && mtimeMs <= end)) return false;
    throw changedError(name);
  }

  /** Call it before work that may write files unheard. */
  suspect(ended: Promise<unknown>): void {
    const span = { start: Date.now(), end: Number.POSITIVE_INFINITY };
    if (this.#spans.push(span) > MAX_SPANS) this.#spans.shift();
    const end = (): void => void (span.end = Date.now() + 1);
    ended.then(end, end);
  }
}

export function changedError(path: string): SandboxError {
  return new SandboxError(
    "file_changed",
    `${path} has changed since you last saw it, so it was left as it is. Read it again with the read tool first`,
  );
}

async function digestOf(file: FileHandle, size: number): Promise<string | undefined> {
  if (size > MAX_DIGESTED_BYTES) return undefined;
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size, 0);
  return createHash("sha256").update(buffer.subarray(0, bytesRead)).digest("hex");
}
