// Brings home what a task did in its private copy.
import { resolve } from "node:path";
import { openSnapshots, type Snapshots } from "@fairlead/snapshots";
import { z } from "zod";
import type { Database } from "../database.ts";
import { FleetError } from "../errors.ts";
import { TASKS } from "../schema.ts";
import { parseSpec, type TaskRow } from "../task.ts";
import { importArchives } from "./archives.ts";
import { openScratch } from "./folders.ts";
import type { TaskChanges } from "./task-changes.ts";

const appliedSchema = z.object({ workspace: z.string(), snapshot: z.string(), from: z.string().nullish() });

export async function openChanges(
  db: Database,
  task: TaskRow,
  options: { workspace?: string; signal?: AbortSignal },
): Promise<TaskChanges> {
  const { name, first_snapshot: first, last_snapshot: to } = task;
  const { signal } = options;
  const spec = parseSpec(task.spec);
  if (!spec.snapshot)
    throw new FleetError(
      "wrong_status",
      `"${name}" was submitted without a snapshot, so it works in its folder itself`,
    );
  const workspace = resolve(options.workspace ?? spec.workspace ?? "");
  const stepsFrom = (from: string | null, end = to): { from: string; to: string }[] =>
    from && end ? [{ from, to: end }] : [];

  const scratch = await openScratch();
  let opened: Snapshots | undefined;
  const close = async (): Promise<void> => {
    await opened?.close();
    await scratch[Symbol.asyncDispose]();
  };
  try {
    const exclude = [...spec.snapshot.exclude, scratch.path];
    const maxStoreBytes = Number.POSITIVE_INFINITY;
    const snapshots = await openSnapshots({ workspace, path: scratch.path, exclude, maxStoreBytes, watch: false });
    opened = snapshots;
    await importArchives(db, task, snapshots, signal);
    return {
      workspace,
      changes: await snapshots.diff(stepsFrom(first), { signal }),
      patch: ({ folder } = {}) => snapshots.patch(stepsFrom(first), { folder, signal }),
      async apply({ partial, isPreview, isBack } = {}) {
        if (task.status === "running" || task.status === "queued")
          throw new FleetError("wrong_status", `"${name}" is still at work: wait for it, or abort it`);
        const earlier = task.applied === null ? undefined : appliedSchema.parse(JSON.parse(task.applied));
        const last = earlier?.workspace === workspace ? earlier : undefined;
        if (isBack && !last) throw new FleetError("wrong_status", `"${name}" has not been applied to ${workspace}`);
        const from = last && (isBack || last.snapshot !== to) ? last.snapshot : first;
        const target = isBack ? (last?.from ?? first) : to;
        const { step, ...plan } = await snapshots.plan(stepsFrom(from, target), { partial, isPreview, signal });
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
