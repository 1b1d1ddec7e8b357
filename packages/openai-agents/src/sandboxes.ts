// A journalled command is worth nothing without the files that it made. So making a sandbox is a journalled call too, and
// an agent that is restored goes back into the same one. It is closed when the session's run ends, not the SDK's.
import { toJson } from "@fairlead/live-session/framework";
import type { AgentSetup } from "@fairlead/live-session/runner";
import {
  cloneManifest,
  type Manifest,
  SandboxAgent,
  type SandboxRunConfig,
  type SandboxSessionLike,
  type SandboxSessionState,
} from "@openai/agents/sandbox";
import { type AnyAgent, type Manager, type Prepared, requireMembers } from "./scope.ts";

/** What is used of a `Manager`, with its private members. */
interface Inside extends Pick<Manager, "cleanup"> {
  sandboxConfig: SandboxRunConfig | undefined;
  sessionsByAgentKey: Map<string, SandboxSessionLike>;
  agentKey(agent: AnyAgent): string;
  resolveConfiguredManifest(agent: AnyAgent): { manifest: Manifest };
  acquireAgent(): void;
  runPreStopHooksBeforeRelease(): Promise<void>;
}

export interface Opening {
  manager: Manager;
  agent: AnyAgent;
  /** Names the SDK's run within the session's, the same way after a restart. */
  owner: string;
  signal: AbortSignal;
  prepare(this: void): Promise<Prepared>;
}

export class Sandboxes {
  readonly #setup: AgentSetup;
  /** The SDK's runs that have a sandbox in this run of the session. Each has its closer once it has ended. */
  #open = new Map<Inside, (() => Promise<void>) | undefined>();
  #closing: Promise<unknown> = Promise.resolve();

  constructor(setup: AgentSetup) {
    this.#setup = setup;
  }

  /** Prepares a turn, in the agent's sandbox if it has one. A sandbox that the user made stays the user's affair. */
  async prepare({ manager, agent, owner, signal, prepare }: Opening): Promise<Prepared> {
    if (!(agent instanceof SandboxAgent)) return prepare();
    requireMembers(
      manager,
      "sandboxConfig",
      "sessionsByAgentKey",
      "agentKey",
      "resolveConfiguredManifest",
      "runPreStopHooksBeforeRelease",
    );
    const inside = manager as unknown as Inside;
    const [config, key] = [inside.sandboxConfig, inside.agentKey(agent)];
    if (!config) throw new Error(`The SandboxAgent "${agent.name}" needs the option sandbox, as in the SDK's run`);
    const { client } = config;
    if (!client || config.session || inside.sessionsByAgentKey.has(key)) return prepare();
    this.#hold(inside, signal);

    let prepared: Prepared | undefined;
    const call = { name: "create_sandbox", id: `${owner}/${key}`, arguments: { agent: agent.name } };
    const { content, isError, value } = await this.#setup.runTool(
      { ...call, idempotent: true, writes: [] },
      async () => {
        prepared = await prepare();
        const made = inside.sessionsByAgentKey.get(key);
        const saved = made && (await client.serializeSessionState?.(bare(made.state)));
        return { content: "The sandbox is ready", isError: false, value: toJson(saved) };
      },
    );
    if (isError) throw new Error(`The agent "${agent.name}" has no sandbox: ${content}`);
    if (prepared) return prepared;

    const state = value ? await client.deserializeSessionState?.(value as Record<string, unknown>) : undefined;
    if (!state) throw new Error(`The client of the agent "${agent.name}" cannot go back to its sandbox`);
    const whole = await furnished(state, inside.resolveConfiguredManifest(agent).manifest);
    inside.sandboxConfig = { ...config, sessionState: { ...whole, snapshotSpec: config.snapshot } };
    return prepare().finally(() => (inside.sandboxConfig = config));
  }

  /** The session's run is over. */
  end(): void {
    const closers = [...this.#open.values()].reverse();
    this.#open.clear();
    // After a retry two runs have one sandbox, which the older one finds gone.
    for (const close of closers) this.#closing = this.#closing.then(close).catch(() => {});
  }

  /** The runner is leaving. A run that is under way keeps its files for the next, but no process. */
  async close(): Promise<void> {
    const sessions = [...this.#open.keys()].flatMap(({ sessionsByAgentKey }) => [...sessionsByAgentKey.values()]);
    await Promise.allSettled([this.#closing, ...sessions.map(async (session) => session.stop?.())]);
  }

  #hold(inside: Inside, signal: AbortSignal): void {
    if (this.#open.has(inside)) return;
    this.#open.set(inside, undefined);
    // The SDK lets an agent into one run at a time, but here each session has a sandbox of its own.
    inside.acquireAgent = () => {};
    const cleanup = inside.cleanup.bind(inside);
    inside.cleanup = async (state) => {
      if (!this.#open.has(inside)) return cleanup(state);
      this.#open.set(inside, () => cleanup(state));
      // They may call the model, as the memory's does, which works only within a run.
      if (!signal.aborted) await inside.runPreStopHooksBeforeRelease();
    };
  }
}

/**
 * What the journal gets. The manifest's files and variables may be secret or large, and the agent has them anyway. With a
 * snapshot, the client would take back all that was done since.
 */
function bare(state: SandboxSessionState): SandboxSessionState {
  const added = Object.entries(state.environment ?? {}).filter(([name]) => !(name in state.manifest.environment));
  const manifest = Object.assign(cloneManifest(state.manifest), { entries: {}, environment: {} });
  return { ...state, manifest, environment: Object.fromEntries(added), snapshot: null, snapshotSpec: { type: "noop" } };
}

/** Puts back what `bare` left out, with what the SDK itself never stores: all that is `ephemeral`. */
async function furnished(state: SandboxSessionState, given: Manifest): Promise<SandboxSessionState> {
  Object.assign(state.manifest, { entries: given.entries, environment: given.environment });
  return { ...state, environment: { ...state.environment, ...(await given.resolveEnvironment()) } };
}
