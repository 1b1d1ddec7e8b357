import { copyJson, isSameJson } from "@fairlead/internals";
import { DIALECTS } from "../apis/dialects.ts";
import { asList, type JsonObject } from "../json.ts";
import { applyPatch, diff } from "../patch.ts";
import { isFrozen } from "../per-frozen.ts";
import type { Api } from "../upstream.ts";
import { type CallFrame, MAX_BASES } from "./frames.ts";

interface Base {
  id: string;
  body: JsonObject;
  /** The caller's own items of the conversation. */
  given: readonly unknown[];
  /** How many of the first of those were frozen by then. */
  frozen: number;
}

/** Remembers the latest request of each conversation, and encodes a new request as a change to one of them. */
export class DeltaSender {
  /** Oldest first. */
  readonly #bases: Base[] = [];
  readonly #prefix = Math.random().toString(36).slice(2, 10);
  readonly #field: string;
  #count = 0;

  constructor(api: Api) {
    this.#field = DIALECTS[api].request.conversationField;
  }

  /** Frames must be sent in the order in which they were made. */
  encode(body: Readonly<JsonObject>, { whole }: { whole: boolean }): CallFrame {
    const continued = this.#continuedBy(body);
    // A new conversation still shares its tools and system prompt with the last.
    const base = whole ? undefined : (continued ?? this.#bases.at(-1));
    const given = [...asList(body[this.#field])];
    const patch = diff(
      base?.body,
      base && given.length > 0 ? { ...body, [this.#field]: this.#known(given, base) } : body,
    );
    const dropped = continued ?? (this.#bases.length >= MAX_BASES ? this.#bases[0] : undefined);
    if (dropped) this.#bases.splice(this.#bases.indexOf(dropped), 1);
    const id = `${this.#prefix}-${++this.#count}`;
    let frozen = 0;
    while (isFrozen(given[frozen])) frozen++;
    // Rebuilt as the host will rebuild it. The caller's own object may change after the call.
    this.#bases.push({ id, body: applyPatch(base?.body, copyJson(patch)) as JsonObject, given, frozen });
    return { body_id: id, base_id: base?.id, drop_id: dropped?.id, patch: JSON.stringify(patch) };
  }

  /** Puts the base's own copy in place of each frozen item that is given again, which then needs no comparing. */
  #known(given: readonly unknown[], base: Base): unknown[] {
    const copies = asList(base.body[this.#field]);
    return given.map((item, at) => (item === base.given[at] && at < base.frozen ? copies[at] : item));
  }

  /** Guesses which conversation `body` continues, from two messages of each. A wrong guess only enlarges the delta. */
  #continuedBy(body: Readonly<JsonObject>): Base | undefined {
    const transcript = asList(body[this.#field]);
    let best: Base | undefined;
    let bestLength = 1;
    for (const base of this.#bases) {
      const earlier = asList(base.body[this.#field]);
      const matchesAt = (at: number): boolean => isSameJson(earlier[at], transcript[at]);
      if (earlier.length < bestLength || earlier.length > transcript.length) continue;
      // The last message may have lost a cache marker since, and so may one or two before it.
      if (matchesAt(earlier.length - 1) || (earlier.length > 2 && matchesAt(earlier.length >> 1))) {
        best = base;
        bestLength = earlier.length;
      }
    }
    return best;
  }
}
