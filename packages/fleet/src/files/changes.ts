// Brings home what a task did in its private copy.
import { mkdtemp } from "node:fs/promises";
import { join, resolve } from "node:path";
import { openSnapshots, type Snapshots, type Step } from "@fairlead/snapshots";
import { z } from "zod";
import type { Database } from "../database.ts";
import { FleetError } from "../errors.ts";
import { TASKS } from "../schema.ts";
import { parseSpec, type TaskRow } from "../task.ts";
import { importArchives } from "./archives.ts";
import { openScratch } from "./folders.ts";
import type { TaskChanges } from "./task-changes.ts";

const appliedSchema = z.object({ workspace: z.string(), snapshot: z.string(), from: z.string().nullish() });

export function stepsBetween(from: string | null | undefined, to: string | null | undefined): Step[] {
  return from && to ? [{ from, to }] : [];
}

/** All of a task's snapshots, in a temporary store. Without a `workspace`, they are for an empty folder. */
export async function openStored(
  db: Database,
  task: TaskRow,
  { workspace, signal }: { workspace?: string; signal: AbortSignal | undefined },
): Promise<{ snapshots: Snapshots; close(this: void): Promise<void> }> {
  const { snapshot } = parseSpec(task.spec);
  if (!snapshot) {
    const problem = `"${task.name}" was submitted without a snapshot, so it works in its folder itself`;
    throw new FleetError("wrong_status", problem);
  }
  const scratch = await openScratch();
  let snapshots: Snapshots | undefined;
  const close = async (): Promise<void> => {
    await snapshots?.close();
    await scratch[Symbol.asyncDispose]();
  };
  try {
    snapshots = await openSnapshots({
      workspace: workspace ?? (await mkdtemp(join(scratch.path, "empty-"))),
      path: join(scratch.path, "store"),
      exclude: workspace === undefined ? [] : [...snapshot.exclude, scratch.path],
      maxStoreBytes: Number.POSITIVE_INFINITY,
      isPrivate: workspace === undefined,
      watch: false,
    });
    await importArchives(db, task, snapshots, signal);
    return { snapshots, close };
  } catch (error) {
    await close();
    throw error;
  }
}

export async function openChanges(
  db: Database,
  task: TaskRow,
  options: { workspace?: string; signal?: AbortSignal },
): Promise<TaskChanges> {
  const { name, first_snapshot: first, last_snapshot: to } = task;
  const { signal } = options;
  const workspace = resolve(options.workspace ?? parseSpec(task.spec).workspace ?? "");
  const { snapshots, close } = await openStored(db, task, { workspace, signal });
  try {
    return {
      workspace,
      changes: await snapshots.diff(stepsBetween(first, to), { signal }),
      patch: ({ folder } = {}) => snapshots.patch(stepsBetween(first, to), { folder, signal }),
      async apply({ partial, isPreview, isBack } = {}) {
        if (task.status === "running" || task.status === "queued")
          throw new FleetError("wrong_status", `"${name}" is still at work: wait for it, or abort it`);
        const earlier = task.applied === null ? undefined : appliedSchema.parse(JSON.parse(task.applied));
        const last = earlier?.workspace === workspace ? earlier : undefined;
        if (isBack && !last) throw new FleetError("wrong_status", `"${name}" has not been applied to ${workspace}`);
        const from = last && (isBack || last.snapshot !== to) ? last.snapshot : first;
        const target = isBack ? (last?.from ?? first) : to;
        const { step, ...plan } = await snapshots.plan(stepsBetween(from, target), { partial, isPreview, signal });
        if (step) await snapshots.carryOut(step, { signal });
        if (target === null || isPreview || (partial && plan.untouched.length > 0)) return plan;
        if (!isBack && !step && last?.snapshot === to) return plan;
        const reached = { workspace, snapshot: target, from: isBack ? first : from };
        const applied = isBack && target === first ? null : JSON.stringify(reached);
        await db.query(`UPDATE ${TASKS} SET applied = $2 WHERE id = $1`, [task.id, applied]);
        return plan;
      },
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
