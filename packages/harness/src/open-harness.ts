import type { Store } from "@fairlead/durable-outbox";
import { notify } from "@fairlead/internals";
import {
  commandRunner,
  type CommandRunnerOptions,
  openSession,
  readSession,
  type Runner,
  type Session,
  SessionError,
  type SessionOptions,
  type SessionToolContext,
} from "@fairlead/live-session/host";
import { createSandbox, type Isolation, type Sandbox } from "@fairlead/sandbox";
import { workspaceTools } from "@fairlead/sandbox/tools";
import type { Tool } from "@fairlead/tool-stream";
import { Closers } from "./closers.ts";
import { invalid } from "./errors.ts";
import type { Endpoint } from "./model/endpoint.ts";
import { describeModel } from "./model/resolve-model.ts";
import { openUpstream } from "./model/upstream.ts";
import { type HarnessSettings, labelOf, parseSettings, type SettingLabels, settingsSchema } from "./settings.ts";
import { openState, type State } from "./state.ts";

type Tools = readonly Tool<SessionToolContext>[];

export interface EquipContext {
  sandbox: Sandbox<string>;
  /** True if a session of this name has been opened before. */
  isResumed: boolean;
  /** Has something closed after the session and before the sandbox, or at once if the opening fails. */
  own<Resource extends AsyncDisposable>(this: void, resource: Resource): Resource;
  /** Sends a `warning` to `onEvent`. */
  warn(this: void, message: string): void;
  /** Adds a paragraph to the system prompt, such as the `instructions` of MCP servers. */
  instruct(this: void, text: string): void;
  signal: AbortSignal | undefined;
}

/** The settings, the parts that are not JSON, and any further option of `openSession`. */
export interface HarnessOptions<Output = unknown>
  extends Omit<HarnessSettings, "state">,
    Omit<SessionOptions<Output>, keyof HarnessSettings | "runner" | "upstream"> {
  /** A runner, or the command that starts one, such as `liveRunnerCommand()` gives. */
  runner: Runner | CommandRunnerOptions;
  /** One that is open already stays yours to close. Given with `store`, it says only what to keep from the sandbox. */
  state?: string | State;
  /** The key itself, in place of the environment's. */
  apiKey?: string;
  /** Gives the tools that depend on the sandbox, which come before `tools`. Default: the workspace tools. */
  equip?(this: void, context: EquipContext): Tools | Promise<Tools>;
  labels?: SettingLabels;
}

export interface Harness<Output = unknown> extends AsyncDisposable {
  readonly session: Session<Output>;
  readonly sandbox: Sandbox<string>;
  /** Closes the session, and then all that was opened for it. */
  close(): Promise<void>;
}

/** Opens the state, the model, a sandbox, its tools and a session over them. If a step fails, nothing stays open. */
export async function openHarness<Output = unknown>(options: HarnessOptions<Output>): Promise<Harness<Output>> {
  const { state: place, apiKey, equip = ({ sandbox }) => workspaceTools(sandbox), labels, signal } = options;
  signal?.throwIfAborted();
  const plain = { ...options, state: isOpen(place) ? undefined : place };
  const settings = parseSettings(settingsSchema, plain);
  if (settings.state !== undefined && options.store) throw invalid("Give either state or store");
  const runner = toRunner(options.runner, settings.isolation);
  const { endpoint, model } = await describeModel({ ...settings, apiKey, labels });

  await using closers = new Closers();
  const state = typeof place === "string" ? closers.own(await openState(place, { labels })) : place;
  refuseLeaks(options, endpoint, state);
  const store = options.store ?? state?.store;
  const isResumed = await exists(store, settings.name, signal);

  const { workspace, isolation, network, readable, writable, passEnv } = settings;
  const hidden = [...(state?.privatePaths ?? []), ...(settings.hidden ?? [])];
  const sandbox = closers.own(
    await createSandbox({ workspace, isolation, network, readable, writable, passEnv, hidden, signal }),
  );
  const warn = (message: string): void => notify(options.onEvent, { type: "warning", at: Date.now(), message });
  if (sandbox.warning) warn(sandbox.warning);
  if (settings.maxCost !== undefined && !model.price) {
    const rule = `${labelOf("maxCost", labels)} goes by the cost that replies report, and stops at one that has none`;
    warn(`"${model.id}" has no known price, so ${rule}; in that case give ${labelOf("price", labels)}`);
  }
  const system = [settings.system];
  const instruct = (text: string): void => void system.push(text);
  const own: EquipContext["own"] = (resource) => closers.own(resource);
  const equipment = await equip({ sandbox, isResumed, own, warn, instruct, signal });

  const session = closers.own(
    await openSession({
      ...sessionOptions(options),
      system: system.filter(Boolean).join("\n\n"),
      store,
      runner,
      model,
      upstream: await openUpstream(endpoint, { ...settings, apiKey, labels, appendsToRecord: isResumed }),
      tools: [...equipment, ...(options.tools ?? [])],
    }),
  );
  const close = closers.handOver();
  return { session, sandbox, close, [Symbol.asyncDispose]: close };
}

function isOpen(state: string | State | undefined): state is State {
  return typeof state === "object" && typeof state?.store?.openLog === "function";
}

function toRunner(runner: HarnessOptions["runner"], isolation: Isolation | undefined): Runner {
  if (typeof runner === "object" && runner !== null) {
    if ("start" in runner) return runner;
    if ("command" in runner) return commandRunner({ ...runner, isolation: isolation ?? runner.isolation });
  }
  throw invalid("runner must be a Runner, or a command such as liveRunnerCommand() of @fairlead/live-runner gives");
}

function refuseLeaks({ passEnv = [], labels }: HarnessOptions, endpoint: Endpoint, state: State | undefined): void {
  for (const name of passEnv) {
    const isKey = name === endpoint.keyVariable;
    if (!isKey && !state?.privateVariables.includes(name)) continue;
    const secret = isKey ? "the provider's key" : "the database's password";
    throw invalid(`${labelOf("passEnv", labels)} ${name} would give ${secret} to commands: leave it out`);
  }
}

/** It reads the journal's first event alone. */
async function exists(store: Store | undefined, name: string | undefined, signal?: AbortSignal): Promise<boolean> {
  if (!store || name === undefined) return false;
  try {
    for await (const _event of readSession(store, name, { signal })) return true;
  } catch (error) {
    if (!(error instanceof SessionError && error.code === "not_found")) throw error;
  }
  return false;
}

const SESSION_SETTINGS: readonly string[] = [
  "name",
  "system",
  "maxTurns",
  "maxToolCalls",
  "maxRunMs",
  "maxCost",
  "maxTotalTokens",
  "maxModelAttempts",
] satisfies (keyof HarnessSettings & keyof SessionOptions)[];

/** All but the harness's own options, so that the session also judges those that neither knows. */
function sessionOptions<Output>(options: HarnessOptions<Output>): Partial<SessionOptions<Output>> {
  const { apiKey: _apiKey, equip: _equip, labels: _labels, ...rest } = options;
  const isForSession = (key: string): boolean => SESSION_SETTINGS.includes(key) || !(key in settingsSchema.shape);
  return Object.fromEntries(Object.entries(rest).filter(([key]) => isForSession(key)));
}
