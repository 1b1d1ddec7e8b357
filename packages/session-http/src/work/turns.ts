/** A queue for each name: work for one name runs one call at a time, in order. */
export class Turns {
  readonly #last = new Map<string, Promise<void>>();

  isBusy(name: string): boolean {
    return this.#last.has(name);
  }

  take<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.#last.get(name) ?? Promise.resolve()).then(work);
    const forget = (): void => {
      if (this.#last.get(name) === done) this.#last.delete(name);
    };
    const done = result.then(forget, forget);
    this.#last.set(name, done);
    return result;
  }

  async drained(): Promise<void> {
    while (this.#last.size > 0) await Promise.all(this.#last.values());
  }
}
