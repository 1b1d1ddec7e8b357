import type { NoteReader, Notes, ToolFiles } from "@fairlead/tool-stream";
import type { SessionEvent } from "../journal/events.ts";
import type { RunResult, SessionUsage } from "../journal/records.ts";
import type { Wait } from "../journal/waits.ts";
import type { Message } from "./message.ts";

/** A run's result, whose `value` has been through the session's `output` schema. */
export type ResultWith<Output> = RunResult & { value?: Output };

/** Sets any number of notes, at once. If it throws, none is set. */
export type SetNotes = (notes: Omit<Notes, "save">) => void;

export interface SendOptions {
  /** A message whose id the session has accepted before, on whichever host, is not accepted again. */
  id?: string;
  /** The conversation before the message is summarised first, however short it is. */
  compacts?: boolean;
  /** It carries on the task of the last run. An undo takes both back, and notes that end with the task stay. */
  isFollowUp?: boolean;
  /** They are stored in the same commit as the message, or not at all. */
  notes?: SetNotes;
}

export interface Session<Output = unknown> extends AsyncDisposable {
  readonly name: string;
  /** True if there was already a conversation under this name. */
  readonly isResumed: boolean;
  readonly status: "idle" | "running" | "waiting" | "closed";
  /** What it waits for, its children's waits included. Other calls may still be running. */
  readonly waits: Wait[];
  /** Totals for the whole session, earlier hosts and child sessions included. */
  readonly usage: SessionUsage;
  /** The facts that its tools and its hosts have stored. */
  readonly notes: NoteReader;
  /** The `seq` that its journal has reached. Give it to `events` to hear only what comes next. */
  readonly lastSeq: number;
  /** Aborted with a `SessionError` when the session closes, is taken over, or cannot be journalled. */
  readonly signal: AbortSignal;
  /**
   * Sends a message and resolves with the result of the run that deals with it. Aborting `signal` aborts that run.
   * A run that fails still resolves, with its `reason`; this rejects only if the session itself has ended.
   * A message whose `id` the session has accepted before is not sent again, and gives the result of its first run.
   */
  prompt(message: Message, options?: { id?: string; signal?: AbortSignal }): Promise<ResultWith<Output>>;
  /**
   * Starts a run, or steers the one under way. Resolves with the message's id once no crash can lose it.
   */
  send(message: Message, options?: SendOptions): Promise<string>;
  /** Sets notes in one commit, and resolves once that is durable. */
  note(set: SetNotes): Promise<void>;
  /** Resolves, once no run is under way, with the last result. Aborting `signal` ends only the wait. */
  wait(options?: { signal?: AbortSignal }): Promise<ResultWith<Output> | undefined>;
  /**
   * Resolves once the session is idle or waiting, with what it waits for. A host can then close it, and lose nothing.
   * Aborting `signal` ends only this wait.
   */
  paused(options?: { signal?: AbortSignal }): Promise<Wait[]>;
  /**
   * Answers a wait, and resolves once that is durable. An approval takes `true`, `false` or the reason for a refusal.
   * The first answer counts. A repeat of it is harmless, and any other rejects with `already_answered`.
   */
  answer(id: string, answer: unknown): Promise<void>;
  /**
   * The stored events after the `seq` given as `after` (default 0), then every event as it happens, until the session
   * closes. A listener that falls 10,000 events or 16 MiB behind misses live events, but no stored one, and never slows
   * the session.
   */
  events(options?: { after?: number; signal?: AbortSignal }): AsyncGenerator<SessionEvent>;
  /** Stops the run, its model call, its tools, its waits and its children, and discards queued steers. Resolves when it has ended. */
  abort(): Promise<void>;
  /** Starts the runner if there is none, and resolves with the round trip in milliseconds. */
  ping(options?: { signal?: AbortSignal }): Promise<number>;
  /** Runs work of your own, such as a check. The writes that it reports to `files` count as the session's, with its last run. */
  withFiles<Result>(work: (files: ToolFiles | undefined) => Promise<Result>): Promise<Result>;
  /**
   * Stops the runner and the tools. An unfinished run stays in the journal, and goes on at the next `openSession`.
   * Tool calls that are running get `graceMs` (default 0) to finish, and no other starts. One that is then aborted has
   * the result "outcome unknown". A later call may shorten the grace; one that gives none only waits.
   */
  close(options?: { graceMs?: number }): Promise<void>;
}

/** A session with whatever was opened for it, such as its sandbox. Disposing of it closes them all. */
export interface OpenedSession extends AsyncDisposable {
  session: Session;
}
