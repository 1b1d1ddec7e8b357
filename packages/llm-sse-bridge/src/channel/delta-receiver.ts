import { jsonBytes, messageOf, parseExactly } from "@fairlead/internals";
import { BridgeError } from "../errors.ts";
import { isObject, type JsonObject } from "../json.ts";
import { applyPatch } from "../patch.ts";
import { freeze } from "../per-frozen.ts";
import { checkRequestBody, requestTooLarge } from "../request-checks.ts";
import { type CallFrame, MAX_BASES } from "./frames.ts";

interface Rebuilt {
  body: JsonObject;
  /** An upper bound on the size of the body's JSON. */
  bytes: number;
  /** The exact size of the last request of this conversation that was measured. */
  measuredBytes: number;
}

/** Rebuilds requests from a peer that is not trusted. What it keeps is at most twice `maxBodyBytes` of JSON. */
export class DeltaReceiver {
  /** Oldest first. */
  readonly #bases = new Map<string, Rebuilt>();
  readonly #maxBodyBytes: number;
  #keptBytes = 0;

  constructor(maxBodyBytes: number) {
    this.#maxBodyBytes = maxBodyBytes;
  }

  /** Undefined if the request must be sent again whole: its base is not here, or its delta is too large. */
  decode({ body_id, base_id, drop_id, patch }: CallFrame): Rebuilt | undefined {
    const base = base_id === undefined ? undefined : this.#bases.get(base_id);
    if (drop_id !== undefined) this.#drop(drop_id);
    if (base_id !== undefined && !base) return undefined;
    if (patch.length > 2 * this.#maxBodyBytes + 1024) {
      // A delta of many small changes can be several times the size of the request.
      if (base) return undefined;
      throw requestTooLarge(this.#maxBodyBytes);
    }
    const rebuilt = rebuild(base, patch, { maxBytes: this.#maxBodyBytes, replacesBase: drop_id === base_id });
    if (rebuilt.bytes > this.#maxBodyBytes) throw requestTooLarge(this.#maxBodyBytes);

    this.#drop(body_id);
    this.#bases.set(body_id, rebuilt);
    this.#keptBytes += rebuilt.bytes;
    for (const id of this.#bases.keys()) {
      if (this.#bases.size <= MAX_BASES && this.#keptBytes <= 2 * this.#maxBodyBytes) break;
      this.#drop(id);
    }
    checkRequestBody(rebuilt.body);
    return rebuilt;
  }

  #drop(id: string): void {
    this.#keptBytes -= this.#bases.get(id)?.bytes ?? 0;
    this.#bases.delete(id);
  }
}

function rebuild(
  base: Rebuilt | undefined,
  text: string,
  { maxBytes, replacesBase }: { maxBytes: number; replacesBase: boolean },
): Rebuilt {
  try {
    const patch = parseExactly(text);
    const body = applyPatch(base?.body, patch);
    if (!isObject(body)) throw new TypeError("It is not a JSON object");
    // Later requests share the parts of this one, so no upstream may change them.
    freeze(body);
    // A body is no larger than its base and its patch together, so a long conversation is measured only now and then.
    // A new conversation is always measured, because it may be far smaller than the one that it builds on.
    if (base && replacesBase) {
      const atMost = base.bytes + jsonBytes(patch);
      if (atMost <= Math.min(2 * base.measuredBytes, maxBytes)) return { ...base, body, bytes: atMost };
    }
    const bytes = jsonBytes(body);
    return { body, bytes, measuredBytes: bytes };
  } catch (cause) {
    throw new BridgeError("invalid_request", `The request cannot be rebuilt: ${messageOf(cause)}`, { cause });
  }
}
