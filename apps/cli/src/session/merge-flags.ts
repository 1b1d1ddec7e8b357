// The settings in force: those given now, over those that the session had, over the config.
import { resolve } from "node:path";
import { longFlag, REVOCABLE, SETTINGS, type Settings, UsageError } from "@fairlead/cli-kit";
import type { SessionFlags } from "./flags.ts";
import type { SavedSession } from "./saved.ts";

export type InForce = Settings & { workspace: string };
type Saved = Pick<SavedSession, "settings" | "withheld">;

export function mergeFlags(given: SessionFlags, saved: Saved | undefined, configured: Settings = {}): InForce {
  const fresh = settingsOf(given);
  const config = (fresh.agent ?? saved?.settings.agent) === undefined ? configured : forOtherAgent(configured);
  const earlier = saved ? savedOverConfig(saved, config) : configFor(fresh, config);
  for (const name of saved?.withheld ?? []) {
    if ((fresh[name] ?? earlier[name]) !== undefined) continue;
    throw new UsageError(
      `This session's ${longFlag(SETTINGS[name])} may hold a secret, so it was not stored: give it again`,
    );
  }
  return { workspace: resolve("."), ...overlay(fresh, carriedOver(fresh, earlier)) };
}

/** Paths become absolute. */
function settingsOf(given: SessionFlags): Settings {
  const { systemFile = given.system, appendSystemFile = given.appendSystem, askLater, interpreter } = given;
  const all: Settings = {
    surroundings: systemFile === undefined ? undefined : false,
    ...given,
    system: systemFile,
    appendSystem: appendSystemFile,
    ask: askLater ? "later" : given.ask,
    interpreter: interpreter?.includes("/") ? resolve(interpreter) : interpreter,
  };
  const entries = Object.entries(all).flatMap(([name, value]: [string, unknown]) => {
    const setting = SETTINGS[name as keyof Settings];
    if (!setting || setting.scope === "call" || value === undefined) return [];
    if (value === false && REVOCABLE.includes(name)) return [[name, []]];
    if (!setting.isPath || value === false) return [[name, value]];
    return [[name, typeof value === "string" ? resolve(value) : (value as string[]).map((path) => resolve(path))]];
  });
  return Object.fromEntries(entries) as Settings;
}

function overlay(upper: Settings, lower: Settings): Settings {
  const settings = { ...lower, ...upper };
  // Each of the two ways to grant a network replaces the other, and `--no-network` ends both.
  if (upper.allowHosts?.length && !upper.network) delete settings.network;
  if (upper.network !== undefined && !upper.allowHosts?.length) delete settings.allowHosts;
  return settings;
}

/** The config's tools and runner are for Fairlead's own agent. */
function forOtherAgent(config: Settings): Settings {
  const {
    mcpConfig: _mcp,
    runnerCommand: _runner,
    transport: _transport,
    subagents: _subagents,
    thinking: _thinking,
    ...rest
  } = config;
  return rest;
}

/** The config's key and headers are for the config's address alone. */
function configFor({ baseUrl }: Settings, config: Settings): Settings {
  const isElsewhere = baseUrl !== undefined && config.baseUrl !== undefined && baseUrl !== config.baseUrl;
  return isElsewhere ? withoutAddress(config) : config;
}

/**
 * Lays a session's settings over the config. The model and address stay the session's, but for secrets that it could not
 * store.
 */
function savedOverConfig({ settings, withheld }: Saved, config: Settings): Settings {
  const merged = overlay(settings, withoutAddress(withoutModelTraits(config)));
  const own = carriedOver(settings, config);
  const isSameAddress = withheld.includes("baseUrl")
    ? config.model === settings.model
    : own.baseUrl === settings.baseUrl;
  if (isSameAddress) for (const name of withheld) Object.assign(merged, { [name]: own[name] });
  return merged;
}

/**
 * The old settings that still apply. A new model drops the old one's limits and price. A new provider also drops the
 * address, so that no key goes to the wrong server.
 */
function carriedOver(fresh: Settings, old: Settings): Settings {
  if (fresh.model === undefined || old.model === undefined || fresh.model === old.model) return old;
  const general = withoutModelTraits(old);
  const maker = (model: string): string | undefined => /^[a-z]*/.exec(model)?.[0];
  return maker(fresh.model) === maker(old.model) ? general : withoutAddress(general);
}

/** The settings in force, once the model is changed to `model`. */
export function withModel(settings: Settings, model: string): Settings {
  return { ...carriedOver({ model }, settings), model };
}

function withoutModelTraits(settings: Settings): Settings {
  const { contextWindow: _window, maxOutputTokens: _output, price: _price, images: _images, ...rest } = settings;
  return rest;
}

function withoutAddress({ baseUrl: _url, apiKeyEnv: _variable, headers: _headers, ...rest }: Settings): Settings {
  return rest;
}
