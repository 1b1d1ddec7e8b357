// A journalled command is worth nothing without the files that it made. So making a sandbox is a journalled call too, and
// an agent that is restored goes back into the same one. It is removed once the session has stored its run's result.
import { toJson } from "@fairlead/live-session/framework";
import type { AgentSetup } from "@fairlead/live-session/runner";
import {
  cloneManifest,
  type Manifest,
  SandboxAgent,
  type SandboxClient,
  type SandboxRunConfig,
  type SandboxSessionLike,
  type SandboxSessionState,
} from "@openai/agents/sandbox";
import { z } from "zod";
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

/** The journalled value of `create_sandbox`. */
const heldSchema = z.object({
  id: z.string(),
  backend: z.string(),
  state: z.record(z.string(), z.unknown()).optional(),
});
type Held = z.infer<typeof heldSchema>;

export class Sandboxes {
  readonly #setup: AgentSetup;
  /** For a sandbox that only an earlier runner has been in. */
  readonly #client: SandboxClient | undefined;
  /** The SDK's runs that have sandboxes, with the ids of those. Each has its closer once it has ended. */
  readonly #open = new Map<Inside, { ids: string[]; close?: () => Promise<void> }>();
  #closing: Promise<unknown> = Promise.resolve();

  constructor(setup: AgentSetup, client: SandboxClient | undefined) {
    this.#setup = setup;
    this.#client = client;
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
    const ids = this.#hold(inside, signal);

    let prepared: Prepared | undefined;
    const call = { name: "create_sandbox", id: `${owner}/${key}`, arguments: { agent: agent.name } };
    const { content, isError, value } = await this.#setup.runTool(
      { ...call, idempotent: true, holds: true, writes: [] },
      async ({ idempotencyKey: id }) => {
        prepared = await prepare();
        const made = inside.sessionsByAgentKey.get(key);
        const state = made && (await client.serializeSessionState?.(bare(made.state)));
        return {
          content: "The sandbox is ready",
          isError: false,
          value: toJson({ id, backend: client.backendId, state }),
        };
      },
    );
    if (isError) throw new Error(`The agent "${agent.name}" has no sandbox: ${content}`);
    const held = heldSchema.parse(value);
    ids.push(held.id);
    if (prepared) return prepared;

    const state = held.state && (await client.deserializeSessionState?.(held.state));
    if (!state) throw new Error(`The client of the agent "${agent.name}" cannot go back to its sandbox`);
    const whole = await furnished(state, inside.resolveConfiguredManifest(agent).manifest);
    inside.sandboxConfig = { ...config, sessionState: { ...whole, snapshotSpec: config.snapshot } };
    return prepare().finally(() => (inside.sandboxConfig = config));
  }

  /** The session's run is over, though a crash could still undo that. So only what the journal lacks can go. */
  end(): void {
    this.#closeRuns((ids) => ids.length === 0);
  }

  async release(values: readonly unknown[]): Promise<void> {
    const all = z.array(heldSchema).parse(values);
    const known = [...this.#open.values()].flatMap(({ ids }) => ids);
    this.#closeRuns((ids) => all.some(({ id }) => ids.includes(id)));
    const removed = Promise.all(all.flatMap((held) => (known.includes(held.id) ? [] : this.#remove(held))));
    await (this.#closing = Promise.allSettled([this.#closing, removed]));
    await removed;
  }

  /** The runner is leaving. A run that is under way keeps its files for the next, but no process. */
  async close(): Promise<void> {
    const sessions = [...this.#open.keys()].flatMap(({ sessionsByAgentKey }) => [...sessionsByAgentKey.values()]);
    await Promise.allSettled([this.#closing, ...sessions.map(async (session) => session.stop?.())]);
  }

  #closeRuns(isDue: (ids: string[]) => boolean): void {
    for (const [inside, { ids, close }] of [...this.#open].reverse()) {
      if (!isDue(ids)) continue;
      this.#open.delete(inside);
      // After a retry two runs have one sandbox, which the older one finds gone.
      this.#closing = this.#closing.then(close).catch(() => {});
    }
  }

  async #remove({ backend, state: saved }: Held): Promise<void> {
    const client = this.#client?.backendId === backend ? this.#client : undefined;
    const state = saved && (await client?.deserializeSessionState?.(saved));
    if (!client || !state)
      throw new Error(`To remove a sandbox, openAiAgent needs the option sandbox, with a "${backend}" client`);
    if (client.delete) return client.delete(state);
    const session = await client.resume?.(state);
    await (session?.delete ? session.delete() : session?.close?.());
  }

  /** Gives the list for the ids of its sandboxes. */
  #hold(inside: Inside, signal: AbortSignal): string[] {
    const run = this.#open.get(inside) ?? { ids: [] };
    if (this.#open.has(inside)) return run.ids;
    this.#open.set(inside, run);
    // The SDK lets an agent into one run at a time, but here each session has a sandbox of its own.
    inside.acquireAgent = () => {};
    const cleanup = inside.cleanup.bind(inside);
    inside.cleanup = async (state) => {
      if (!this.#open.has(inside)) return cleanup(state);
      run.close = () => cleanup(state);
      // They may call the model, as the memory's does, which works only within a run.
      if (!signal.aborted) await inside.runPreStopHooksBeforeRelease();
    };
    return run.ids;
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
