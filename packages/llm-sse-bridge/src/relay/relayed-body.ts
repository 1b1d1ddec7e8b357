/** A body that the other end of a channel has checked already. Its pieces hold whole events. */
export class RelayedBody implements AsyncIterable<string> {
  readonly #pieces: AsyncIterator<string>;

  constructor(pieces: AsyncIterator<string>) {
    this.#pieces = pieces;
  }

  [Symbol.asyncIterator](): AsyncIterator<string> {
    return this.#pieces;
  }
}
