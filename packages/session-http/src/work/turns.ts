/** Runs the work for one name a piece at a time, in the order of the calls. */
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
