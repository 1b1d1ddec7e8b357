import { relative } from "node:path";
import { fromText } from "@fairlead/internals/byte-paths";
import type { WriteListener } from "@fairlead/tool-stream";
import { SandboxError } from "../../errors.ts";
import type { GitRefusal } from "../../events.ts";
import type { Tracing } from "../../trace/tracer.ts";
import type { GitProject } from "../project.ts";
import { GitGuard } from "./guard.ts";
import { guardByMounts } from "./untraced.ts";

/** File times come from a clock that may be this far behind. */
const CLOCK_TICK_MS = 20;

/** Keeps a sandbox's children and file tools from arming the user's git, by the best means that this machine has. */
export interface GitOversight {
  /** What must be mounted so. */
  readOnly: readonly string[];
  /** Call it just before a child starts. */
  oversee(onWrite: WriteListener | undefined): Pick<Tracing, "screen"> & { afterExit(this: void): Promise<void> };
  checkWrite(this: void, path: string, kind: "file" | "folder"): Promise<void>;
}

interface Plan {
  project: GitProject;
  workspace: string;
  hidden: readonly string[];
  drafts: string;
  isTraced: boolean;
  /** What the user calls the grant. */
  label: string;
  onRefusal(this: void, refusal: GitRefusal): void;
}

export function overseeGit(plan: Plan): GitOversight {
  const { project, workspace, hidden, drafts, isTraced, label, onRefusal } = plan;
  const describe = (path: string, keys: readonly string[] = []): string => {
    const name = relative(workspace, path);
    const what = keys.length > 0 ? `${keys.slice(0, 5).join(", ")} in ${name}` : name;
    return `The change to ${what} was not kept, since the user's own git could run it outside the sandbox. The user can allow that with ${label}`;
  };
  const refuse = (path: string, keys?: readonly string[]): void =>
    onRefusal({ type: "git_refused", path, message: describe(path, keys) });
  const options = { project, drafts, onRefusal: refuse };
  const guard = new GitGuard(options);
  const mounts = isTraced ? undefined : guardByMounts(options, hidden);
  return {
    readOnly: mounts?.readOnly ?? [],
    oversee(onWrite) {
      const startedMs = Date.now() - CLOCK_TICK_MS;
      return mounts ? { afterExit: () => mounts.disarm(startedMs) } : guard.oversee(onWrite);
    },
    async checkWrite(path, kind) {
      if (await guard.allows(fromText(path), kind === "folder")) return;
      const hint = /\/config(\.worktree)?$/.test(path) ? ". Other settings can be made with git config" : "";
      throw new SandboxError("outside_workspace", describe(path) + hint);
    },
  };
}
