// Two things can be judged only once a command has ended: whether it removed a hook or the whole repository, and
// whether it left a rebase that has commands still to run.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { forSystem } from "@fairlead/internals/byte-paths";
import type { WriteListener } from "@fairlead/tool-stream";
import type { Intent } from "../../trace/notice.ts";
import { announced, type FileState, stateOf } from "./host-writes.ts";
import { roleOf, statOf } from "./roles.ts";

const REBASE_COMMAND = /^[ \t]*(x|exec)[ \t]/gm;

/** Paths are byte strings. */
export class Aftermath {
  readonly #onWrite: WriteListener | undefined;
  readonly #onMended: (path: string) => void;
  readonly #removed = new Map<string, FileState & { gitFolder: string; identity: string | undefined }>();
  readonly #rebases = new Set<string>();

  constructor(onWrite: WriteListener | undefined, onMended: (path: string) => void) {
    this.#onWrite = onWrite;
    this.#onMended = onMended;
  }

  hear({ does, path }: Intent): void {
    if (path.endsWith("/rebase-merge/git-rebase-todo")) this.#rebases.add(path);
    const role = does === "name" ? roleOf(path) : undefined;
    const state = role === "program" || role === "settings" ? stateOf(path) : undefined;
    if (!state || this.#removed.has(path)) return;
    const gitFolder = role === "settings" ? dirname(path) : path.slice(0, path.lastIndexOf("/hooks/"));
    this.#removed.set(path, { ...state, gitFolder, identity: identityOf(gitFolder) });
  }

  async mend(): Promise<void> {
    for (const [path, { gitFolder, identity, ...state }] of this.#removed) {
      if (statOf(path) || !identity || identityOf(gitFolder) !== identity) continue;
      await this.#write(path, state);
    }
    for (const path of this.#rebases) {
      const state = stateOf(path);
      const text = state?.content.toString("latin1") ?? "";
      const content = Buffer.from(text.replace(REBASE_COMMAND, "# $&"), "latin1");
      if (state && !content.equals(state.content)) await this.#write(path, { ...state, content });
    }
  }

  async #write(path: string, state: FileState): Promise<void> {
    this.#onMended(path);
    try {
      if (!statOf(dirname(path))) mkdirSync(forSystem(dirname(path)));
      await announced(this.#onWrite, path, state);
    } catch {
      // Another command has removed or moved the repository meanwhile.
    }
  }
}

/** Undefined once the repository is gone. A new one in its place may get the same inode. */
function identityOf(gitFolder: string): string | undefined {
  const stats = statOf(`${gitFolder}/HEAD`) && statOf(gitFolder);
  return stats && `${stats.ino} ${stats.birthtimeMs}`;
}
