/** Closes what it owns, last first. It stands in for `AsyncDisposableStack`, which Node 22 lacks. */
export class Closers implements AsyncDisposable {
  #owned: AsyncDisposable[] = [];

  own<Resource extends AsyncDisposable>(resource: Resource): Resource {
    this.#owned.push(resource);
    return resource;
  }

  defer(close: () => Promise<void>): void {
    this.own({ [Symbol.asyncDispose]: close });
  }

  /** Passes ownership to the returned function, which closes everything once, however often it is called. */
  handOver(): () => Promise<void> {
    const heir = new Closers();
    heir.#owned = this.#owned.splice(0);
    let closing: Promise<void> | undefined;
    return () => (closing ??= heir[Symbol.asyncDispose]());
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const last = this.#owned.pop();
    if (!last) return;
    try {
      await last[Symbol.asyncDispose]();
    } finally {
      await this[Symbol.asyncDispose]();
    }
  }
}
