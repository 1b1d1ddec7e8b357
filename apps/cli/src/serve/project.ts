import { createHash, randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { basename, join, relative, resolve, sep } from "node:path";
import type { Fleet } from "@fairlead/fleet";
import { copyForSession, removeSession, type State } from "@fairlead/harness";
import { codeOf, isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import { describeSession, listSessions, readSession } from "@fairlead/live-session/host";
import { type Access, type SessionFiles, SessionHttpError } from "@fairlead/session-http";
import { hiddenPaths } from "../session/harness-options.ts";
import type { InForce } from "../session/merge-flags.ts";
import { openSessionHistory } from "../session/history.ts";
import { stateFolder } from "../session/state.ts";
import type { ServeFlags } from "./flags.ts";

const WHOLE_FOLDER = { recursive: true, force: true, maxRetries: 3 };

interface Copy {
  paths: Pick<InForce, "workspace" | "readable" | "writable">;
  warnings: string[];
}

/** The folder that a server works in, with its forks. The state may hold other folders' sessions, which it only shows. */
export class Project {
  readonly folder: string;
  readonly #forks: string;
  readonly #state: State;
  readonly #inForce: InForce;
  readonly #copies = new Map<string, { made: Promise<Copy>; into: string; users: number }>();
  readonly #fleet: Fleet | undefined;

  constructor(state: State, inForce: InForce, { forks, state: place }: ServeFlags, fleet: Fleet | undefined) {
    this.#state = state;
    this.#fleet = fleet;
    this.folder = realPath(inForce.workspace);
    this.#inForce = inForce;
    const id = createHash("sha256").update(this.folder).digest("hex").slice(0, 8);
    // The state's own folder is hidden from every sandbox.
    const parent = resolve(forks ?? `${stateFolder(place)}-forks`);
    this.#forks = join(parent, `${basename(this.folder).slice(0, 40)}-${id}`);
  }

  /** For the page. `copies` holds the folders of forks and copies. */
  describe(): { folder: string; copies: string; offersCopies: boolean } {
    const offersCopies = !this.#fleet && this.#inForce.snapshots !== false;
    return { folder: this.folder, copies: realPath(this.#forks), offersCopies };
  }

  /** Requests for one name share a copy. It is removed after the last of them, unless the session has opened in it. */
  async copy(name: string): Promise<AsyncDisposable> {
    const into = this.#copies.get(name)?.into ?? this.#newFolder();
    const make = async (): Promise<Copy> => {
      const { workspace, readable, writable, repo, isolation, maxSnapshotBytes } = this.#inForce;
      const given = {
        workspace,
        readable,
        writable,
        repo,
        isolation,
        maxSnapshotBytes,
        hidden: hiddenPaths(this.#inForce),
      };
      const { settings, warnings } = await copyForSession({ state: this.#state, name, into }, given);
      return {
        paths: { workspace: settings.workspace, readable: settings.readable, writable: settings.writable },
        warnings,
      };
    };
    const copy = this.#copies.get(name) ?? { made: make(), into, users: 0 };
    this.#copies.set(name, copy);
    copy.users++;
    const release = async (): Promise<void> => {
      if (--copy.users > 0) return;
      this.#copies.delete(name);
      const session = await describeSession(this.#state.store, name);
      if (this.#forkFolderOf(session?.label) !== realPath(into)) await rm(into, WHOLE_FOLDER);
    };
    await copy.made.catch((error: unknown) => release().then(() => explain(error)));
    return { [Symbol.asyncDispose]: release };
  }

  /** For the opening of a new session. */
  copyFor(name: string): Promise<Copy> | undefined {
    return this.#copies.get(name)?.made;
  }

  #newFolder(): string {
    return join(this.#forks, randomBytes(6).toString("hex"));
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
    await rm(folder, WHOLE_FOLDER);
  }

  #forkFolderOf(label: string | undefined): string | undefined {
    const forks = realPath(this.#forks);
    const [top = ""] = label === undefined ? [] : relative(forks, realPath(label)).split(sep);
    return /^[0-9a-f]{12}$/.test(top) ? join(forks, top) : undefined;
  }

  async files(name: string, signal: AbortSignal): Promise<SessionFiles> {
    const history = await openSessionHistory(this.#state, name, signal).catch(explain);
    return {
      ...history.plain,
      apply: (request) => history.plain.apply(request).catch(explain),
      fork: (newName, { at }) => history.fork(newName, { at, into: this.#newFolder() }).catch(explain),
    };
  }
}

/** Passes errors about settings on to the client. Whoever has the token owns the server, and may see them. */
export function explain(error: unknown): never {
  const isSetting = error instanceof Error && ["UsageError", "HarnessError", "SandboxError"].includes(error.name);
  throw isSetting && codeOf(error) !== "moved_on"
    ? new SessionHttpError("conflict", error.message, { cause: error })
    : error;
}
