import { createHash, randomBytes } from "node:crypto";
import { basename, join, resolve } from "node:path";
import type { State } from "@fairlead/harness";
import { isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import { describeSession, readSession } from "@fairlead/live-session/host";
import { type Access, type SessionFiles, SessionHttpError } from "@fairlead/session-http";
import { openSessionHistory } from "../session/history.ts";
import { stateFolder } from "../session/state.ts";
import type { ServeFlags } from "./flags.ts";

/** The folder that a server works in, with its forks. The state may hold other folders' sessions, which it only shows. */
export class Project {
  readonly folder: string;
  readonly #forks: string;
  readonly #state: State;
  readonly #isFleet: boolean;

  constructor(state: State, cwd: string, { forks, fleet = false, state: place }: ServeFlags) {
    this.#state = state;
    this.#isFleet = fleet;
    this.folder = realPath(cwd);
    const id = createHash("sha256").update(this.folder).digest("hex").slice(0, 8);
    // The state's own folder is hidden from every sandbox.
    const parent = resolve(forks ?? `${stateFolder(place)}-forks`);
    this.#forks = join(parent, `${basename(this.folder).slice(0, 40)}-${id}`);
  }

  /** Another folder's session is read-only here. A message to it would let a client choose where the agent works. */
  async authorize({ action, name }: Access): Promise<true | string> {
    const session = action === "read" ? undefined : await describeSession(this.#state.store, name);
    if (!session || (action === "create" && session.firstMessage !== undefined)) return true;
    if (!this.#isFleet && (await this.#isTask(name))) return `Session "${name}" is the workers' task: see --fleet`;
    const folder = session.label === undefined ? undefined : realPath(session.label);
    if (folder && (folder === this.folder || isWithin(folder, realPath(this.#forks)))) return true;
    return `Session "${name}" works in ${folder ?? "another folder"}, so this server only shows it`;
  }

  async #isTask(name: string): Promise<boolean> {
    for await (const first of readSession(this.#state.store, name))
      return first.type === "session_opened" && first.metadata?.task !== undefined;
    return false;
  }

  async files(name: string, signal: AbortSignal): Promise<SessionFiles> {
    const history = await openSessionHistory(this.#state, name, signal).catch(explain);
    const into = join(this.#forks, randomBytes(6).toString("hex"));
    return {
      ...history,
      undo: history.plain.undo,
      rewind: history.plain.rewind,
      fork: (newName, { at }) => history.fork(newName, { at, into }).catch(explain),
    };
  }
}

/** Passes errors about settings on to the client. Whoever has the token owns the server, and may see them. */
export function explain(error: unknown): never {
  const isSetting = error instanceof Error && ["UsageError", "HarnessError", "SandboxError"].includes(error.name);
  throw isSetting ? new SessionHttpError("conflict", error.message, { cause: error }) : error;
}
