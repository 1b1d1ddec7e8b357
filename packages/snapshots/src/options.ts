import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { describeIssues, describeUnknownLimit, isWithin } from "@fairlead/internals";
import { z } from "zod";
import { SnapshotError } from "./errors.ts";
import { fromText } from "./paths.ts";
import type { SnapshotsOptions } from "./types.ts";

const limit = z.union([z.number().positive(), z.literal(Number.POSITIVE_INFINITY)], "must be a positive number");

const settingsSchema = z.object({
  workspace: z.string().min(1),
  path: z.string().min(1),
  ignore: z.array(z.string()).default([]),
  ignoresFiles: z.boolean().default(false),
  ignoresAbove: z.array(z.object({ toWorkspace: z.string(), base64: z.base64() })).optional(),
  exclude: z.array(z.string()).default([]),
  maxFileBytes: limit.default(100 * 2 ** 20),
  maxFiles: limit.default(1_000_000),
  maxStoreBytes: limit.default(5 * 2 ** 30),
  lockTimeoutMs: limit.default(120_000),
  isPrivate: z.boolean().default(false),
  watch: z.boolean().default(true),
});

export type Settings = z.infer<typeof settingsSchema> & {
  /** Those of `exclude` that are in the workspace, as paths of a snapshot. */
  excluded: ReadonlySet<string>;
};

export function checked<T>(schema: z.ZodType<T>, value: unknown, ...place: string[]): T {
  const result = schema.safeParse(value);
  if (!result.success) throw new SnapshotError("invalid_option", describeIssues(result.error, ...place));
  return result.data;
}

export function ownerOf(owner: unknown = "default"): string {
  return checked(z.string().min(1), owner, "owner");
}

export function readSettings(options: SnapshotsOptions): Settings {
  const settings = checked(settingsSchema, options);
  const misspelt = describeUnknownLimit(options, ["maxFileBytes", "maxFiles", "maxStoreBytes"]);
  if (misspelt) throw new SnapshotError("invalid_option", misspelt);
  const workspace = realFolder("workspace", settings.workspace);
  const path = realFolder("path", settings.path);
  const inside = settings.exclude
    .map((given) => realPath(resolve(workspace, given)))
    .filter((place) => place !== workspace && isWithin(place, workspace));
  if (isWithin(path, workspace) && !inside.some((place) => isWithin(path, place))) {
    throw new SnapshotError("invalid_option", `path must be outside the workspace, and ${path} is in ${workspace}`);
  }
  const excluded = new Set(inside.map((place) => fromText(relative(workspace, place))));
  return { ...settings, workspace, path, excluded };
}

function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

/** Where a folder is, or would be if it were created, with no link on the way. */
export function realFolder(option: string, given: string): string {
  const path = resolve(given);
  if (!existsSync(path)) return join(realFolder(option, dirname(path)), basename(path));
  if (!statSync(path).isDirectory()) throw new SnapshotError("invalid_option", `${option}: ${path} is not a folder`);
  return realpathSync.native(path);
}
