import type { Message, Session } from "@fairlead/live-session/host";

/** What a queue knows of a session that its journal does not say. */
export interface Pending {
  name: string;
  status: "queued" | "parked" | "running";
  problem: string | undefined;
  updatedAt: number;
}

/** Whoever runs the sessions: this process, or a fleet. Reading needs only the store, and so is not here. */
export interface Work {
  /** Does nothing if the session began with this message, and rejects with `name_taken` if with another. */
  create(name: string, message: Message): Promise<void>;
  send(name: string, message: Message, id: string): Promise<void>;
  answer(name: string, id: string, answer: unknown): Promise<void>;
  abort(name: string, options: { force?: boolean }): Promise<void>;
  /** Runs `change`, which writes to the journal, while nothing hosts the session. Rejects with `busy` in mid-run. */
  whileClosed<Result>(name: string, change: () => Promise<Result>): Promise<Result>;
  /** The session, if it is open in this process. */
  hosted?(name: string): Session | undefined;
  /** Only a queue has these. */
  pending?(name: string): Promise<Pending | undefined>;
  allPending?(): Promise<Pending[]>;
  /** How long the tool calls of a session that is closing here, or closes from now on, may take to finish. */
  setGrace?(graceMs: number): void;
  close?(): Promise<void>;
}

/** A message as a journal keeps it: as text, unless one of its parts is an image. */
export function asStored(message: Message): Message {
  if (typeof message === "string") return message;
  const texts = message.flatMap((part) => (part.type === "text" ? part.text : []));
  return texts.length === message.length ? texts.join("\n") : message;
}
