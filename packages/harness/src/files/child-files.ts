// Sub-agents with files of their own. Each works in a copy of its parent's workspace, which lasts until the child ends.
// What it changed lives on in its snapshots, from which the parent can apply it.
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Store } from "@fairlead/durable-outbox";
import { codeOf } from "@fairlead/internals";
import { hostProgram } from "@fairlead/internals/host-files";
import {
  type ChildOptions,
  describeSession,
  inspectSession,
  readChanges,
  readSession,
  type SubagentToolOptions,
} from "@fairlead/live-session/host";
import { spawnChild } from "@fairlead/sandbox";
import type { Snapshots } from "@fairlead/snapshots";
import { defineTool, type Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import { Closers } from "../closers.ts";
import type { State } from "../state.ts";
import { type CopyRequest, copyWorkspace, rootOfCopy } from "./copy-workspace.ts";
import { readRevision } from "./revision.ts";
import { folderOf, ownerOf, shortDigest } from "./store.ts";

const MAX_PATCH_CHARS = 30_000;
const MAX_NAMED_FILES = 100;

export interface Family
  extends Pick<
    CopyRequest,
    "state" | "place" | "snapshots" | "workspace" | "hidden" | "repo" | "isolation" | "maxSnapshotBytes" | "warn"
  > {
  store: Store;
  /** The name of the top-level session. */
  rootName: string;
  /** `root` is the folder that `copy` stands for. */
  openCopy(
    name: string,
    folders: { root: string; copy: string },
    signal: AbortSignal,
  ): Promise<{ options: ChildOptions } & AsyncDisposable>;
}

/** Holds the copies of all children of this session. */
export function copiesFolder(state: State, rootName: string): string {
  return join(folderOf(state), "copies", shortDigest(rootName));
}

/** A child that was aborted while no host had it open has left its copy behind. */
export async function removeUnusedCopies(state: State, store: Store, rootName: string): Promise<void> {
  const copies = state.folder === undefined ? undefined : copiesFolder(state, rootName);
  if (!copies || !existsSync(copies)) return;
  // The store may be out of reach. The copies then wait for the next time.
  const summary = await describeSession(store, rootName).catch(() => undefined);
  if (summary?.status === "idle") await removeCopy(copies);
}

export function ownFiles(family: Family): NonNullable<SubagentToolOptions["ownFiles"]> {
  const { state, store, snapshots, rootName } = family;
  const folderFor = (child: string): string => join(copiesFolder(state, rootName), shortDigest(child));
  const owner = ownerOf(rootName);
  return {
    async equip({ name, signal }) {
      const folder = folderFor(name);
      const [copy, ready] = [join(folder, "files"), join(folder, "ready")];
      const earlier = await inspectSession(store, name, { signal });
      if (!earlier || !existsSync(ready)) {
        await removeCopy(folder);
        await mkdir(folder, { recursive: true, mode: 0o700 });
        const last = earlier && (await readChanges(store, name, { signal })).lastSnapshot;
        const snapshot = last ?? (await snapshots.take({ owner, signal })).id;
        const revision = await readRevision(family.workspace);
        await copyWorkspace({ ...family, snapshot, revision, into: copy, owner, copiesIgnored: true, signal });
        await writeFile(ready, "");
      }
      await using closers = new Closers();
      // An unfinished child keeps its copy, so that the next host can continue in it.
      closers.defer(async () => {
        const status = await inspectSession(store, name).then(
          (child) => child?.status ?? "idle",
          () => "unknown",
        );
        if (status === "idle") await removeCopy(folder);
      });
      const workplace = closers.own(await family.openCopy(name, { root: await rootOfCopy(family), copy }, signal));
      if (!workplace.options.snapshots)
        throw new Error("The sub-agent cannot have its own files, since they cannot be snapshotted");
      return { ...workplace.options, [Symbol.asyncDispose]: closers.handOver() };
    },

    async report({ session }) {
      const { steps, isCovered } = await readChanges(store, session);
      const changes = await snapshots.diff(steps);
      const failed = isCovered ? "" : " A snapshot failed, so some of its changes are lost.";
      const lost = `${failed} Anything that it changed inside ignored folders is not kept.`;
      if (changes.length === 0) return `It changed no file in its copy.${lost}`;
      let patch = "";
      for await (const piece of snapshots.patch(steps)) if ((patch += piece).length > MAX_PATCH_CHARS) break;
      if (patch.length > MAX_PATCH_CHARS) {
        const listed = changes.slice(0, MAX_NAMED_FILES).map(({ path, kind }) => `${kind}: ${JSON.stringify(path)}`);
        patch = `${patch.slice(0, MAX_PATCH_CHARS).toWellFormed()}\n[The rest is left out. The files:]\n${listed.join("\n")}`;
      }
      const how = `call apply_task with ${JSON.stringify({ task: session })}`;
      return `It changed ${changes.length} file(s) in its copy, and none of yours.${lost} To take its changes, ${how}.\n${patch}`;
    },
  };
}

export function applyTaskTool({
  store,
  snapshots,
  rootName,
}: Pick<Family, "store" | "rootName"> & { snapshots: Snapshots }): Tool {
  return defineTool({
    name: "apply_task",
    description:
      "Applies the changes of a sub-agent that had its own files. If the same lines have also changed here, it changes nothing and names the file.",
    input: z.object({ task: z.string().describe("As given in the result of task") }),
    idempotent: true,
    writes: () => [],
    async execute({ task }, { signal, files }) {
      // A fork's conversation has the tasks of the sessions that it came from.
      const roots = new Set([rootName]);
      for await (const event of readSession(store, rootName, { signal }))
        if (event.type === "forked") roots.add(event.from);
      let ancestor: string | undefined = task;
      do ancestor = (await inspectSession(store, ancestor, { signal }))?.parent;
      while (ancestor !== undefined && !roots.has(ancestor));
      if (ancestor === undefined) throw new Error(`No sub-agent of this session is named ${JSON.stringify(task)}`);
      const { steps } = await readChanges(store, task, { signal });
      const { changes, untouched, step } = await snapshots
        .plan(steps, { owner: ownerOf(rootName), signal })
        .catch((cause: unknown) => {
          if (!["conflict", "in_use"].includes(String(codeOf(cause)))) throw cause;
          throw new Error(`Nothing was applied. ${(cause as Error).message}. Make the changes of the patch by hand.`, {
            cause,
          });
        });
      const paths = new Set(changes.map(({ path }) => path));
      for (const path of paths) if (dirname(path) !== ".") paths.add(dirname(path));
      for (const change of changes) await files?.willWrite?.({ action: "replace", path: change.path, isDeep: true });
      for (const path of [...paths].slice(changes.length)) await files?.willWrite?.({ action: "replace", path });
      if (step) await snapshots.carryOut(step, { signal });
      const lines = [
        ...changes,
        ...untouched.map((path) => ({ path, kind: "not applied, since it is ignored and differs here" })),
      ];
      const listed = lines.slice(0, MAX_NAMED_FILES).map(({ path, kind }) => `${kind}: ${JSON.stringify(path)}`);
      return [`Applied to ${changes.length} file(s).`, ...listed].join("\n");
    },
  });
}

/** Tools such as Go's make read-only folders, from which nothing can be removed until they are writable again. */
export async function removeCopy(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove().catch(async () => {
    await spawnChild(hostProgram("chmod", [folder]) ?? "/bin/chmod", ["-R", "u+rwX", folder], {
      stdio: ["ignore", "ignore", "ignore"],
    }).exited;
    await remove();
  });
}
