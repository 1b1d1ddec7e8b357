import type { Message, Session } from "@fairlead/live-session/host";
import type { SessionFiles } from "../options.ts";

/** What a queue knows of a session that its journal does not say. `idle` is for one that was aborted before it had any. */
export interface Pending {
  name: string;
  owner: string | undefined;
  status: "queued" | "parked" | "running" | "idle";
  problem: string | undefined;
  updatedAt: number;
}

/** The session that a request is for. Its name may be another owner's by the time that the request has its turn. */
export interface Target {
  name: string;
  owner?: string | undefined;
  /** Ends a wait for another process. */
  signal: AbortSignal;
}

/** Whoever runs the sessions: this process and its peers, or a fleet. Reading needs only the store, and so is not here. */
export interface Work {
  /** Does nothing if the session began with this message, and rejects with `name_taken` if with another. */
  create(target: Target, message: Message): Promise<void>;
  send(target: Target, message: Message, id: string): Promise<void>;
  answer(target: Target, id: string, answer: unknown): Promise<void>;
  abort(target: Target, options: { force?: boolean }): Promise<void>;
  /** Runs `change`, which writes to the journal, while nothing hosts the session. Rejects with `busy` in mid-run. */
  whileClosed<Result>(target: Target, change: () => Promise<Result>): Promise<Result>;
  /** Stops the session, calls `erase`, and removes what that has left of it. */
  remove(target: Target, erase: () => Promise<void>): Promise<void>;
  /** The session, if it is open in this process. */
  hosted?(name: string): Session | undefined;
  /** Only a queue has these four. */
  pending?(name: string): Promise<Pending | undefined>;
  allPending?(owner: string | undefined): Promise<Pending[]>;
  /** Lets a new fork take messages. */
  adopt?(target: Target): Promise<void>;
  /** Undefined unless the queue itself keeps the session's files. */
  files?(name: string, signal: AbortSignal): Promise<SessionFiles | undefined>;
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
