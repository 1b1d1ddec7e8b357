/** A semaphore whose waiters are served key by key in turn, and in order within a key. */
export class FairSlots {
  readonly #size: number;
  /** In the order in which the keys will be served. */
  readonly #lines = new Map<string, Set<() => void>>();
  #taken = 0;

  constructor(size: number) {
    this.#size = size;
  }

  get taken(): number {
    return this.#taken;
  }

  /** Follow each success with one `release`. */
  async acquire(key: string, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.#taken < this.#size) {
      this.#taken++;
      return;
    }
    const line = this.#lines.get(key) ?? new Set();
    this.#lines.set(key, line);
    return new Promise((resolve, reject) => {
      const grant = (): void => {
        signal.removeEventListener("abort", leave);
        resolve();
      };
      const leave = (): void => {
        line.delete(grant);
        if (line.size === 0) this.#lines.delete(key);
        reject(signal.reason);
      };
      line.add(grant);
      signal.addEventListener("abort", leave, { once: true });
    });
  }

  release(): void {
    for (const [key, line] of this.#lines) {
      for (const grant of line) {
        line.delete(grant);
        this.#lines.delete(key);
        if (line.size > 0) this.#lines.set(key, line);
        return grant();
      }
    }
    this.#taken--;
  }
}
