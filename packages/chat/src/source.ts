// All that the chat needs of the program around it.
import type { Store } from "@fairlead/durable-outbox";
import type { History } from "@fairlead/harness";
import type { Approve, ListedSession, OpenedSession, SessionEvent } from "@fairlead/live-session/host";
import type { Sandbox } from "@fairlead/sandbox";

export interface ChatSource {
  /** Opens the session that the user asked for. */
  open(hooks: ChatHooks): Promise<ChatSession>;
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
  /** The chat closes it. It lasts as long as the sandbox. */
  openHistory(): Promise<History>;
  /** Closes the session, and keeps its sandbox, with the background jobs and the Python shell. */
  pause(): Promise<void>;
  /** After `pause`: opens the session again, by default with the same model. What it gives takes this one's place. */
  goOn(model?: string): Promise<ChatSession>;
  /** Once this one is closed: opens the session again with the same hooks, in a new sandbox. */
  restart(): Promise<ChatSession>;
  /** The same for one of `others`, or for a new session with the settings of this one. */
  openOther(name: string | undefined): Promise<ChatSession>;
  /** The folder's other conversations that a chat can go on with, the most recently updated first. */
  others(): AsyncIterable<ListedSession>;
}
