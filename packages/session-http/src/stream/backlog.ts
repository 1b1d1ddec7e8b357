import type { Store } from "@fairlead/durable-outbox";
import { readSession } from "@fairlead/live-session/host";
import { encode, type Frame, toFrame } from "./frames.ts";

const PIECE_CHARS = 512 * 1024;

export interface Piece {
  /** The frames of the stored events up to `through`. Empty if those records are no events. */
  bytes: Uint8Array;
  through: number;
}

/**
 * A session's stored events, for followers that are behind. Followers at the same position share one encoded piece
 * while any connection holds it, so many readers that stall on a large event cost one copy of it.
 */
export class Backlog {
  readonly #store: Store;
  readonly #name: string;
  readonly #confirm: () => Promise<void>;
  readonly #reading = new Map<number, Promise<Piece>>();
  readonly #sent = new Map<number, { bytes: WeakRef<Uint8Array>; through: number }>();

  constructor(store: Store, name: string, confirm: () => Promise<void>) {
    this.#confirm = confirm;
    this.#store = store;
    this.#name = name;
  }

  /** What comes after `after`. The journal must have reached `end`. */
  read(after: number, end: number): Promise<Piece> {
    const sent = this.#sent.get(after);
    const bytes = sent?.bytes.deref();
    if (sent && bytes) return Promise.resolve({ bytes, through: sent.through });
    const reading = this.#reading.get(after) ?? this.#load(after, end).finally(() => this.#reading.delete(after));
    this.#reading.set(after, reading);
    return reading;
  }

  async #load(after: number, end: number): Promise<Piece> {
    const frames: Frame[] = [];
    let [chars, through] = [0, end];
    for await (const event of readSession(this.#store, this.#name, { after })) {
      if (event.seq > end) break;
      const frame = toFrame(event);
      // A large event is a piece of its own, so that readers share it wherever they began.
      const isLeftOut = frame.text.length >= PIECE_CHARS && event.seq > after + 1;
      if (!isLeftOut) frames.push(frame);
      if ((chars += frame.text.length) < PIECE_CHARS) continue;
      through = isLeftOut ? event.seq - 1 : event.seq;
      break;
    }
    await this.#confirm();
    const bytes = encode(frames);
    for (const [place, sent] of this.#sent) if (!sent.bytes.deref()) this.#sent.delete(place);
    this.#sent.set(after, { bytes: new WeakRef(bytes), through });
    return { bytes, through };
  }
}
