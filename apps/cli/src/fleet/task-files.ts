// `tasks diff` and `tasks apply`.
import { existsSync } from "node:fs";
import { relative } from "node:path";
import { jsonLine } from "@fairlead/cli-kit";
import type { Fleet, TaskChanges } from "@fairlead/fleet";
import { realPath } from "@fairlead/internals/project";
import { findCheckout } from "@fairlead/sandbox";
import { describeApplied, printDiff, untilStopped } from "@fairlead/terminal";
import { commandFor } from "../session/commands.ts";

export interface FileFlags {
  state?: string;
  cwd?: string;
  json?: boolean;
  partial?: boolean;
  dryRun?: boolean;
  undo?: boolean;
}

export function diff(fleet: Fleet, name: string, { cwd, json }: FileFlags): Promise<void> {
  return withChanges(fleet, name, cwd, async (files) => {
    // In a repository, git takes a patch's paths from the top, wherever it is run.
    const top = existsSync(files.workspace) ? (await findCheckout(files.workspace))?.top : undefined;
    const folder = top && relative(top, realPath(files.workspace));
    await printDiff(files.changes, { json, patch: () => files.patch({ folder }) });
  });
}

export function apply(fleet: Fleet, name: string, flags: FileFlags): Promise<void> {
  const { cwd, json, partial, dryRun: isPreview, undo: isBack } = flags;
  return withChanges(fleet, name, cwd, async (files) => {
    const plan = await files.apply({ partial, isPreview, isBack }).catch((cause: unknown) => {
      const { code, message } = cause as { code?: unknown; message: string };
      if (code === "no_workspace") throw new Error(`${files.workspace} is not here: name the folder with --cwd`);
      if (code !== "conflict" && code !== "in_use") throw cause;
      const patch = commandFor(["tasks", "diff"], [name], flags);
      const advice = `Give --partial to apply the rest, or merge by hand: ${patch} | git apply --reject`;
      throw new Error(`Nothing was applied. ${message}. ${advice}`, { cause });
    });
    if (plan.untouched.length > 0) process.exitCode = 1;
    const outcome = { workspace: files.workspace, ...plan };
    process.stdout.write(json ? jsonLine(outcome) : `${describeApplied(outcome, { isPreview }).join("\n")}\n`);
  });
}

async function withChanges(
  fleet: Fleet,
  name: string,
  workspace: string | undefined,
  use: (files: TaskChanges) => Promise<void>,
): Promise<void> {
  using leave = untilStopped();
  await using files = await fleet.openChanges(name, { workspace, signal: leave.signal });
  await use(files);
}
