// Exchanges stand-ins and secrets in HTTP messages. All texts are byte strings, as Node gives headers.
import { Transform } from "node:stream";
import { overlap, spellingsOf } from "../secrets.ts";
import type { Credential } from "./credentials.ts";

const MAX_HELD_BYTES = 1024 * 1024;

const bytesOf = (text: string): string => Buffer.from(text).toString("latin1");
const base64 = (bytes: string): string => Buffer.from(bytes, "latin1").toString("base64");

/** For one request and its reply. */
export class Swap {
  readonly #usable: readonly Credential[];
  /** Each spelling of a secret, with what a reply shows for it. */
  readonly #masks = new Map<string, string>();

  /** A reply is masked for `all`, but only the `usable` are put into the request. */
  constructor(usable: readonly Credential[], all: readonly Credential[]) {
    this.#usable = usable;
    for (const { value, standIn } of all) {
      for (const spelling of spellingsOf(value)) this.#masks.set(bytesOf(spelling), standIn);
      // Within longer base64, a value has three spellings, by where it starts in a group of three bytes.
      for (const skipped of [0, 1, 2]) {
        const [real, shown] = [bytesOf(value), standIn].map((text) =>
          base64(text.slice(skipped, text.length - ((text.length - skipped) % 3))),
        );
        if (real && shown && real.length >= 8) this.#masks.set(real, shown);
      }
    }
  }

  intoPath(path: string): string {
    return this.#insert(path, encodeURIComponent);
  }

  intoHeader(text: string): string {
    const [, scheme = "", encoded = ""] = /^(Basic +)([\w+/]+=*)$/i.exec(text) ?? [];
    const pair = Buffer.from(encoded, "base64").toString("latin1");
    const real = this.#insert(pair, bytesOf);
    if (real === pair) return this.#insert(text, bytesOf);
    this.#masks.set(base64(real), encoded);
    return scheme + base64(real);
  }

  mask(text: string): string {
    const longestFirst = [...this.#masks].sort(([a], [b]) => b.length - a.length);
    return longestFirst.reduce((masked, [real, shown]) => masked.replaceAll(real, shown), text);
  }

  /** What could be the start of a secret waits for the next piece. */
  maskStream(): Transform {
    let held = "";
    return new Transform({
      transform: (chunk: Buffer, _encoding, done) => {
        const text = held + chunk.toString("latin1");
        const spellings = [...this.#masks.keys()];
        let end = text.length - Math.max(...spellings.map((real) => overlap(text, real.slice(0, -1))));
        // The cut must not go through a whole spelling either.
        const isCut = (real: string): boolean =>
          text.slice(Math.max(0, end - real.length + 1), end + real.length - 1).includes(real);
        while (end > 0 && spellings.some(isCut)) end--;
        // A secret that overlaps itself could otherwise hold back a reply of any length.
        if (text.length - end > MAX_HELD_BYTES) return done(new Error("The reply cannot be masked"));
        held = text.slice(end);
        done(null, Buffer.from(this.mask(text.slice(0, end)), "latin1"));
      },
      flush: (done) => done(null, Buffer.from(this.mask(held), "latin1")),
    });
  }

  #insert(text: string, spell: (value: string) => string): string {
    return this.#usable.reduce((real, { standIn, value }) => real.replaceAll(standIn, () => spell(value)), text);
  }
}
