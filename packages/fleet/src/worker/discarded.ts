import { createHash } from "node:crypto";
import type { Store } from "@fairlead/durable-outbox";
import { type Message, readSession, type Session, SessionError } from "@fairlead/live-session/host";
import { GO_ON_PREFIX } from "../rows.ts";

/**
 * Finds the messages that failed runs never showed to the model, so that they can be sent again. Those that an abort
 * discarded stay discarded. It reads the journal, because a result cuts long texts, and another result may follow
 * before any worker has settled the first.
 */
export class Discarded {
  /** False while no such message is known to exist, which saves reading the journal. */
  mayExist = true;
  readonly #store: Store;
  readonly #signal: AbortSignal;

  constructor(store: Store, signal: AbortSignal) {
    this.#store = store;
    this.#signal = signal;
  }

  /** Oldest first, by the ids under which they are to be sent again. */
  async find({ name }: Session): Promise<Map<string, Message>> {
    const owed = new Map<string, Message>();
    if (!this.mayExist) return owed;
    this.mayExist = false;
    const open = new Map<string, Message>();
    for await (const event of readSession(this.#store, name, { signal: this.#signal })) {
      if (event.type === "user_message") {
        owed.delete(event.messageId);
        if (!event.messageId.startsWith(GO_ON_PREFIX)) open.set(event.messageId, event.parts ?? event.text);
      }
      if (event.type !== "result") continue;
      for (const { messageId } of event.reason === "error" ? (event.clearedMessages ?? []) : []) {
        const text = open.get(messageId);
        if (text) owed.set(`again:${createHash("sha256").update(messageId).digest("base64url")}`, text);
      }
      for (const id of open.has(event.messageId) ? open.keys() : []) {
        open.delete(id);
        if (id === event.messageId) break;
      }
    }
    if (owed.size > 0) this.mayExist = true;
    return owed;
  }
}

/** Sends the messages again. Those that the session has no room for are left for later. */
export async function sendAgain(session: Session, owed: Map<string, Message>): Promise<void> {
  const unlessFull = (error: unknown): void => {
    if (!(error instanceof SessionError && error.code === "queue_full")) throw error;
  };
  await Promise.all(Array.from(owed, ([id, text]) => session.send(text, { id }).catch(unlessFull)));
}
