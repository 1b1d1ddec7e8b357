import type { CurrentSession } from "./current-session.ts";
import type { EventView } from "./event-view.ts";
import type { ChatSource } from "./source.ts";
import type { Transcript } from "./transcript.ts";

/** What a slash command works with. */
export interface CommandContext {
  current: CurrentSession;
  transcript: Transcript;
  view: EventView;
  source: ChatSource;
  /** Puts this text in the editor, unless the user has typed something. */
  offer(this: void, text: string): void;
  /** Goes on with another session, or with a new one. */
  switchTo(this: void, name: string | undefined): Promise<void>;
  quit(this: void): void;
}
