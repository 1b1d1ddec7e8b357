import type { History } from "@fairlead/harness";
import type { Session } from "@fairlead/live-session/host";
import type { ChatHooks, ChatSession, ChatSource } from "./source.ts";

const DEFAULT_WINDOW_TOKENS = 128_000;

interface Parts {
  source: ChatSource;
  hooks: ChatHooks;
  /** The session cannot go on: it was taken over, cannot be journalled, or could not be opened again. */
  onLost(error: unknown): void;
}

/** The chat's session, which is closed and opened again to undo a run, to change the model, or as another. */
export class CurrentSession implements AsyncDisposable {
  windowTokens = DEFAULT_WINDOW_TOKENS;
  readonly #parts: Parts;
  #opened!: ChatSession;
  #isOpen = false;
  #history: Promise<History> | undefined;

  private constructor(parts: Parts) {
    this.#parts = parts;
  }

  static async open(parts: Parts): Promise<CurrentSession> {
    const current = new CurrentSession(parts);
    await current.#take(parts.source.open(parts.hooks));
    return current;
  }

  get opened(): ChatSession {
    return this.#opened;
  }

  get session(): Session {
    return this.#opened.session;
  }

  get isRunning(): boolean {
    return this.session.status === "running" || this.session.status === "waiting";
  }

  history(): Promise<History> {
    return (this.#history ??= this.#opened.openHistory());
  }

  /** Closes the session for work that writes to its journal, and opens it again whether or not the work succeeds. */
  async whileClosed<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#isOpen = false;
    await this.#opened.pause();
    try {
      return await work();
    } finally {
      if (!this.#isOpen) await this.#take(this.#opened.goOn()).catch(this.#parts.onLost);
    }
  }

  /** If the new model cannot be used, the old one stays. */
  async changeModel(model: string): Promise<void> {
    await this.#opened.checkModel(model);
    await this.whileClosed(() => this.#take(this.#opened.goOn(model)));
  }

  /** Ends the background jobs and the Python shell. */
  async restart(): Promise<void> {
    await this[Symbol.asyncDispose]();
    await this.#take(this.#opened.restart()).catch(this.#parts.onLost);
  }

  /** With no name it starts a new session. If the other cannot be opened, this one stays. */
  async switchTo(name: string | undefined): Promise<void> {
    await this[Symbol.asyncDispose]();
    try {
      await this.#take(this.#opened.openOther(name));
    } finally {
      if (!this.#isOpen) await this.#take(this.#opened.restart()).catch(this.#parts.onLost);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isOpen = false;
    try {
      await this.#closeHistory();
    } finally {
      await this.#opened[Symbol.asyncDispose]();
    }
  }

  async #closeHistory(): Promise<void> {
    const history = this.#history;
    this.#history = undefined;
    await (await history?.catch(() => {}))?.close();
  }

  async #take(opening: Promise<ChatSession>): Promise<void> {
    const { hooks, onLost } = this.#parts;
    const { session } = (this.#opened = await opening);
    this.#isOpen = true;
    const onEnd = (): void => (this.#isOpen ? onLost(session.signal.reason) : undefined);
    if (session.signal.aborted) onEnd();
    session.signal.addEventListener("abort", onEnd);
    // The runner starts while the user types. If it cannot, the first message says why.
    session.ping({ signal: hooks.signal }).catch(() => {});
    this.windowTokens = (await this.#opened.findWindowTokens()) ?? DEFAULT_WINDOW_TOKENS;
  }
}
