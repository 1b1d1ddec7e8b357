import { createHash, randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { basename, join, relative, resolve, sep } from "node:path";
import type { Fleet } from "@fairlead/fleet";
import { removeSession, type State } from "@fairlead/harness";
import { codeOf, isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import { describeSession, listSessions, readSession } from "@fairlead/live-session/host";
import { type Access, type SessionFiles, SessionHttpError } from "@fairlead/session-http";
import { openSessionHistory } from "../session/history.ts";
import { stateFolder } from "../session/state.ts";
import type { ServeFlags } from "./flags.ts";

/** The folder that a server works in, with its forks. The state may hold other folders' sessions, which it only shows. */
export class Project {
  readonly folder: string;
  readonly #forks: string;
  readonly #state: State;
  readonly #fleet: Fleet | undefined;

  constructor(state: State, cwd: string, { forks, state: place }: ServeFlags, fleet: Fleet | undefined) {
    this.#state = state;
    this.#fleet = fleet;
    this.folder = realPath(cwd);
    const id = createHash("sha256").update(this.folder).digest("hex").slice(0, 8);
    // The state's own folder is hidden from every sandbox.
    const parent = resolve(forks ?? `${stateFolder(place)}-forks`);
    this.#forks = join(parent, `${basename(this.folder).slice(0, 40)}-${id}`);
  }

  /** Another folder's session is read-only here. A message to it would let a client choose where the agent works. */
  async authorize({ action, name }: Access): Promise<true | string> {
    if (action === "read") return true;
    const session = await describeSession(this.#state.store, name);
    // A task has no session until a worker takes it. Its private copy counts as the folder that it was made from.
    const task = await this.#findTask(name);
    if (!(session || task) || (action === "create" && session?.firstMessage !== undefined)) return true;
    if (!this.#fleet && (await this.#isTask(name))) return `Session "${name}" is the workers' task: see --fleet`;
    const place = task?.workspace ?? session?.label;
    const folder = place === undefined ? undefined : realPath(place);
    if (folder && (folder === this.folder || isWithin(folder, realPath(this.#forks)))) return true;
    return `Session "${name}" works in ${folder ?? "another folder"}, so this server only shows it`;
  }

  async #findTask(name: string): Promise<{ workspace: string | undefined } | undefined> {
    try {
      return this.#fleet && { workspace: await this.#fleet.workspaceOf(name) };
    } catch (error) {
      if (codeOf(error) === "not_found") return undefined;
      throw error;
    }
  }

  async #isTask(name: string): Promise<boolean> {
    for await (const first of readSession(this.#state.store, name))
      return first.type === "session_opened" && first.metadata?.task !== undefined;
    return false;
  }

  /** A fork's folder goes with the last session that works in it. */
  async remove(name: string): Promise<void> {
    const { store } = this.#state;
    const session = await describeSession(store, name);
    if (!session) return;
    const folder = this.#forkFolderOf(session.label);
    await removeSession(this.#state, name);
    if (folder === undefined || (await listSessions(store)).some(({ label }) => this.#forkFolderOf(label) === folder))
      return;
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }

  #forkFolderOf(label: string | undefined): string | undefined {
    const forks = realPath(this.#forks);
    const [top = ""] = label === undefined ? [] : relative(forks, realPath(label)).split(sep);
    return /^[0-9a-f]{12}$/.test(top) ? join(forks, top) : undefined;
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
