// `tasks diff` and `tasks apply`.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { relative } from "node:path";
import { jsonLine, oneLine, safeText } from "@fairlead/cli-kit";
import { onInterrupt, onTerminate } from "@fairlead/cli-kit/session";
import type { Fleet, TaskChanges } from "@fairlead/fleet";
import { realPath } from "@fairlead/internals/project";
import { findCheckout } from "@fairlead/sandbox";

export interface FileFlags {
  cwd?: string;
  json?: boolean;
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

export function apply(fleet: Fleet, name: string, { cwd, json }: FileFlags): Promise<void> {
  return withChanges(fleet, name, cwd, async (files) => {
    const { changes, untouched } = await files.apply().catch((cause: unknown) => {
      const { code, message } = cause as { code?: unknown; message: string };
      if (code === "no_workspace") throw new Error(`${files.workspace} is not here: name the folder with --cwd`);
      if (code !== "conflict") throw cause;
      const advice = `To merge by hand: fairlead tasks diff ${name} | git apply --reject`;
      throw new Error(`Nothing was applied. ${message}. ${advice}`, { cause });
    });
    if (untouched.length > 0) process.exitCode = 1;
    if (json) return write(jsonLine({ workspace: files.workspace, changes, untouched }));
    for (const { path, kind } of changes) await write(`${kind.padEnd(7)}  ${oneLine(path)}\n`);
    for (const path of untouched) console.error(`Not applied, since snapshots leave it out here: ${oneLine(path)}`);
    const count = `${changes.length} ${changes.length === 1 ? "file" : "files"}`;
    console.error(`Changed ${count} in ${oneLine(files.workspace)}.`);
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
