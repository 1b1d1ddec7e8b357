import {
  closeSync,
  fdatasyncSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { attempt, codeOf, parseExactly } from "@fairlead/internals";
import { makePrivateFolder, syncFolder } from "@fairlead/internals/sqlite-files";
import { z } from "zod";
import { type Outcome, PAGE_BYTES, type Page, type StoredRow, type Write } from "../core/backend.ts";
import { newerFormat, type OutboxError, storageError } from "../errors.ts";

const FORMAT = 1;
const STATE_FILE = ".state.json";

const count = z.int().nonnegative();
const stateSchema = z.object({
  format: z.literal(FORMAT),
  name: z.string(),
  id: count,
  createdAt: count,
  writer: z.string(),
  trimmed: count,
  cursor: z.string().nullable(),
  /** Written ahead of `head`, and in force once `head` has reached it. So records and cursor commit together. */
  next: z.object({ head: count, trimmed: count, cursor: z.string().nullable() }).optional(),
});
type State = z.infer<typeof stateSchema>;

let lastId = 0;

/**
 * One log as `head`, `frames/NUMBER.json` and a state file. Replacing `head` commits; a frame file past it is the
 * leftover of a crash. The caller holds a lock around each change.
 */
export class LogFolder {
  readonly #path: string;
  readonly #frames: string;

  constructor(path: string) {
    this.#path = path;
    this.#frames = join(path, "frames");
  }

  claim(name: string, writer: string, create: boolean): StoredRow | undefined {
    const found = this.#load();
    if (!found && !create) return undefined;
    if (found && found.head > found.state.trimmed && this.#readRecord(found.head) === undefined) {
      throw this.#damaged(`head is ${found.head}, but that frame is missing or unreadable`);
    }
    makePrivateFolder(this.#frames);
    lastId = Math.max(lastId + 1, Math.floor((performance.timeOrigin + performance.now()) * 1000));
    const state = found?.state ?? { format: FORMAT, name, id: lastId, createdAt: Date.now(), trimmed: 0, cursor: null };
    this.#saveState({ ...state, writer });
    if (!found) this.#saveHead(0);
    return this.stat();
  }

  release(token: string): void {
    const state = this.#load()?.state;
    if (state?.writer === token) this.#saveState({ ...state, writer: "" });
  }

  commit({ token, base, records, cursor, trim }: Write): Outcome {
    const found = this.#load();
    if (found?.state.writer !== token) return "fenced";
    const isLateStart = found.head === 0 && trim >= base;
    if (found.head !== base && !isLateStart)
      throw this.#damaged(`head moved from ${base} to ${found.head} under its writer`);
    const { state } = found;
    const head = base + records.length;

    records.forEach((text, index) => {
      const seq = base + index + 1;
      replaceFile(this.#frames, frameFile(seq), `${envelopeStart(seq)}${text}}\n`);
    });
    if (head > base) syncFolder(this.#frames);
    const next = { head, trimmed: Math.max(state.trimmed, trim), cursor: cursor ?? state.cursor };
    if (next.cursor !== state.cursor || next.trimmed !== state.trimmed) this.#saveState({ ...state, next });
    if (head > base) this.#saveHead(head);
    for (let seq = (isLateStart ? base : state.trimmed) + 1; seq <= trim; seq++)
      rmSync(join(this.#frames, frameFile(seq)), { force: true });
    return "committed";
  }

  writer(): string | undefined {
    return this.#load()?.state.writer;
  }

  stat(): StoredRow | undefined {
    const found = this.#load();
    if (!found) return undefined;
    const changedAt = statSync(this.#path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return { ...found.state, head: found.head, updatedAt: Math.max(found.state.createdAt, Math.floor(changedAt)) };
  }

  page(after: number, limit: number): Page | undefined {
    const row = this.stat();
    if (!row) return undefined;
    const records: string[] = [];
    let size = 0;
    for (let seq = Math.max(after, row.trimmed) + 1; seq <= row.head; seq++) {
      const text = this.#readRecord(seq);
      if (text === undefined) break;
      records.push(text);
      size += text.length;
      if (records.length === limit || size >= PAGE_BYTES) break;
    }
    return { ...row, records };
  }

  #load(): { head: number; state: State } | undefined {
    const headText = unlessMissing(() => readFileSync(join(this.#path, "head"), "utf8"));
    if (headText === undefined) {
      if (unlessMissing(() => readdirSync(this.#frames))?.length) throw this.#damaged("it has frames but no head");
      return undefined;
    }
    if (!/^\d{1,15}\n$/.test(headText)) throw this.#damaged(`head holds ${JSON.stringify(headText.slice(0, 40))}`);
    const head = Number(headText);
    const { next, ...state } = this.#readState();
    return {
      head,
      state: next && next.head <= head ? { ...state, trimmed: next.trimmed, cursor: next.cursor } : state,
    };
  }

  #readState(): State {
    const text = unlessMissing(() => readFileSync(join(this.#path, STATE_FILE), "utf8"));
    // Another program's outbox has only `head` and `frames/`.
    if (text === undefined) {
      return { format: FORMAT, name: basename(this.#path), id: 0, createdAt: 0, writer: "", trimmed: 0, cursor: null };
    }
    const json = attempt(() => parseExactly(text));
    const format = z.object({ format: count }).safeParse(json).data?.format ?? 0;
    if (format > FORMAT) throw newerFormat(this.#path, format, FORMAT);
    const state = stateSchema.safeParse(json).data;
    if (!state) throw this.#damaged(`${STATE_FILE} is unreadable`);
    return state;
  }

  #readRecord(seq: number): string | undefined {
    const text = unlessMissing(() => readFileSync(join(this.#frames, frameFile(seq)), "utf8"));
    const start = envelopeStart(seq);
    return text?.startsWith(start) && text.endsWith("}\n") ? text.slice(start.length, -2) : undefined;
  }

  #saveState(state: State): void {
    replaceFile(this.#path, STATE_FILE, `${JSON.stringify(state)}\n`);
    syncFolder(this.#path);
  }

  #saveHead(head: number): void {
    replaceFile(this.#path, "head", `${head}\n`);
    syncFolder(this.#path);
  }

  #damaged(why: string): OutboxError {
    return storageError("damaged", this.#path, new Error(why));
  }
}

function frameFile(seq: number): string {
  return `${String(seq).padStart(20, "0")}.json`;
}

function envelopeStart(seq: number): string {
  return `{"transport_seq":${seq},"frame":`;
}

function replaceFile(folder: string, name: string, text: string): void {
  const temporary = join(folder, `.${name}.tmp`);
  const fd = openSync(temporary, "w", 0o600);
  try {
    writeFileSync(fd, text);
    fdatasyncSync(fd);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  } finally {
    closeSync(fd);
  }
  renameSync(temporary, join(folder, name));
}

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
