// All that the chat needs of the program around it.
import type { Store } from "@fairlead/durable-outbox";
import type { History } from "@fairlead/harness";
import type { Approve, ListedSession, OpenedSession, SessionEvent } from "@fairlead/live-session/host";
import type { Sandbox } from "@fairlead/sandbox";

export interface ChatSource {
  /** Opens the session that the user asked for. */
  open(hooks: ChatHooks): Promise<ChatSession>;
  /** The chat closes it. It lasts while the session is closed and opened again. */
  openHistory(name: string, signal: AbortSignal): Promise<History>;
  /** The command line that leads back to a session. `folder` is given for one that lies elsewhere, as a fork does. */
  chatCommand(name: string, folder?: string): string;
  /** The command line that prints all that a session has changed. */
  diffCommand(name: string): string;
}

export interface ChatHooks {
  onEvent(this: void, event: SessionEvent): void;
  approve: Approve;
  signal: AbortSignal;
}

export interface ChatSession extends OpenedSession {
  sandbox: Sandbox<string>;
  store: Store;
  folder: string;
  model: string;
  /** In dollars. */
  maxCost?: number | undefined;
  /** The model's context window, if it is known. */
  findWindowTokens(): Promise<number | undefined>;
  /** Rejects if the session plainly could not go on with this model. It changes nothing. */
  checkModel(model: string): Promise<void>;
  /** Once this one is closed: opens the session again with the same hooks, and by default the same model. */
  reopen(model?: string): Promise<ChatSession>;
  /** The same for one of `others`, or for a new session with the settings of this one. */
  openOther(name: string | undefined): Promise<ChatSession>;
  /** The folder's other conversations that a chat can go on with, the most recently updated first. */
  others(): AsyncIterable<ListedSession>;
}
