import { notify } from "@fairlead/internals";
import {
  commandRunner,
  type CommandRunnerOptions,
  openSession,
  type Runner,
  type Session,
  type SessionOptions,
  type SessionToolContext,
} from "@fairlead/live-session/host";
import type { Isolation, Sandbox } from "@fairlead/sandbox";
import { type WorkspaceToolOptions, workspaceTools } from "@fairlead/sandbox/tools";
import type { Tool } from "@fairlead/tool-stream";
import { Closers } from "./closers.ts";
import { invalid } from "./errors.ts";
import type { Endpoint } from "./model/endpoint.ts";
import { describeModel } from "./model/resolve-model.ts";
import { openUpstream } from "./model/upstream.ts";
import { describeLostJobs, readPast } from "./past.ts";
import { openSandbox, reportGitChanges } from "./sandbox.ts";
import { type HarnessSettings, labelOf, parseSettings, type SettingLabels, settingsSchema } from "./settings.ts";
import { openState, type State } from "./state.ts";
import { orient } from "./surroundings.ts";

type Tools = readonly Tool<SessionToolContext>[];

export interface EquipContext {
  sandbox: Sandbox<string>;
  /** True if a session of this name has been opened before. */
  isResumed: boolean;
  /** Hand it to `workspaceTools`, so that job ids go on from those of earlier hosts. */
  toolOptions?: WorkspaceToolOptions;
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
  const { state: place, apiKey, equip = standardTools, labels, signal } = options;
  signal?.throwIfAborted();
  const plain = { ...options, state: isOpen(place) ? undefined : place };
  const settings = parseSettings(settingsSchema, plain);
  if (settings.state !== undefined && options.store) throw invalid("Give either state or store");
  const runner = toRunner(options.runner, settings.isolation);
  const { endpoint, model } = await describeModel({ ...settings, apiKey, labels });
  if (settings.maxCost !== undefined && !model.price && !model.reportsCost) {
    const problem = `needs the price of "${model.id}", which the catalogue lacks`;
    throw invalid(`${labelOf("maxCost", labels)} ${problem}: give ${labelOf("price", labels)}`);
  }

  await using closers = new Closers();
  const state = typeof place === "string" ? closers.own(await openState(place, { labels })) : place;
  refuseLeaks(options, endpoint, state);
  const store = options.store ?? state?.store;
  const { isResumed, startedAt, lostJobs, nextJobId } = await readPast(store, settings.name, signal);

  const warn = (message: string): void => notify(options.onEvent, { type: "warning", at: Date.now(), message });
  const hidden = [...(state?.privatePaths ?? []), ...(settings.hidden ?? [])];
  const sandbox = closers.own(await openSandbox({ ...settings, hidden, labels, signal }, warn));
  const { contextWindow } = model;
  const { text, ignoreText, relocate } = await orient(settings, { sandbox, startedAt, contextWindow, warn });
  const system = [settings.system, text];
  const equipment = await equip({
    sandbox,
    isResumed,
    toolOptions: { firstJobId: nextJobId },
    own: (resource) => closers.own(resource),
    warn,
    instruct: (text) => void system.push(text),
    signal,
  });
  const facts = [...(sandbox.briefing ?? []), ...describeLostJobs(lostJobs)];

  const session = closers.own(
    await openSession({
      ...sessionOptions(options),
      system: [...system, facts.join("\n")].filter(Boolean).join("\n\n"),
      onEvent(event) {
        if (event.type === "result") reportGitChanges(sandbox, warn);
        return options.onEvent?.(event);
      },
      store,
      runner,
      model,
      upstream: await openUpstream(endpoint, { ...settings, apiKey, labels, ignoreText, appendsToRecord: isResumed }),
      tools: [...equipment, ...(options.tools ?? [])].map(relocate),
    }),
  );
  const close = closers.handOver();
  return { session, sandbox, close, [Symbol.asyncDispose]: close };
}

function standardTools({ sandbox, toolOptions }: EquipContext): Tools {
  return workspaceTools(sandbox, toolOptions);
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
