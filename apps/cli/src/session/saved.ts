import { resolve } from "node:path";
import type { Store } from "@fairlead/durable-outbox";
import { isSecretName } from "@fairlead/internals";
import { inspectSession, readOpening, type SessionSummary } from "@fairlead/live-session/host";
import { z } from "zod";
import { readTextFile, UsageError } from "@fairlead/cli-kit";
import { type LastingFlags, lastingFlagsSchema, type SessionFlags } from "@fairlead/cli-kit/session/flags";

/** What the apps keep in a session's metadata. */
const savedSchema = z.object({
  /** The command that made the session, which knows how to rebuild its tools. */
  app: z.string(),
  /** That command's own settings. */
  settings: z.record(z.string(), z.unknown()).optional(),
  flags: lastingFlagsSchema,
  /** The folder again, under the key that a listing shows. */
  label: z.string().optional(),
  /** Set while its last host was a fleet's worker. A `copy` is a folder that only that worker had. */
  task: z.enum(["shared", "copy"]).optional(),
  /** Flags that were not stored, since they looked like secrets. */
  withheld: z.array(z.enum(["header", "baseUrl"])).default([]),
});
export type SavedSession = z.infer<typeof savedSchema>;

export function parseSaved(metadata: unknown): SavedSession | undefined {
  return savedSchema.safeParse(metadata).data;
}

export function savedSession(name: string, metadata: unknown): SavedSession {
  const saved = parseSaved(metadata);
  if (saved) return saved;
  throw new UsageError(`Session "${name}" was not made by this command: resume it from the program that made it`);
}

export function refuseCopy(name: string, saved: SavedSession | undefined): void {
  if (saved?.task !== "copy") return;
  const advice = 'use "fairlead diff", "apply" or "tasks steer"';
  throw new UsageError(`Session "${name}" is a task whose files are in the database, not in a folder here: ${advice}`);
}

/** For a session that the user has named. */
export async function requireSession(store: Store, name: string, signal?: AbortSignal): Promise<SessionSummary> {
  const summary = await inspectSession(store, name, { signal });
  if (summary) return summary;
  throw new UsageError(`There is no session named "${name}": see "fairlead sessions", and check --state`);
}

/** What the session remembers, if it exists. One that another command made is refused, since its tools differ. */
export async function recallSession(
  store: Store,
  name: string,
  { app, isWorker, signal }: { app: string; isWorker?: boolean; signal?: AbortSignal },
): Promise<SavedSession | undefined> {
  const earlier = await readOpening(store, name, { signal });
  const saved = earlier && savedSession(name, earlier.metadata);
  if (!isWorker) refuseCopy(name, saved);
  // Opening it here would take in the answer, and the fleet's task would go on waiting for it.
  if (!isWorker && saved?.task && earlier?.status === "waiting")
    throw new UsageError(
      `Session "${name}" is a task that waits: use "fairlead tasks approve", "deny", "steer" or "abort"`,
    );
  if (!saved || saved.app === app) return saved;
  throw new UsageError(`Session "${name}" belongs to "fairlead ${saved.app}": use "fairlead resume", or another name`);
}

/** The flags in force: those given now, over those that the session had, over the config. Paths become absolute. */
export function mergeFlags(
  given: SessionFlags,
  saved: SavedSession | undefined,
  config: LastingFlags = {},
): LastingFlags & { cwd: string } {
  const fresh = lastingFlagsSchema.parse(given);
  if (given.systemFile !== undefined) fresh.system = readTextFile(given.systemFile, "--system-file");
  if (given.appendSystemFile !== undefined)
    fresh.appendSystem = readTextFile(given.appendSystemFile, "--append-system-file");
  const earlier = saved ? savedOverConfig(saved, config) : configFor(fresh, config);
  for (const name of saved?.withheld ?? []) {
    if ((fresh[name] ?? earlier[name]) !== undefined) continue;
    const flag = name === "header" ? "--header" : "--base-url";
    throw new UsageError(`This session's ${flag} may hold a secret, so it was not stored: give it again`);
  }
  const flags = overlay(fresh, carriedOver(fresh, earlier));
  const absolute = (paths: string[] | undefined): string[] | undefined => paths?.map((path) => resolve(path));
  return {
    ...flags,
    cwd: resolve(flags.cwd ?? "."),
    mcpConfig: flags.mcpConfig && resolve(flags.mcpConfig),
    allowRead: absolute(flags.allowRead),
    allowWrite: absolute(flags.allowWrite),
  };
}

function overlay(upper: LastingFlags, lower: LastingFlags): LastingFlags {
  const flags = { ...lower, ...upper };
  // Each of the two ways to grant a network replaces the other.
  if (upper.allowHost && !upper.network) delete flags.network;
  if (upper.network && !upper.allowHost) delete flags.allowHost;
  // So does each of the two ways to ask, and `--no-ask` ends both.
  if (upper.askLater) delete flags.ask;
  else if (upper.ask !== undefined) delete flags.askLater;
  return flags;
}

/** The config's key and headers are for the config's address alone. */
function configFor({ baseUrl }: LastingFlags, config: LastingFlags): LastingFlags {
  const isElsewhere = baseUrl !== undefined && config.baseUrl !== undefined && baseUrl !== config.baseUrl;
  return isElsewhere ? withoutAddress(config) : config;
}

/**
 * Lays a session's flags over the config. The model and address stay the session's, but for secrets that it could not
 * store.
 */
function savedOverConfig({ flags, withheld }: SavedSession, config: LastingFlags): LastingFlags {
  const merged = overlay(flags, withoutAddress(withoutModelTraits(config)));
  const own = carriedOver(flags, config);
  const isSameAddress = withheld.includes("baseUrl") ? config.model === flags.model : own.baseUrl === flags.baseUrl;
  if (isSameAddress) for (const name of withheld) Object.assign(merged, { [name]: own[name] });
  return merged;
}

/**
 * The old flags that still apply. A new model drops the old one's limits and price. A new provider also drops the
 * address, so that no key goes to the wrong server.
 */
function carriedOver(fresh: LastingFlags, old: LastingFlags): LastingFlags {
  if (fresh.model === undefined || old.model === undefined || fresh.model === old.model) return old;
  const general = withoutModelTraits(old);
  const maker = (model: string): string | undefined => /^[a-z]*/.exec(model)?.[0];
  return maker(fresh.model) === maker(old.model) ? general : withoutAddress(general);
}

/** The flags in force, once the model is changed to `model`. */
export function withModel(flags: LastingFlags, model: string): LastingFlags {
  return { ...carriedOver({ model }, flags), model };
}

function withoutModelTraits(flags: LastingFlags): LastingFlags {
  const { contextWindow: _window, maxOutputTokens: _output, price: _price, images: _images, ...rest } = flags;
  return rest;
}

function withoutAddress({ baseUrl: _url, apiKeyEnv: _variable, header: _header, ...rest }: LastingFlags): LastingFlags {
  return rest;
}

export function toSaved(app: string, settings: SavedSession["settings"], flags: LastingFlags): SavedSession {
  const saved: SavedSession = { app, settings, flags: { ...flags }, label: flags.cwd, withheld: [] };
  const queryNames = [...(URL.parse(flags.baseUrl ?? "")?.searchParams.keys() ?? [])];
  if (queryNames.some(isSecretName)) saved.withheld.push("baseUrl");
  if (flags.header?.some((header) => isSecretName(header) || /:\s*(bearer|basic) /i.test(header)))
    saved.withheld.push("header");
  for (const name of saved.withheld) delete saved.flags[name];
  return saved;
}
