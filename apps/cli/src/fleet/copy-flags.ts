// The flags with which `submit` and `serve --fleet` give each task a private copy.
import { parseSeconds, UsageError } from "@fairlead/cli-kit";
import type { SnapshotOptions } from "@fairlead/fleet";
import type { State } from "@fairlead/harness";
import { homeFolder } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import type { Command } from "commander";
import type { SessionFlags } from "../session/flags.ts";
import { hiddenPaths } from "../session/harness-options.ts";
import type { InForce } from "../session/merge-flags.ts";

export interface CopyFlags extends SessionFlags {
  snapshot?: boolean;
  includeIgnored?: boolean;
  setup?: string;
  setupTimeout?: number;
}

export function addCopyFlags(command: Command): Command {
  return command
    .option("--snapshot", "store the folder in the database: the task works in a private copy, on any worker")
    .option("--include-ignored", "also store the single files that git ignores, such as .env, unencrypted")
    .option("--setup <command>", 'run in the sandbox of each new copy, for what it lacks, such as "npm ci"')
    .option("--setup-timeout <seconds>", "time for it (default 600)", parseSeconds);
}

export function checkCopyFlags({ snapshot, snapshots, includeIgnored, setup, setupTimeout, repo }: CopyFlags): void {
  if (snapshot && snapshots === false) throw new UsageError("A private copy always takes snapshots: see --snapshot");
  if (!snapshot && (setup ?? setupTimeout) !== undefined)
    throw new UsageError("--setup and --setup-timeout need --snapshot");
  if (!snapshot && includeIgnored) throw new UsageError("--include-ignored needs --snapshot");
  if (snapshot && repo)
    throw new UsageError("A private copy has no repository for --repo to grant: give the repository's top as --cwd");
  if (setup?.trim() === "") throw new UsageError('Give --setup a command, such as "npm ci"');
}

export function snapshotOptions(flags: InForce, { snapshot, includeIgnored }: CopyFlags): SnapshotOptions | undefined {
  if (!snapshot) return undefined;
  if (realPath(flags.workspace) === realPath(homeFolder()))
    throw new UsageError("--snapshot will not store your whole home folder: give a project as --cwd");
  return { exclude: hiddenPaths(flags), includesIgnored: includeIgnored, maxBytes: flags.maxSnapshotBytes };
}

/** Keeps the state's private paths out of a copy, as they are kept out of a sandbox. */
export function withoutState(snapshot: SnapshotOptions, { folder, privatePaths }: State): SnapshotOptions {
  return {
    ...snapshot,
    exclude: [...(snapshot.exclude ?? []), ...privatePaths, ...(folder ? [folder] : []), homeFolder()],
  };
}
