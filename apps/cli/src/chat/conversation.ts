import { endpointOptions, type Settings } from "@fairlead/cli-kit";
import type { State } from "@fairlead/harness";
import { resolveModel } from "@fairlead/harness/model";
import type { Session } from "@fairlead/live-session/host";
import type { SessionRecipe } from "../recipes.ts";
import type { SessionFlags } from "../session/flags.ts";
import { openSessionHistory, type SessionHistory } from "../session/history.ts";
import { withModel } from "../session/merge-flags.ts";
import { type SessionHooks, type StartedSession, startSession } from "../session/start.ts";
import { openState } from "../session/state.ts";

const DEFAULT_WINDOW_TOKENS = 128_000;

interface Parts {
  given: SessionFlags;
  recipe: SessionRecipe;
  hooks: SessionHooks;
  /** The session cannot go on: it was taken over, cannot be journalled, or could not be opened again. */
  onLost(error: unknown): void;
}

/** A chat's session, which is closed and opened again to undo a run or to change the model. */
export class Conversation implements AsyncDisposable {
  windowTokens = DEFAULT_WINDOW_TOKENS;
  readonly #parts: Parts;
  #started!: StartedSession;
  #isOpen = false;
  #state: Promise<State> | undefined;
  #history: Promise<SessionHistory> | undefined;

  private constructor(parts: Parts) {
    this.#parts = parts;
  }

  static async open(parts: Parts): Promise<Conversation> {
    const conversation = new Conversation(parts);
    await conversation.#open(parts.given);
    return conversation;
  }

  get started(): StartedSession {
    return this.#started;
  }

  /** The flags as they were typed. */
  get given(): SessionFlags {
    return this.#parts.given;
  }

  get session(): Session {
    return this.#started.session;
  }

  get isRunning(): boolean {
    return this.session.status === "running" || this.session.status === "waiting";
  }

  history(): Promise<SessionHistory> {
    const { given, hooks } = this.#parts;
    this.#state ??= openState(given.state);
    return (this.#history ??= this.#state.then((state) => openSessionHistory(state, this.session.name, hooks.signal)));
  }

  /** Closes the session for work that writes to its journal, and opens it again whether or not the work succeeds. */
  async whileClosed<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.#close();
    try {
      return await work();
    } finally {
      if (!this.#isOpen) await this.#reopen(this.#started.flags).catch(this.#parts.onLost);
    }
  }

  /** If the new model cannot be used, the old one stays. */
  async changeModel(model: string): Promise<void> {
    const flags = withModel(this.#started.flags, model);
    // Most mistakes show here, while the Python shell and the background jobs are still alive.
    await resolveModel({ ...endpointOptions(flags), needsKey: this.#parts.given.replay === undefined });
    await this.whileClosed(() => this.#reopen(flags));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    try {
      await this.#close();
    } finally {
      for (const opening of [this.#history, this.#state]) await (await opening?.catch(() => {}))?.close();
    }
  }

  #reopen(flags: Settings): Promise<void> {
    const { state, record, replay, replayMatch } = this.#parts.given;
    return this.#open({ ...flags, state, record, replay, replayMatch, session: this.session.name });
  }

  async #open(flags: SessionFlags): Promise<void> {
    const { recipe, hooks, onLost } = this.#parts;
    const started = (this.#started = await startSession(flags, recipe, hooks));
    const { session } = started;
    this.#isOpen = true;
    const onEnd = (): void => (this.#isOpen ? onLost(session.signal.reason) : undefined);
    if (session.signal.aborted) onEnd();
    session.signal.addEventListener("abort", onEnd);
    // The runner starts while the user types. If it cannot, the first message says why.
    session.ping({ signal: hooks.signal }).catch(() => {});
    const known = await resolveModel({ ...endpointOptions(started.flags), needsKey: false }).catch(() => {});
    this.windowTokens = started.flags.contextWindow ?? known?.model.contextWindow ?? DEFAULT_WINDOW_TOKENS;
  }

  async #close(): Promise<void> {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    await this.#started[Symbol.asyncDispose]();
  }
}
