import { existsSync } from "node:fs";
import { liveRunnerCommand } from "@fairlead/live-runner";
import {
  type Approve,
  commandRunner,
  inspectSession,
  openSession,
  type Runner,
  type Session,
  type SessionEvent,
  type SessionModel,
  type SessionOptions,
} from "@fairlead/live-session/host";
import { lookUpModel } from "@fairlead/live-session/pi-models";
import { createSandbox, type Sandbox } from "@fairlead/sandbox";
import type { Tool } from "@fairlead/tool-stream";
import { type McpChoices, openMcpTools } from "../mcp.ts";
import { type Endpoint, resolveEndpoint } from "../model/endpoint.ts";
import { openUpstream } from "../model/upstream.ts";
import { UsageError } from "../program.ts";
import { Closers } from "./closers.ts";
import type { LastingFlags, SessionFlags } from "./flags.ts";
import { mergeFlags, type SavedSession, savedSession, toSaved } from "./saved.ts";
import { openState, type State } from "./state.ts";

/** What makes one app's sessions differ from another's. */
export interface SessionRecipe {
  app: string;
  /** Stored with the session, over what it had, and given back to `equip`. */
  settings?: SavedSession["settings"];
  equip(context: {
    sandbox: Sandbox<string>;
    settings: SavedSession["settings"];
    isResumed: boolean;
    /** Registers something to close after the session and before the sandbox. */
    own(resource: AsyncDisposable): void;
    /** Starts the servers of `--mcp-config`, which then close with the session. */
    mcpTools(choices?: McpChoices): Promise<Tool[]>;
  }): Equipment | Promise<Equipment>;
}

interface Equipment {
  tools: SessionOptions["tools"];
  /** Unless the user gave one. */
  system: string;
}

export interface CliSession extends AsyncDisposable {
  session: Session;
}

/** Wires the flags into a journalled session with a sandboxed workspace. A session that exists goes on. */
export async function startSession(
  given: SessionFlags,
  recipe: SessionRecipe,
  hooks: { onEvent(event: SessionEvent): void; approve: Approve; signal?: AbortSignal },
  /** Instead of `--state`, for a process with many sessions. It stays open. */
  sharedState?: State,
): Promise<CliSession> {
  const { onEvent, signal } = hooks;
  await using closers = new Closers();
  const { store, privatePaths, privateVariables } = sharedState ?? closers.own(await openState(given.state));
  const earlier = given.session === undefined ? undefined : await inspectSession(store, given.session, { signal });
  const saved = earlier && savedSession(earlier.name, earlier.metadata);
  if (saved && saved.app !== recipe.app) {
    throw new UsageError(
      `Session "${given.session}" belongs to "fairlead ${saved.app}": use "fairlead resume", or another name`,
    );
  }
  const flags = mergeFlags(given, saved);
  const endpoint = resolveEndpoint(flags, { needsKey: given.replay === undefined });
  const model = await chooseModel(endpoint, flags);
  const upstream = await openUpstream(endpoint, { ...given, isResumed: saved !== undefined });
  if (flags.passEnv?.includes(endpoint.keyVariable)) {
    throw new UsageError(`--pass-env ${endpoint.keyVariable} would give the provider's key to commands: leave it out`);
  }
  const leak = flags.passEnv?.find((name) => privateVariables.includes(name));
  if (leak) throw new UsageError(`--pass-env ${leak} would give the database's password to commands: leave it out`);

  const { cwd: workspace, isolation, network, allowRead: readable, allowWrite: writable, passEnv } = flags;
  // The configuration may hold secrets, and names programs that run outside the sandbox.
  const hidden = flags.mcpConfig && existsSync(flags.mcpConfig) ? [...privatePaths, flags.mcpConfig] : privatePaths;
  const sandbox = closers.own(
    await createSandbox({ workspace, isolation, network, readable, writable, passEnv, hidden, signal }),
  );
  const warn = (message: string): void => onEvent({ type: "warning", at: Date.now(), message });
  if (sandbox.warning) warn(sandbox.warning);
  const settings = { ...saved?.settings, ...recipe.settings };
  const { tools, system } = await recipe.equip({
    sandbox,
    settings,
    isResumed: saved !== undefined,
    own: (resource) => closers.own(resource),
    mcpTools: async (choices) => closers.own(await openMcpTools(flags.mcpConfig, { ...choices, warn, signal })).tools,
  });

  const session = await openSession({
    name: given.session,
    store,
    runner: chooseRunner(flags),
    upstream,
    model,
    system: flags.system ?? system,
    tools,
    approve: flags.ask ? hooks.approve : undefined,
    maxTurns: flags.maxTurns,
    maxToolCalls: flags.maxToolCalls,
    maxRunMs: flags.maxTime && flags.maxTime * 1000,
    maxCost: flags.maxCost,
    maxTotalTokens: flags.maxTotalTokens,
    maxModelAttempts: flags.maxAttempts,
    metadata: toSaved(recipe.app, settings, flags),
    onEvent,
    signal,
  });
  closers.own(session);
  return { session, [Symbol.asyncDispose]: closers.handOver() };
}

async function chooseModel(endpoint: Endpoint, flags: LastingFlags): Promise<SessionModel> {
  const known = await lookUpModel(endpoint);
  const {
    contextWindow = known.contextWindow,
    maxOutputTokens = known.maxOutputTokens,
    images = known.images,
    price = known.price,
  } = flags;
  if (flags.maxCost !== undefined && !price) {
    throw new UsageError(
      `--max-cost needs the price of "${endpoint.id}", which the catalogue lacks: give --price IN,OUT`,
    );
  }
  if (contextWindow !== undefined && contextWindow < 1024)
    throw new UsageError("--context-window must be 1024 or more");
  const reasoning = flags.thinking !== undefined && flags.thinking !== "off" ? true : known.reasoning;
  return {
    ...known,
    contextWindow,
    maxOutputTokens,
    images,
    price,
    reasoning,
    thinking: flags.thinking,
  };
}

function chooseRunner({ runner, isolation = "auto", transport }: LastingFlags): Runner {
  if (runner === undefined) return commandRunner({ ...liveRunnerCommand(), isolation, transport });
  return commandRunner({
    command: "/bin/sh",
    args: ["-c", runner],
    passEnv: ["SSH_AUTH_SOCK", "DOCKER_HOST", "DOCKER_CONTEXT", "KUBECONFIG"],
  });
}
