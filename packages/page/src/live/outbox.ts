// A message is here from Enter until its event comes. It keeps its id, so that trying again cannot send it twice.
import { type SessionClient, SessionHttpError } from "@fairlead/session-http/client";
import { messageOf, randomId } from "./app.ts";
import { keep, kept, recall } from "./kept.ts";

export interface Unsent {
  id: string;
  text: string;
}

const RETRY_MS = 1000;
/** By id. A message with no entry was left by an earlier page, or is another tab's. */
const progress = new Map<string, { isSending: boolean; problem?: string }>();
/** Each session's last delivery, for which the next one waits. */
const deliveries = new Map<string, Promise<void>>();
/** The server has these, and the stream has yet to bring them. */
const accepted = new Map<string, Unsent & { session: string }>();

function stored(session: string): Unsent[] {
  return JSON.parse(recall(`unsent:${session}`) || "[]") as Unsent[];
}

function store(session: string, messages: Unsent[]): void {
  keep(`unsent:${session}`, messages.length > 0 ? JSON.stringify(messages) : "");
}

export function unsent(session: string): (Unsent & { isSending: boolean; problem?: string })[] {
  return [
    ...[...accepted.values()]
      .filter((message) => message.session === session)
      .map((message) => ({ ...message, isSending: true })),
    ...stored(session).map((message) => ({ ...message, isSending: false, ...progress.get(message.id) })),
  ];
}

/** It also ends the attempts. */
export function forget(session: string, id: string): void {
  progress.delete(id);
  const messages = stored(session);
  if (accepted.delete(id) || messages.some((message) => message.id === id))
    store(
      session,
      messages.filter((message) => message.id !== id),
    );
}

/** It tries for as long as the server cannot be reached, so `client` need not. */
export function send(client: SessionClient, session: string, text: string, id = randomId(16)): void {
  progress.set(id, { isSending: true });
  store(session, [...stored(session).filter((message) => message.id !== id), { id, text }]);
  async function deliver(): Promise<void> {
    while (progress.get(id)?.isSending) {
      try {
        await client.send(session, text, { id });
        if (!progress.delete(id)) return;
        accepted.set(id, { id, text, session });
        return store(
          session,
          stored(session).filter((message) => message.id !== id),
        );
      } catch (error) {
        const isSending = error instanceof SessionHttpError && error.code === "unavailable";
        if (progress.has(id)) progress.set(id, { isSending, problem: messageOf(error) });
        kept.changed();
        if (isSending) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }
  deliveries.set(session, (deliveries.get(session) ?? Promise.resolve()).then(deliver));
}
