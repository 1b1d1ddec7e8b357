import type { z } from "zod";

/** One kind of fact that is kept with a conversation, as JSON values by key. The model never sees a note. */
export interface NoteKind<Value> {
  /** Stored with each note, so it must never change. Names that start with `fairlead.` are taken. */
  name: string;
  /** Checks each value as it is set, and again as it is read. What is stored is its output. */
  schema: z.ZodType<Value>;
  /** Beyond this many keys, the one that was set longest ago is dropped. Default 1,000. */
  maxKeys?: number;
  /** The notes are dropped at the user's next message. */
  endsWithTask?: boolean;
  /** A listing of sessions shows the notes. Only for a few bytes, since they are copied into every commit. */
  isListed?: boolean;
}

/** Gives copies. A stored value that does not fit the kind's schema is an error. */
export interface NoteReader {
  get<Value>(kind: NoteKind<Value>, key: string): Value | undefined;
  /** The one that was set last comes last. */
  all<Value>(kind: NoteKind<Value>): Map<string, Value>;
}

/** What a call sets is stored in the same commit as its result. Until then, only the call itself sees it. */
export interface Notes extends NoteReader {
  /** `undefined` removes the note. */
  set<Value>(kind: NoteKind<Value>, key: string, value: NoInfer<Value> | undefined): void;
  /** Stores what has been set so far, in one commit, and resolves once that is durable. */
  save(): Promise<void>;
}
