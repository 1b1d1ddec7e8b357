// What a stored session says of how to go on with it.
import { fromFlagKeys, type Settings, storedSchema, UsageError } from "@fairlead/cli-kit";
import type { Store } from "@fairlead/durable-outbox";
import { inspectSession, readOpening, type SessionSummary } from "@fairlead/live-session/host";
import { z } from "zod";

const json = z.record(z.string(), z.unknown());
/** What the commands keep in the metadata. */
const marksSchema = z.object({
  /** The command that made the session, which knows how to rebuild its tools. */
  app: z.enum(["run", "codeact"]),
  /** Set while its last host was a fleet's worker. A `copy` is a folder that only that worker had. */
  task: z.enum(["shared", "copy"]).optional(),
});
const gapsSchema = z.object({
  withheld: z.array(z.enum(["headers", "baseUrl"])).default([]),
  needs: z.array(z.string()).default([]),
});
/** Before sessions stored their settings, the commands kept their flags in the metadata. */
const savedFlagsSchema = z.object({
  app: z.string(),
  flags: json,
  settings: json.optional(),
  withheld: z.array(z.string()).default([]),
});

export interface SavedSession extends z.infer<typeof gapsSchema> {
  app: "run" | "codeact";
  task: "shared" | "copy" | undefined;
  settings: Settings;
  /** Set if a program made the session. It is not ours to change. */
  programsMetadata: Record<string, unknown> | undefined;
}

type Opening = NonNullable<Awaited<ReturnType<typeof readOpening>>>;
type Stored = Pick<SessionSummary, "name" | "metadata" | "storedSettings">;

export function parseSaved({ metadata = {}, storedSettings }: Stored): SavedSession | undefined {
  const marks = marksSchema.safeParse(metadata).data;
  const { app = "run", task } = marks ?? {};
  const old = savedFlagsSchema.safeParse(metadata).data;
  const stored = storedSettings
    ? { system: "", surroundings: false, snapshots: false, ...storedSettings }
    : old && {
        ...liftFlags({ ...old.settings, ...old.flags }),
        withheld: old.withheld.map((name) => (name === "header" ? "headers" : name)),
      };
  const [settings, gaps] = [storedSchema.safeParse(stored).data, gapsSchema.safeParse(stored).data];
  return settings && gaps && { app, task, settings, ...gaps, programsMetadata: marks ? undefined : metadata };
}

/** For flags that an earlier release stored, with a session or a task. */
export function liftFlags(flags: Record<string, unknown>): Record<string, unknown> {
  return { ...fromFlagKeys(flags), ...(flags.system !== undefined && { surroundings: false }) };
}

export function savedSession(session: Stored): SavedSession {
  const saved = parseSaved(session);
  if (saved) return saved;
  throw new UsageError(
    `Session "${session.name}" was not made by this command: resume it from the program that made it`,
  );
}

export function refuseCopy(name: string, saved: SavedSession | undefined): void {
  if (saved?.task !== "copy") return;
  const advice = 'use "fairlead diff", "apply" or "tasks steer"';
  throw new UsageError(`Session "${name}" is a task whose files are in the database, not in a folder here: ${advice}`);
}

/** For a session that the user has named. */
export async function requireSession(store: Store, name: string, signal?: AbortSignal): Promise<SessionSummary> {
  return (await inspectSession(store, name, { signal })) ?? refuseMissing(name);
}

/** The same from two records, where that is enough: a long journal takes long to read. */
export async function requireOpening(store: Store, name: string, signal?: AbortSignal): Promise<Opening> {
  return (await readOpening(store, name, { signal })) ?? refuseMissing(name);
}

function refuseMissing(name: string): never {
  throw new UsageError(`There is no session named "${name}": see "fairlead sessions", and check --state`);
}

/** What the session remembers, if it exists. One that another command made is refused, since its tools differ. */
export async function recallSession(
  store: Store,
  name: string,
  { app, isWorker, signal }: { app: string; isWorker?: boolean; signal?: AbortSignal },
): Promise<SavedSession | undefined> {
  const earlier = await readOpening(store, name, { signal });
  const saved = earlier && savedSession(earlier);
  if (saved?.needs.length)
    throw new UsageError(
      `Session "${name}" has its own ${saved.needs.join(" and ")}: resume it from the program that made it`,
    );
  if (!isWorker) refuseCopy(name, saved);
  // Opening it here would take in the answer, and the fleet's task would go on waiting for it.
  if (!isWorker && saved?.task && earlier?.status === "waiting")
    throw new UsageError(
      `Session "${name}" is a task that waits: use "fairlead tasks approve", "deny", "steer" or "abort"`,
    );
  if (!saved || saved.app === app) return saved;
  throw new UsageError(`Session "${name}" belongs to "fairlead ${saved.app}": use "fairlead resume", or another name`);
}
