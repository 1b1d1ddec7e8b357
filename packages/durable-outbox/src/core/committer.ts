import { asError } from "../errors.ts";
import type { Backend, Outcome } from "./backend.ts";
import type { Batch, Writer } from "./writer.ts";

/** Once a commit holds this much, further writers wait for the next. */
const COMMIT_BYTES = 16 * 2 ** 20;

type CommitBackend = Pick<Backend, "schedule" | "commit">;

/** Group commit: whatever all writers appended since the last commit goes into the next, with no timer. */
export class Committer {
  readonly #backend: CommitBackend;
  readonly #onCommitted: (name: string) => void;
  readonly #pending = new Set<Writer>();
  #isBusy = false;

  constructor(backend: CommitBackend, onCommitted: (name: string) => void = () => {}) {
    this.#backend = backend;
    this.#onCommitted = onCommitted;
  }

  add(writer: Writer): void {
    this.#pending.add(writer);
    if (!this.#isBusy) this.#schedule();
  }

  #schedule(): void {
    this.#isBusy = true;
    (this.#backend.schedule ?? setImmediate)(() => void this.#commit());
  }

  async #commit(): Promise<void> {
    const taken = this.#take();
    let outcomes: Outcome[] = [];
    try {
      if (taken.length > 0) outcomes = await this.#backend.commit(taken.map(({ batch }) => batch.write));
    } catch (thrown) {
      outcomes = taken.map(() => asError(thrown));
    }
    taken.forEach(({ writer, batch }, index) => {
      writer.settle(batch, outcomes[index] as Outcome);
      this.#onCommitted(writer.name);
    });
    this.#isBusy = false;
    if (this.#pending.size > 0) this.#schedule();
  }

  #take(): { writer: Writer; batch: Batch }[] {
    const taken = [];
    let size = 0;
    for (const writer of this.#pending) {
      if (size >= COMMIT_BYTES) break;
      this.#pending.delete(writer);
      const batch = writer.take();
      if (!batch) continue;
      taken.push({ writer, batch });
      size += batch.size;
    }
    return taken;
  }
}
