// Keeps commands from changing what the user's own git runs. Each write is judged just before it happens, so the rule
// holds in a repository that a command has only now made, and no hook is left to clean up if the host is killed.
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fromText, toText } from "@fairlead/internals/byte-paths";
import type { WriteListener } from "@fairlead/tool-stream";
import type { Intent, Ruling } from "../../trace/notice.ts";
import type { GitProject } from "../project.ts";
import { Aftermath } from "./aftermath.ts";
import { announced, type FileState, move, stateOf, writeAnew } from "./host-writes.ts";
import { NamedPaths } from "./named-paths.ts";
import { hooksOf, isWorktreeEntry, type Role, roleOf, statOf, TO_COMMON_FOLDER } from "./roles.ts";

const COMMON_FOLDER = { content: Buffer.from(TO_COMMON_FOLDER), mode: 0o666 };
const EMPTY = Buffer.alloc(0);

export interface GuardOptions {
  project: GitProject;
  /** A folder that children cannot see. */
  drafts: string;
  /** `keys` are the settings that were the reason, if any. */
  onRefusal(this: void, path: string, keys?: readonly string[]): void;
}

/** `onWrite` hears of the host's own writes too. */
interface Writer {
  onWrite?: WriteListener | undefined;
  aftermath?: Aftermath;
}

/** Paths are byte strings, on the host. */
export class GitGuard {
  readonly #options: GuardOptions;
  readonly #named: NamedPaths;
  /** Hooks that a command has removed. A checkout or an installer does that before it writes them again. */
  readonly #removed = new Map<string, FileState>();
  /** What each hook has held without a command's doing, such as the user's edit that a stash is to bring back. */
  readonly #genuine = new Map<string, Buffer[]>();
  #drafts = 0;

  constructor(options: GuardOptions) {
    this.#options = options;
    this.#named = new NamedPaths(options.project);
  }

  /** For one child. `screen` gives nothing, at once, for a write that does not concern git. */
  oversee(onWrite: WriteListener | undefined): {
    screen(this: void, intent: Intent): Promise<Ruling | undefined> | undefined;
    afterExit(this: void): Promise<void>;
  } {
    this.#named.refresh();
    const aftermath = new Aftermath(onWrite, (path) => void this.#refuse(path));
    return { screen: (intent) => this.#screen(intent, { onWrite, aftermath }), afterExit: () => aftermath.mend() };
  }

  /** For a tool that writes from the host. */
  async allows(path: string, isFolder: boolean): Promise<boolean> {
    this.#named.refresh();
    await this.#named.learning;
    const role = this.#roleOf(path);
    if (role === "keystone") return await this.#isUnarmed(path);
    return role === undefined || isFolder || !this.#refuse(path);
  }

  #screen(intent: Intent, writer: Writer): Promise<Ruling | undefined> | undefined {
    if (this.#named.learning) return this.#named.learning.then(() => this.#screen(intent, writer));
    const { does, path, from, linked } = intent;
    const role = this.#roleOf(path);
    const isGuarded = (found: Role | undefined): boolean => found !== undefined && found !== "keystone";
    // A second name would be a way round the rule, and no undo brings back what is moved out of a git folder.
    if (linked && isGuarded(this.#roleOf(linked))) return Promise.resolve(this.#refuse(linked));
    if (from && isGuarded(roleOf(from))) return Promise.resolve(this.#refuse(from));
    const isPlanted = (does === "move" || does === "link") && this.#named.isOnTheWay(path);
    if (isPlanted && role !== "settings") return Promise.resolve(this.#refuse(path));
    if (from) this.#named.move(from, path);
    writer.aftermath?.hear(intent);
    return role && this.#rule(role, intent, writer.onWrite).catch(() => this.#refuse(path));
  }

  #roleOf(path: string): Role | undefined {
    return this.#named.has(path) ? "program" : roleOf(path);
  }

  async #rule(role: Role, intent: Intent, onWrite: WriteListener | undefined): Promise<Ruling | undefined> {
    const { does, path } = intent;
    if (role === "keystone") return (await this.#isUnarmed(path, onWrite)) ? undefined : "EPERM";
    if (does === "folder") return undefined;
    const present = stateOf(path);
    // Of the calls that make or remove a name, only a removal can succeed on one that exists.
    if (does === "name") {
      if (present && role === "program") this.#removed.set(path, present);
      return statOf(path) ? undefined : "ENOENT";
    }
    if (does === "touch") return role === "program" && !statOf(path)?.isDirectory() ? "skip" : undefined;
    // libgit2, and so cargo, first tries to link its new file into place, and then moves it.
    if (role === "settings" && intent.linked === `${path}.lock`) return "EPERM";
    if (role === "settings" && does === "move") return await this.#replaceSettings(intent, present);
    if (does !== "open" || (statOf(path) && !present)) return this.#refuse(path);
    if (!present && !(intent.opening?.creates && statOf(dirname(path)))) return "ENOENT";
    if (present && intent.opening?.isExclusive) return "EEXIST";
    if (role === "program") return await this.#draftProgram(intent, present, onWrite);
    if (role === "settings") return this.#draftSettings(intent, present, onWrite);
    if (!isWorktreeEntry(dirname(path))) return this.#refuse(path);
    await announced(onWrite, path, COMMON_FOLDER);
    return this.#draft(intent, undefined, async ({ content }) => {
      if (content.toString() !== TO_COMMON_FOLDER) this.#refuse(path);
    });
  }

  /** This is how git itself changes a setting. */
  async #replaceSettings({ path, from = "" }: Intent, present: FileState | undefined): Promise<Ruling> {
    const next = stateOf(from);
    if (!next) return statOf(from) ? this.#refuse(path) : "ENOENT";
    const { refused } = await this.#options.project.vet(toText(path), next.content, present?.content);
    if (refused.length > 0) return this.#refuse(path, refused);
    writeAnew(from, next);
    move(from, path);
    return "skip";
  }

  #draftSettings(intent: Intent, present: FileState | undefined, onWrite: WriteListener | undefined): Ruling {
    const { path } = intent;
    if (!present) writeAnew(path, { content: EMPTY, mode: 0o666 });
    const before = present?.content ?? EMPTY;
    return this.#draft(intent, present, async ({ content, mode }) => {
      if (content.equals(before)) return;
      const { refused, rest } = await this.#options.project.vet(toText(path), content, before);
      // Git or the user may have replaced the file meanwhile.
      const isCurrent = stateOf(path)?.content.equals(before);
      if (refused.length > 0 || !isCurrent) this.#refuse(path, refused);
      if (isCurrent && (refused.length === 0 || before.length === 0))
        await announced(onWrite, path, { content: rest, mode });
    });
  }

  /** The write succeeds, since a refusal would fail `npm install` in each project that installs its hooks so. */
  async #draftProgram(intent: Intent, present: FileState | undefined, onWrite?: WriteListener): Promise<Ruling> {
    const { path } = intent;
    const checkout = this.#named.checkoutOf(path);
    const isCommitted = await this.#options.project.committed(
      toText(checkout ? path.slice(checkout.length + 1) : path),
    );
    const kept = present ?? this.#removed.get(path);
    if (kept && !present) await announced(onWrite, path, kept);
    const genuine = this.#genuine.get(path) ?? [];
    const isGenuine = (content: Buffer): boolean => isCommitted(content) || genuine.some((old) => old.equals(content));
    if (kept && !isGenuine(kept.content)) this.#genuine.set(path, [...genuine, kept.content]);
    return this.#draft(intent, present, async ({ content, mode }) => {
      if (kept?.content.equals(content)) return;
      if (isGenuine(content)) await announced(onWrite, path, { content, mode: present?.mode ?? mode });
      else this.#refuse(path);
    });
  }

  /** The child gets another file in place of the one that it opens. `use` gets what that holds in the end. */
  #draft({ path, opening }: Intent, present: FileState | undefined, use: (state: FileState) => Promise<void>): Ruling {
    const draft = join(this.#options.drafts, `draft-${++this.#drafts}`);
    writeFileSync(draft, present?.content ?? "");
    chmodSync(draft, 0o600 | ((present?.mode ?? opening?.mode ?? 0) & ~0o022));
    const onClosed = async (): Promise<void> => {
      const state = stateOf(fromText(draft));
      rmSync(draft, { force: true });
      await (state ? use(state) : Promise.reject(new Error("It is too large"))).catch(() => this.#refuse(path));
    };
    return { draft, onClosed };
  }

  /** Whether the folder that `keystone` is about to make a repository's has nothing for git to run. */
  async #isUnarmed(keystone: string, onWrite?: WriteListener): Promise<boolean> {
    const folder = dirname(keystone);
    if (/\/head$/i.test(keystone)) {
      if (!isWorktreeEntry(folder)) return !this.#refuse(`${folder}/commondir`);
      await announced(onWrite, `${folder}/commondir`, COMMON_FOLDER);
      return true;
    }
    const [hook] = hooksOf(folder);
    if (hook) return !this.#refuse(hook);
    const path = `${folder}/config`;
    if (statOf(path)?.isDirectory() ?? true) return true;
    const settings = stateOf(path);
    const refused = settings && (await this.#options.project.vet(toText(path), settings.content)).refused;
    if (!settings || refused?.length) return !this.#refuse(path, refused);
    await announced(onWrite, path, settings);
    return true;
  }

  #refuse(path: string, keys?: readonly string[]): "EPERM" {
    this.#options.onRefusal(toText(path), keys);
    return "EPERM";
  }
}
