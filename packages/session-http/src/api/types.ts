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

/** A part of a session's changes. Default: all of them. */
export interface Scope {
  /** One call's, by the `seq` of its `tool_result`. */
  step?: number | undefined;
  /** One run's, by the `seq` of its `result`. */
  run?: number | undefined;
  /** Those since this event, or since the session was forked. */
  after?: number | "fork" | undefined;
  through?: number | undefined;
}

export interface FileDiff {
  /** Each line starts with a space, `-`, `+` or a backslash, as in a patch. */
  hunks: { oldStart: number; newStart: number; lines: string[] }[];
  /** What the lines do not show, such as a change of mode or of line ends. */
  notes: string[];
  /** As `data:` addresses. */
  images?: { before?: string | undefined; after?: string | undefined } | undefined;
}

export interface ReviewedFile extends FileChange {
  movedFrom?: string | undefined;
  /** It differs if the diff does. */
  version: string;
  /** Numbers of lines. Absent if the file is no text, or has not been counted. */
  added?: number | undefined;
  removed?: number | undefined;
  /** If it is absent, ask for this `path`. */
  diff?: FileDiff | undefined;
}

export interface ReviewRequest extends Scope {
  /** Only this file, with its diff. */
  path?: string | undefined;
  /** Unchanged lines around each change. Default 3. */
  context?: number | undefined;
  /** Counts the lines of all files, and gives no diff. By default, only as many are counted as is quick. */
  counts?: "all" | undefined;
}

export interface Review {
  files: ReviewedFile[];
  isCounted: boolean;
  isCovered: boolean;
}

export interface MergeRequest {
  /** Changes nothing, but says what it would do, and what is in the way. */
  isPreview?: boolean;
  /** As `yes`, and also overwrites lines that someone else has changed. */
  force?: boolean;
  /** Includes the changes of which it is not known who made them. */
  yes?: boolean;
  /** Leaves the files that are in the way, and takes back the rest. */
  partial?: boolean;
}

export interface RedoRequest extends MergeRequest {
  /** The last event that the user saw. If a message or an undo has come since, it is refused with `moved_on`. */
  seen?: number;
}

export interface UndoRequest extends RedoRequest {
  /** Goes back to just after this event. Default: to before the last run. */
  to?: number;
  /** Takes back only the conversation. */
  keepsFiles?: boolean;
}

export interface TakeBackRequest extends RedoRequest, Scope {
  /** Default: all that the scope has changed. */
  paths?: string[];
}

export interface ApplyRequest extends MergeRequest {
  /** For a fork of a fork: into the folder that the first came from. */
  toRoot?: boolean;
  /** Takes back the last apply. */
  isBack?: boolean;
  /** A preview's. If the session has changed files or been applied since, it is refused with `moved_on`. */
  version?: string;
}

/** What was done to the files, or in a preview would be. */
export interface Outcome {
  changes: FileChange[];
  /** Paths that still differ, since someone else may have changed them or has them open. */
  untouched: string[];
  /** What could not be brought back. */
  lost?: string[] | undefined;
  /** In a preview: the paths that would stop it. */
  obstacles?: { conflicts: string[]; uncertain: string[]; inUse: string[] } | undefined;
}

export interface Applied extends Outcome {
  /** The folder that got the changes. */
  workspace: string;
  version: string;
}

export interface WentBack extends Outcome {
  to: number;
  /** Give this as `to` to reverse the undo. */
  before: number;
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
  /** Default: a random one. With a name, the request is safe to repeat. It has up to 200 characters and no `/`. */
  name?: string;
  message: Message;
  /** It works in a copy of the folder, from which `apply` brings its changes back. */
  inCopy?: boolean;
}
