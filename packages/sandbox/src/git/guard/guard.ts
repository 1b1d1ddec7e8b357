// Keeps commands from changing what the user's own git runs. Each write is judged just before it happens, so the rule
// holds in a repository that a command has only now made, and nothing is left to clean up if the host is killed.
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin } from "@fairlead/internals";
import { fromText, toText } from "@fairlead/internals/byte-paths";
import type { WriteListener } from "@fairlead/tool-stream";
import type { Intent, Ruling } from "../../trace/notice.ts";
import type { GitProject } from "../project.ts";
import { type FileState, move, stateOf, writeAnew } from "./host-writes.ts";
import { hooksOf, isWorktreeEntry, type Role, roleOf, statOf, TO_COMMON_FOLDER } from "./roles.ts";

const COMMON_FOLDER = { content: Buffer.from(TO_COMMON_FOLDER), mode: 0o666 };

export interface GuardOptions {
  project: GitProject;
  /** A folder that children cannot see. */
  drafts: string;
  /** `keys` are the settings that were the reason, if any. */
  onRefusal(this: void, path: string, keys?: readonly string[]): void;
}

/** Paths are byte strings, on the host. */
export class GitGuard {
  readonly #options: GuardOptions;
  /** Hooks that a command has removed. A checkout or an installer does that before it writes them again. */
  readonly #removed = new Map<string, FileState>();
  /** What each hook has held without a command's doing, such as the user's edit that a stash is to bring back. */
  readonly #genuine = new Map<string, Buffer[]>();
  readonly #installing = new Set<Promise<void>>();
  #named: string[];
  #learning: Promise<void> | undefined;
  #drafts = 0;

  constructor(options: GuardOptions) {
    this.#options = options;
    this.#named = options.project.named.map(fromText);
  }

  /** Call it before each child: the user may have changed their settings. */
  refresh(): void {
    const learning = this.#options.project.newlyNamed()?.then((named) => {
      this.#named = [...new Set([...this.#named, ...named.map(fromText)])];
      if (this.#learning === learning) this.#learning = undefined;
    });
    this.#learning = learning ?? this.#learning;
  }

  /** Gives nothing, at once, for a write that does not concern git. `onWrite` hears of the host's own writes. */
  screen(intent: Intent, onWrite?: WriteListener): Promise<Ruling | undefined> | undefined {
    if (this.#learning) return this.#learning.then(() => this.screen(intent, onWrite));
    const { does, path, from, linked } = intent;
    const [role, source] = [this.#roleOf(path), from ?? linked];
    // A second name would be a way round the rule.
    const isEscape = source !== undefined && ![undefined, "keystone"].includes(this.#roleOf(source));
    const isPlanted = (does === "move" || does === "link") && this.#named.some((named) => isWithin(named, path));
    if (isEscape && linked) return Promise.resolve(this.#refuse(linked));
    if (isPlanted && role !== "settings") return Promise.resolve(this.#refuse(path));
    if (from !== undefined)
      for (const named of this.#named.filter((named) => isWithin(dirname(named), from)))
        this.#named.push(path + named.slice(from.length));
    return role && this.#rule(role, intent, onWrite).catch(() => this.#refuse(path));
  }

  /** For a tool that writes from the host. */
  async allows(path: string, isFolder: boolean): Promise<boolean> {
    this.refresh();
    await this.#learning;
    const role = this.#roleOf(path);
    if (role === "keystone") return await this.#isUnarmed(path);
    return role === undefined || isFolder || !this.#refuse(path);
  }

  /** Resolves once the drafts that children have closed are dealt with. */
  async settled(): Promise<void> {
    await Promise.all(this.#installing);
  }

  #roleOf(path: string): Role | undefined {
    return this.#named.some((named) => isWithin(path, named)) ? "program" : roleOf(path);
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
    if (role === "settings" && does === "move") return await this.#replaceSettings(intent, present);
    if (does !== "open" || (statOf(path) && !present)) return this.#refuse(path);
    if (!present && !(intent.opening?.creates && statOf(dirname(path)))) return "ENOENT";
    if (present && intent.opening?.isExclusive) return "EEXIST";
    if (role === "program") return await this.#draftProgram(intent, present, onWrite);
    if (role === "settings") return this.#draftSettings(intent, present, onWrite);
    if (!isWorktreeEntry(dirname(path))) return this.#refuse(path);
    await announced(onWrite, path, COMMON_FOLDER);
    return this.#draft(intent, undefined, async (content) => {
      if (content?.toString() !== TO_COMMON_FOLDER) this.#refuse(path);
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
    const { path, opening } = intent;
    const mode = present?.mode ?? opening?.mode ?? 0o666;
    const empty = Buffer.alloc(0);
    if (!present) writeAnew(path, { content: empty, mode });
    const base = present?.content ?? empty;
    return this.#draft(intent, present, async (content) => {
      if (!content) return void this.#refuse(path);
      if (content.equals(base)) return;
      const { refused, rest } = await this.#options.project.vet(toText(path), content, base);
      if (refused.length > 0) this.#refuse(path, refused);
      // Git or the user may have replaced the file meanwhile.
      if (stateOf(path)?.content.equals(base) && (refused.length === 0 || base.length === 0))
        await announced(onWrite, path, { content: rest, mode });
    });
  }

  /** The write succeeds, since a refusal would fail `npm install` in each project that installs its hooks so. */
  async #draftProgram(intent: Intent, present: FileState | undefined, onWrite?: WriteListener): Promise<Ruling> {
    const { path, opening } = intent;
    const isCommitted = await this.#options.project.committed(toText(path));
    const kept = present ?? this.#removed.get(path);
    if (kept && !present) await announced(onWrite, path, kept);
    const genuine = this.#genuine.get(path) ?? [];
    const isGenuine = (content: Buffer): boolean => isCommitted(content) || genuine.some((old) => old.equals(content));
    if (kept && !isGenuine(kept.content)) this.#genuine.set(path, [...genuine, kept.content]);
    return this.#draft(intent, present, async (content) => {
      if (content && kept?.content.equals(content)) return;
      if (!content || !isGenuine(content)) return void this.#refuse(path);
      await announced(onWrite, path, { content, mode: present?.mode ?? opening?.mode ?? 0o777 });
    });
  }

  /** The child gets another file in place of the one that it opens. `use` gets what that holds in the end. */
  #draft({ path, opening }: Intent, present: FileState | undefined, use: (content?: Buffer) => Promise<void>): Ruling {
    const draft = join(this.#options.drafts, `draft-${++this.#drafts}`);
    writeFileSync(draft, present?.content ?? "");
    chmodSync(draft, 0o600 | ((present?.mode ?? opening?.mode ?? 0) & ~0o022));
    const onClosed = (): void => {
      const content = stateOf(fromText(draft))?.content;
      rmSync(draft, { force: true });
      const installing = use(content)
        .catch(() => void this.#refuse(path))
        .finally(() => this.#installing.delete(installing));
      this.#installing.add(installing);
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

async function announced(onWrite: WriteListener | undefined, path: string, state: FileState): Promise<void> {
  const heard = onWrite?.({ action: "replace", path: toText(path), isTraced: true });
  const follower = heard instanceof Promise ? await heard : heard;
  try {
    writeAnew(path, state);
  } finally {
    follower?.({ type: "done" });
  }
}
