import { messageOf } from "@fairlead/internals";
import { BridgeError } from "../errors.ts";
import { isObject, type JsonObject, parseExactly } from "../json.ts";
import { applyPatch } from "../patch.ts";
import { bodyBytes, shareBody } from "../request-bytes.ts";
import { checkRequestBody, requestTooLarge } from "../request-checks.ts";
import { type CallFrame, MAX_BASES } from "./frames.ts";

/** Rebuilds requests from a peer that is not trusted. What it keeps is at most twice `maxBodyBytes` of JSON. */
export class DeltaReceiver {
  /** Oldest first. */
  readonly #bases = new Map<string, { body: JsonObject; bytes: number }>();
  readonly #maxBodyBytes: number;
  #keptBytes = 0;

  constructor(maxBodyBytes: number) {
    this.#maxBodyBytes = maxBodyBytes;
  }

  /** Undefined if the frame's base is not here. */
  decode({ body_id, base_id, drop_id, patch }: CallFrame): { body: JsonObject; bytes: number } | undefined {
    const base = base_id === undefined ? undefined : this.#bases.get(base_id);
    if (drop_id !== undefined) this.#drop(drop_id);
    if (base_id !== undefined && !base) return undefined;
    if (patch.length > 2 * this.#maxBodyBytes + 1024) throw requestTooLarge(this.#maxBodyBytes);
    const body = rebuild(base?.body, patch);
    const bytes = bodyBytes(body);
    if (bytes > this.#maxBodyBytes) throw requestTooLarge(this.#maxBodyBytes);

    this.#drop(body_id);
    this.#bases.set(body_id, { body, bytes });
    this.#keptBytes += bytes;
    for (const id of this.#bases.keys()) {
      if (this.#bases.size <= MAX_BASES && this.#keptBytes <= 2 * this.#maxBodyBytes) break;
      this.#drop(id);
    }
    return { body: checkRequestBody(body), bytes };
  }

  #drop(id: string): void {
    this.#keptBytes -= this.#bases.get(id)?.bytes ?? 0;
    this.#bases.delete(id);
  }
}

function rebuild(base: JsonObject | undefined, patch: string): JsonObject {
  try {
    const body = applyPatch(base, parseExactly(patch));
    if (!isObject(body)) throw new TypeError("It is not a JSON object");
    shareBody(body);
    return body;
  } catch (cause) {
    throw new BridgeError("invalid_request", `The request cannot be rebuilt: ${messageOf(cause)}`, { cause });
  }
}
