import { randomBytes } from "node:crypto";
import type { AgentCli } from "@fairlead/agent-cli";
import { dirname, resolve } from "node:path";
import { notify } from "@fairlead/internals";
import { isChangeable } from "@fairlead/internals/host-files";
import { realPath } from "@fairlead/internals/project";
import {
  commandRunner,
  type CommandRunnerOptions,
  openSession,
  readOpening,
  type Runner,
  type Session,
  type SessionOptions,
} from "@fairlead/live-session/host";
import type { Upstream } from "@fairlead/llm-sse-bridge";
import { type Isolation, probeTracing, type Sandbox, type StandIn } from "@fairlead/sandbox";
import type { Snapshots } from "@fairlead/snapshots";
import type { ZodType } from "zod";
import { checkAgent, openAgent, refuseOtherAgent } from "./agent.ts";
import { type AskUser, chooseApprove } from "./approvals.ts";
import { Closers } from "./closers.ts";
import { invalid } from "./errors.ts";
import { removeUnusedCopies } from "./files/child-files.ts";
import { outputFromJsonSchema } from "./json-output.ts";
import { type Endpoint, refuseGateway } from "./model/endpoint.ts";
import { describeModel, describeUnknown } from "./model/resolve-model.ts";
import { openUpstream } from "./model/upstream.ts";
import { type ProjectRules, projectRules } from "./project-rules.ts";
import { reportGitChanges } from "./sandbox.ts";
import { labelOf, parseSettings, type SettingLabels, settingsSchema } from "./settings/schemas.ts";
import { toStored } from "./settings/stored.ts";
import { type HarnessSettings, SETTINGS } from "./settings/table.ts";
import { openState, type State } from "./state.ts";
import { type EquipContext, openWorkplace, type Tools, WORKPLACES } from "./workplace.ts";

/** The settings, the parts that are not JSON, and any further option of `openSession`. */
export interface HarnessOptions<Output = unknown>
  extends Omit<HarnessSettings, "state" | "snapshots" | "model">,
    Omit<SessionOptions<Output>, keyof HarnessSettings | "runner" | "upstream" | "approve" | "storedSettings"> {
  /** `API/ID`. Needed unless `agent` has a default model of its own. */
  model?: string | undefined;
  /** A runner, or the command that starts one, such as `liveRunnerCommand()` gives. Needed unless there is an `agent`. */
  runner?: Runner | CommandRunnerOptions | undefined;
  /** Set it if a message follows at once. The runner then starts while the sandbox opens, and not at that message. */
  preparesRunner?: boolean | undefined;
  /** With `agent`: it runs its own terminal UI, once you call `agent.showTerminal`. */
  isTerminal?: boolean | undefined;
  /**
   * If you pass an open `State`, you close it. Beside `store`, it only says which paths to hide from the sandbox. If
   * you give a `store` of your own, put its files in `hidden`.
   */
  state?: string | State;
  /**
   * `true` keeps snapshots in the state's folder. If you pass open `Snapshots`, you close them and hide their folder.
   * Children then cannot have their own files.
   */
  snapshots?: boolean | Snapshots;
  /** For a workspace that is a copy: commands see it at its original's path. See `createSandbox`. */
  standIn?: StandIn;
  /**
   * An open harness of the same session, whose `session` you have closed. This one goes on with its sandbox, tools and
   * system prompt, and so with its background jobs and Python shell. Close this one first.
   */
  within?: Harness<unknown> | undefined;
  /** The key itself, in place of the environment's. */
  apiKey?: string;
  /** Answers the model calls, in place of the provider. It holds its own key, and must speak the API of `model`. */
  upstream?: Upstream;
  approve?: AskUser | undefined;
  /** Asked when a command wants a host that has no grant. With `{ wait: true }`, the question becomes a wait of the session. */
  approveHost?: AskUser | undefined;
  /** A text file of what the user has allowed for this project, to which each `offer` adds. Give it a folder of its own. */
  rulesFile?: string | undefined;
  /**
   * Gives the tools that depend on the sandbox, which come before `tools`. Default: the workspace tools. A child
   * session with its own files gets a new call, with its own sandbox.
   */
  equip?(this: void, context: EquipContext): Tools | Promise<Tools>;
  /** Stored with these settings, and in place of those of the same name: for a program that has more. */
  storedSettings?: Record<string, unknown> | undefined;
  labels?: SettingLabels;
}

export interface Harness<Output = unknown> extends AsyncDisposable {
  readonly session: Session<Output>;
  readonly sandbox: Sandbox<string>;
  /** Present with the setting `agent`. */
  readonly agent?: AgentCli | undefined;
  /** Closes the session, whose running tool calls get `graceMs` to finish, and then all that was opened for it. */
  close(options?: { graceMs?: number }): Promise<void>;
}

/** Opens the state, the model, a sandbox, its tools and a session over them. If a step fails, nothing stays open. */
export async function openHarness<Output = unknown>(options: HarnessOptions<Output>): Promise<Harness<Output>> {
  const { state: place, apiKey, upstream, equip, labels, signal } = options;
  signal?.throwIfAborted();
  const ownSnapshots = typeof options.snapshots === "object" && options.snapshots ? options.snapshots : undefined;
  const plain = { ...options, state: isOpen(place) ? undefined : place, ...(ownSnapshots && { snapshots: true }) };
  const settings = parseSettings(settingsSchema, plain);
  if (settings.state !== undefined && options.store) throw invalid("Give either state or store");
  // Its thread starts while this one opens the rest.
  if (settings.snapshots && !ownSnapshots?.isPrivate) void probeTracing();
  const hasAgent = settings.agent !== undefined;
  if (!hasAgent && (settings.agentLogin || settings.agentArgs?.length))
    throw invalid(
      `${labelOf(settings.agentLogin ? "agentLogin" : "agentArgs", labels)} needs ${labelOf("agent", labels)}`,
    );
  const runner = hasAgent ? undefined : toRunner(options.runner, settings.isolation);
  const described = await describeModel({
    ...settings,
    ...(hasAgent && { model: await checkAgent({ ...settings, labels }) }),
    apiKey,
    labels,
    ...((upstream || settings.agentLogin) && { needsKey: false }),
  });
  await using closers = new Closers();
  const warn = (message: string): void => notify(options.onEvent, { type: "warning", at: Date.now(), message });
  const { rulesFile, approveHost } = options;
  const rules = rulesFile === undefined ? undefined : projectRules(resolve(rulesFile), warn);
  const granted = withRules(settings, rules, rulesFile);
  const agent = hasAgent
    ? await openAgent({ ...granted, labels, standIn: options.standIn, isTerminal: options.isTerminal, warn }, described)
    : undefined;
  if (agent) closers.own(agent.cli);
  if (agent && !(upstream ?? agent.upstream))
    refuseGateway(described.endpoint, { ...settings, labels }, await agent.cli.findGateway());
  const { endpoint, model } = { ...described, ...(agent && { model: agent.model }) };
  if (settings.maxCost !== undefined && !model.price && !model.reportsCost) {
    const problem = `needs the price of "${model.id}", which the catalogue lacks`;
    throw invalid(`${labelOf("maxCost", labels)} ${problem}: give ${labelOf("price", labels)}`);
  }

  const state = typeof place === "string" ? closers.own(await openState(place, { labels })) : place;
  refuseLeaks(options, endpoint, state);
  const store = options.store ?? state?.store;
  const name = settings.name ?? randomBytes(6).toString("hex");
  const earlier = store && (await readOpening(store, name, { signal }));
  if (earlier) refuseOtherAgent(name, earlier.storedSettings?.agent, settings.agent);
  if (state && store) closers.defer(() => removeUnusedCopies(state, store, name));
  const unknown = earlier || agent ? undefined : describeUnknown(described, labels);
  if (unknown) warn(unknown);
  const approve = await chooseApprove(settings, { approve: options.approve, rules, labels });
  const kept = options.within && WORKPLACES.get(options.within);
  if (options.within && (!kept || hasAgent || options.within.session.name !== name))
    throw invalid("within must be a harness of the same session, with no agent");
  if (kept) kept.memory.forgottenAt = Date.now();
  const workplace =
    kept ??
    closers.own(
      await openWorkplace({
        settings: { ...granted, ...agent?.sandbox, name },
        rootName: name,
        state,
        store,
        snapshots: ownSnapshots,
        standIn: options.standIn,
        contextWindow: model.contextWindow,
        memory: { forgottenAt: 0 },
        askHost: approveHost,
        agentCalls: agent?.cli.callsAtWork,
        rules,
        tools: options.tools ?? [],
        labels,
        equip,
        onOpeningSandbox() {
          const prepared = options.preparesRunner && runner?.prepare?.();
          if (prepared) closers.own(prepared);
        },
        warn,
        signal,
      }),
    );
  const { sandbox, ignoreText } = workplace;
  // Again, since it must close before the sandbox does.
  if (agent) closers.own(agent.cli);

  const session = closers.own(
    await openSession({
      ...sessionOptions(options),
      ...workplace.options,
      approve,
      output:
        options.output ??
        (settings.outputSchema ? (outputFromJsonSchema(settings.outputSchema) as ZodType<Output>) : undefined),
      storedSettings: toStored({ ...settings, needs: codeIn(options), ...options.storedSettings }),
      ...(options.readRevision && { readRevision: options.readRevision }),
      name,
      onEvent(event) {
        if (event.type === "model_reply" && event.isCompaction) workplace.memory.forgottenAt = Date.now();
        if (event.type === "result") reportGitChanges(sandbox, warn);
        return options.onEvent?.(event);
      },
      store,
      runner: runner ?? ((await agent?.cli.runnerIn(sandbox)) as Runner),
      model,
      ...(agent && { models: agent.models, tools: [], submit: false }),
      ...(agent && options.isTerminal && { idleRunnerMs: Number.POSITIVE_INFINITY }),
      upstream: await openUpstream(endpoint, {
        ...settings,
        apiKey,
        upstream: agent?.upstream ?? upstream,
        labels,
        ignoreText,
        appendsToRecord: workplace.isResumed || kept !== undefined,
      }),
    }),
  );
  const closeAll = closers.handOver();
  const close: Harness["close"] = (closing) => session.close(closing).finally(closeAll);
  const harness = { session, sandbox, agent: agent?.cli, close, [Symbol.asyncDispose]: closeAll };
  WORKPLACES.set(harness, workplace);
  return harness;
}

/** Grants the hosts that the project's rules name, and keeps commands from adding rules of their own. */
function withRules(settings: HarnessSettings, rules: ProjectRules | undefined, file = ""): HarnessSettings {
  if (!rules) return settings;
  const { workspace, writable = [], hidden = [], allowHosts = [], network, isolation } = settings;
  const isExposed = isChangeable(
    resolve(file),
    [workspace, ...writable].map((path) => realPath(resolve(path))),
  );
  return {
    ...settings,
    hidden: isExposed ? [...hidden, dirname(resolve(file))] : hidden,
    allowHosts: network !== undefined || isolation === "off" ? allowHosts : [...allowHosts, ...rules.all("host")],
  };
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

/** The options that no command could give again. */
function codeIn(options: HarnessOptions): string[] {
  const names = ["tools", "equip", "approve", "upstream", "output", "standIn", "snapshots"] as const;
  return names.filter((name) => {
    const value = options[name];
    return Array.isArray(value) ? value.length > 0 : value !== undefined && typeof value !== "boolean";
  });
}

/** All but the harness's own options, so that `openSession` warns of any that neither knows. */
function sessionOptions<Output>(options: HarnessOptions<Output>): Partial<SessionOptions<Output>> {
  const {
    apiKey: _apiKey,
    approveHost: _approveHost,
    rulesFile: _rulesFile,
    equip: _equip,
    labels: _labels,
    standIn: _standIn,
    isTerminal: _isTerminal,
    preparesRunner: _preparesRunner,
    within: _within,
    ...rest
  } = options;
  const isForSession = (key: string): boolean =>
    (SETTINGS[key as keyof HarnessSettings]?.group ?? "Limits") === "Limits";
  return Object.fromEntries(Object.entries(rest).filter(([key]) => isForSession(key)));
}
