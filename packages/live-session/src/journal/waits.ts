import { clip } from "../clip.ts";
import { toolDigest } from "./digest.ts";
import type { RecordOf, WaitEnd } from "./records.ts";

export const APPROVAL = "approval";
/** The kind of a call's wait for its child session. Only the child's end answers it. */
export const CHILD = "child";
const MAX_PREVIEWS = 20;
const PREVIEW_CHARS = 200;

/** Something that a session waits for. */
export interface Wait {
  id: string;
  /** `approval`, or the kind that a tool gave to `waitFor`. */
  kind: string;
  /** The tool call that waits. */
  name: string;
  arguments: Record<string, unknown>;
  /** As the tool gave them to `waitFor`. */
  details?: unknown;
  /** What the answer `{ always: true }` to this approval allows for good. */
  offer?: string;
  /** In milliseconds since the epoch. */
  deadline?: number;
  /** The child session in which the call was made, if it is not this session's own. */
  session?: string;
}

export type OpenWait = RecordOf<"wait_opened">;

/** A session's waits: a fold over their records. */
export class Waits {
  readonly #open = new Map<string, OpenWait>();
  /** How those of the present run ended, for a tool that is run again. */
  readonly #ends = new Map<string, WaitEnd>();
  /** For the session's whole life, so that a repeated answer can be told from a different one. */
  readonly #endDigests = new Map<string, string>();

  get hasOpen(): boolean {
    return this.#open.size > 0;
  }

  get hasBeenUsed(): boolean {
    return this.hasOpen || this.#endDigests.size > 0;
  }

  /** Undefined once it has ended. */
  get(id: string): OpenWait | undefined {
    return this.#open.get(id);
  }

  all(): OpenWait[] {
    return [...this.#open.values()];
  }

  /** The open waits that someone outside can answer. */
  answerable(): OpenWait[] {
    return this.all().filter(({ kind }) => kind !== CHILD);
  }

  /** The names of the child sessions that have not given their result. */
  children(): string[] {
    return this.all().flatMap(({ kind, session }) => (kind === CHILD && session !== undefined ? session : []));
  }

  endOf(id: string): WaitEnd | undefined {
    return this.#ends.get(id);
  }

  endDigestOf(id: string): string | undefined {
    return this.#endDigests.get(id);
  }

  open(record: OpenWait): void {
    this.#open.set(record.id, record);
  }

  settle({ id, outcome, answer }: RecordOf<"wait_settled">): void {
    this.#open.delete(id);
    this.#ends.set(id, { outcome, answer });
    this.#endDigests.set(id, endDigest({ outcome, answer }));
  }

  endRun(): void {
    this.#open.clear();
    this.#ends.clear();
  }
}

/** Whether this answer to an approval allows the call, and what the wait offers too. */
export function isAlways(answer: unknown): boolean {
  return JSON.stringify(answer) === '{"always":true}';
}

/** The outcome itself, unless there was an answer. */
export function endDigest({ outcome, answer }: WaitEnd): string {
  return outcome === "answered" ? toolDigest(outcome, answer) : outcome;
}

export function toWait({ id, kind, name, arguments: input, details, offer, deadline, session }: Wait): Wait {
  return {
    id,
    kind,
    name,
    arguments: input,
    ...(details !== undefined && { details }),
    ...(offer !== undefined && { offer }),
    ...(deadline !== undefined && { deadline }),
    ...(session !== undefined && { session }),
  };
}

/**
 * Shortens waits for a listing: up to 20 of them, the soonest deadline first. `preview` is the start of each one's
 * details, or else of its arguments, as JSON.
 */
export function previewWaits(waits: readonly Wait[]): (Omit<Wait, "arguments" | "details"> & { preview: string })[] {
  return waits
    .toSorted((a, b) => (a.deadline ?? Number.MAX_VALUE) - (b.deadline ?? Number.MAX_VALUE))
    .slice(0, MAX_PREVIEWS)
    .map((wait) => {
      const { arguments: input, details, offer: _offer, ...rest } = toWait(wait);
      return {
        ...rest,
        preview: clip(JSON.stringify(details ?? input), PREVIEW_CHARS),
      };
    });
}
