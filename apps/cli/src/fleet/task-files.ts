// `tasks diff` and `tasks apply`.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { relative } from "node:path";
import { jsonLine, safeText } from "@fairlead/cli-kit";
import type { Fleet, TaskChanges } from "@fairlead/fleet";
import { realPath } from "@fairlead/internals/project";
import { findCheckout } from "@fairlead/sandbox";
import { describeApplied, onInterrupt, onTerminate } from "@fairlead/terminal";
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
    if (json) {
      for (const change of files.changes) await write(jsonLine(change));
      return;
    }
    // In a repository, git takes a patch's paths from the top, wherever it is run.
    const top = existsSync(files.workspace) ? (await findCheckout(files.workspace))?.top : undefined;
    // A patch must reach a file or a pipe byte for byte, but must not control a terminal.
    for await (const piece of files.patch({ folder: top && relative(top, realPath(files.workspace)) }))
      await write(process.stdout.isTTY ? safeText(piece) : piece);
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
    await write(json ? jsonLine(outcome) : `${describeApplied(outcome, { isPreview }).join("\n")}\n`);
  });
}

async function withChanges(
  fleet: Fleet,
  name: string,
  workspace: string | undefined,
  use: (files: TaskChanges) => Promise<void>,
): Promise<void> {
  const leave = new AbortController();
  using _interrupts = onInterrupt(() => leave.abort(new Error("Stopped")));
  using _terminations = onTerminate(() => leave.abort(new Error("Stopped")));
  await using files = await fleet.openChanges(name, { workspace, signal: leave.signal });
  await use(files);
}

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}
