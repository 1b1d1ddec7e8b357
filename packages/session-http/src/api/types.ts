// What crosses the wire. The schemas are held to these types, and the client needs nothing else.
import type { ListedSession, Message, SessionSummary, StoredEvent } from "@fairlead/live-session/host";

/** `queued` and `parked` are those of a fleet's task. */
export type SessionStatus = ListedSession["status"] | "queued" | "parked";

export interface SessionEntry extends Omit<ListedSession, "status"> {
  status: SessionStatus;
  /** Why a fleet's task is parked, or why its last attempt failed. */
  problem?: string;
}

export interface SessionDetails extends Omit<SessionEntry, "waits"> {
  waits: SessionSummary["waits"];
  lastResult?: SessionSummary["lastResult"];
  children: string[];
  /** The position of the journal's latest record. */
  lastSeq: number;
}

export interface HistoryPage {
  session: SessionEntry;
  /** All the stored events with a `seq` above `after`, up to `through`. */
  events: StoredEvent[];
  /** Give this as `through` to get the page before. It is 0 at the session's start. */
  after: number;
  /** Follow the session after this, to miss nothing. */
  through: number;
}

export interface FileChange {
  path: string;
  kind: "added" | "changed" | "removed";
  /** Set for an ignored folder or a large file: the number of its files that changed. */
  leftOutFiles?: number | undefined;
  /** Someone else may have made it. */
  isUncertain?: true | undefined;
  /** What was there before could not be kept. */
  isLost?: true | undefined;
}

export interface Diff {
  changes: FileChange[];
  /** For `git apply`, unless `isCut`. */
  patch: string;
  isCut: boolean;
  /** False if tools ran without snapshots, and so may have changed more. */
  isCovered: boolean;
}

export interface UndoRequest {
  /** Goes back to just after this event. Default: to before the last run. */
  to?: number;
  /** The last event that the user saw. If a message or an undo has come since, it is refused with `moved_on`. */
  seen?: number;
  /** As `yes`, and also overwrites lines that someone else has changed. */
  force?: boolean;
  /** Includes the changes of which it is not known who made them. */
  yes?: boolean;
  /** Leaves the files that are in the way, and takes back the rest. */
  partial?: boolean;
  /** Takes back only the conversation. */
  keepsFiles?: boolean;
}

export interface WentBack {
  to: number;
  /** Give this as `to` to reverse the undo. */
  before: number;
  changes: FileChange[];
  /** Paths that still differ, since someone else may have changed them or has them open. */
  untouched: string[];
  /** What could not be brought back. */
  lost?: string[] | undefined;
  /** It passed a crash in a journal of format 3, so it may have taken back someone else's edits. */
  isPastCrash?: true;
  /** Git's `HEAD` has moved since, and is left where it is. */
  movedHead?: { from: string; to: string };
}

export interface Forked {
  name: string;
  at: number;
  warnings: string[];
}

export interface CreateRequest {
  /** Default: a random one. With a name, the request is safe to repeat. */
  name?: string;
  message: Message;
}
