import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { abortable, userStateFolder } from "@fairlead/internals";
import { isWithinAny, programsNamed } from "@fairlead/internals/host-files";
import { inProcessRunner, type Runner, type RunnerContext, type Session } from "@fairlead/live-session/host";
import { type Api, BridgeError, startBridge, type Upstream } from "@fairlead/llm-sse-bridge";
import type { Sandbox } from "@fairlead/sandbox";
import { type AgentHost, CliAgent } from "./agent.ts";
import { applyDenials } from "./denied-files.ts";
import { AgentCliError } from "./errors.ts";
import { findGateway, findModelVariables } from "./gateway.ts";
import { serveHooks } from "./hook-server.ts";
import { answerHook } from "./hooks.ts";
import type { AgentProfile } from "./profile.ts";
import { resolveProfile } from "./profiles.ts";
import { checkVersion, type Plan, stateOf } from "./program.ts";
import { type Access, originalOf, projectOf, Servers } from "./servers.ts";
import { TerminalAgent } from "./terminal-agent.ts";
import { type GuardedTerminal, guardTerminal } from "./terminal.ts";
import { UserCommands } from "./user-commands.ts";
import { findUserFiles } from "./user-files.ts";
import { UserFolder } from "./user-folder.ts";

export type CallAtWork = NonNullable<ReturnType<NonNullable<RunnerContext["contextOf"]>>>;

export interface AgentCliOptions {
  /** `claude`, `codex`, `opencode`, or a profile of your own. */
  profile: string | AgentProfile;
  /** That of the session's upstream. Default: the profile's first. */
  api?: Api | undefined;
  /** The model's id. Default: the program chooses, and the session's `models` must allow its choice. */
  model?: string | undefined;
  /** Further arguments for the program. */
  args?: readonly string[] | undefined;
  /** It signs in and reaches its maker by itself. The session then sees no model call, and commands can read the login. */
  signsIn?: boolean | undefined;
  /** It runs its own terminal UI, on this process's terminal. Open the session with `idleRunnerMs: Infinity`, and call `showTerminal`. */
  isTerminal?: boolean | undefined;
  /**
   * What you will give `createSandbox`. With this, the user's own MCP servers for the program apply, as far as it grants
   * their hosts. A project's servers get no grant and no variable but those given here.
   *
   * Each value of a server's counts as a credential, except a number of up to five digits, a boolean, and the value of a
   * variable in `passEnv`. A command may also have flags, paths that exist, subcommands such as `run`, and the package
   * that a launcher such as `npx` runs. A URL may have short words in its path, and headers such as `Accept`. A hidden
   * value is masked in replies too, so let an ordinary word in with `passEnv`. Without isolation, nothing is hidden.
   */
  sandbox?: Access | undefined;
  /** Gets a warning about an untested version, or a hook or MCP server that cannot work. */
  warn?(this: void, message: string): void;
}

export interface AgentCli extends AsyncDisposable {
  readonly profile: AgentProfile;
  /** Give these to `createSandbox`, unless it has the whole network. */
  readonly allowHosts: readonly string[];
  /** Give these two as well. They keep the credentials of MCP servers out of the sandbox. */
  readonly secrets: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** The program's tool calls that are running, oldest first. Through one, a question can become a wait of the session. */
  readonly callsAtWork: ReadonlySet<CallAtWork>;
  /** Names a setting of the user's or the project's that sends the program's requests to a gateway, if there is one. Your upstream takes its place. */
  findGateway(): Promise<string | undefined>;
  /**
   * For one session, which needs no tools and `submit: false`. Before each call, the sandbox is told to hide the files that
   * the program's own sandbox would keep from its commands. It also protects those that they could not change.
   */
  runnerIn(sandbox: Sandbox<string>): Promise<Runner>;
  /**
   * Resolves once the UI has gone and the terminal is restored: with the program's exit status if its user left it, and
   * with undefined if it was killed or the session stopped it.
   */
  showTerminal(session: Session): Promise<number | undefined>;
  /** Freezes the UI while `work` uses the terminal, for example to ask for an approval. */
  withTerminal<Result>(work: () => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

/**
 * Finds the program, and opens the loopback ports by which it will reach the session. A request's history is never edited.
 *
 * Without hooks, or until one has fired for a call, all of a reply's calls are approved before any is let through. If one
 * is refused, the program is started again and told why. A call that was approved while no process ran is given to the
 * program as its next reply, without the model's thinking.
 */
export async function openAgentCli(options: AgentCliOptions): Promise<AgentCli> {
  const profile = resolveProfile(options.profile);
  const { api = Object.keys(profile.apis)[0] as Api, model, signsIn, isTerminal = false } = options;
  const way = signsIn ? profile.login : profile.apis[api];
  const refuse = (problem: string): never => {
    throw new AgentCliError("invalid_option", `${profile.name} ${problem}`);
  };
  if (!way)
    return refuse(
      signsIn ? "cannot sign in by itself here" : `speaks ${Object.keys(profile.apis).join(" or ")}, not ${api}`,
    );
  const unhooking = options.args?.find((arg) => new RegExp(profile.hooks?.lostWith ?? "(?!)").test(arg));
  if (signsIn && unhooking !== undefined)
    refuse(
      `would lose its hooks with ${unhooking.split("=")[0]}, and when it signs in by itself they are all that shows its calls`,
    );
  const lines = (options.args ?? []).map((arg) => arg.replace(/\s/g, " ")).join("\n");
  for (const [pattern, why] of Object.entries({ ...profile.always?.refuses, ...way.refuses })) {
    const [found] = new RegExp(pattern, "m").exec(lines) ?? [];
    if (found !== undefined) refuse(`cannot be given ${found}: ${why}`);
  }
  if (model === undefined && !profile.choosesModel) refuse("needs to be given a model");
  if (isTerminal && !profile.terminal) refuse("has no terminal UI in its profile");
  if (isTerminal && !(process.stdin.isTTY && process.stdout.isTTY)) refuse("needs a terminal for its UI");

  const path = findProgram(profile);
  if (profile.hooks ?? isTerminal) findProgram({ name: profile.name, command: "bash" });
  const folder = profile.user && new UserFolder(profile.user, options.args, options.sandbox?.workspace);
  const servers = options.sandbox && (await new Servers(options.sandbox, (text) => options.warn?.(text)).read(folder));
  const access = options.sandbox ?? { workspace: "." };
  const original = originalOf(access);

  let agent: CliAgent | undefined;
  /** At the program's first request or its end. Any earlier, a look at its version would slow its start down. */
  let onStarted = (_userAgent?: string): void => {};
  const present = (): CliAgent => {
    if (agent) return agent;
    throw new BridgeError("provider_error", "No run is under way", { status: 400 });
  };
  const upstream: Upstream = {
    api,
    async call(request, callOptions) {
      onStarted(request.headers?.["user-agent"]);
      return present().upstream.call(request, callOptions);
    },
    async countTokens(request, callOptions) {
      const { countTokens } = present().upstream;
      return countTokens
        ? countTokens(request, callOptions)
        : Promise.reject(new BridgeError("unknown_route", "No count"));
    },
  };
  const readsHeaders = [
    "user-agent",
    profile.idHeader ?? [],
    profile.threadHeader ?? [],
    (profile.requests ?? []).map(({ header }) => header),
  ].flat();
  const bridge = signsIn ? undefined : await startBridge({ upstream, readsHeaders });
  const hooks =
    (profile.hooks ?? profile.user?.settings) &&
    (await serveHooks({
      hook: async (json) => answerHook(present(), json),
      command: async (request, gone) => present().runCommand(request, gone),
    }));
  const callsAtWork = new Set<CallAtWork>();
  let versionChecked: Promise<void> | undefined;
  let terminal: GuardedTerminal | undefined;

  async function runnerIn(sandbox: Sandbox<string>): Promise<Runner> {
    const writable = sandbox.binds.filter((bind) => bind.writable && !bind.scratch).map(({ source }) => source);
    const login = signsIn ? loginFolder(profile, writable) : undefined;
    const { settings, programs = [] } = servers?.placeIn(sandbox) ?? {};
    const lacking = Object.entries(profile.user?.unless ?? {}).flatMap(([name, part]) =>
      folder && existsSync(join(folder.path, name)) ? [] : part,
    );
    const userCommands = new UserCommands(stateOf(sandbox).inside);
    // Without isolation there is nothing to keep a command line from.
    const standIn = sandbox.isolated ? userCommands.standIn.bind(userCommands) : undefined;
    const direct = (sandbox.variables.no_proxy ?? sandbox.variables.NO_PROXY)?.split(",") ?? [];
    const models = folder && { env: await findModelVariables(folder, api, access.workspace) };
    const isUsersTurn = (): boolean => isTerminal && !agent?.calls.open().length;
    const hide = await applyDenials(sandbox, folder, options.sandbox?.readable, isUsersTurn);
    const plan: Plan = {
      profile,
      path,
      sandbox,
      parts: [
        models,
        profile.always,
        way,
        model === undefined ? undefined : profile.model,
        profile.hooks,
        ...lacking,
      ].flatMap((part) => part ?? []),
      values: {
        url: bridge?.url ?? "",
        token: bridge?.token ?? "",
        model: model ?? "",
        login: login ?? "",
        hook_url: `http://127.0.0.1:${hooks?.port}/hook`,
        hook_token: hooks?.token ?? "",
        no_proxy: [...new Set([...direct, "127.0.0.1"])].join(),
      },
      args: options.args ?? [],
      hookServer: hooks,
      login,
      userFiles: await findUserFiles(folder, { writable, sandbox, added: settings, standIn, warn: options.warn }),
      userCommands,
      programs,
      isTerminal,
      onSuspended: () => terminal?.suspend(),
    };
    onStarted = (userAgent) => {
      versionChecked ??= checkVersion(plan, userAgent).then(
        (warning) => (warning ? options.warn?.(warning) : undefined),
        () => {},
      );
    };
    if (isTerminal) terminal ??= guardTerminal(writable);
    return {
      keepsHistory: true,
      async start(context) {
        const onWrite = (await sandbox.tracesWrites()) ? context.willWrite : undefined;
        const onKilled = (): void =>
          agent instanceof TerminalAgent ? agent.left.resolve(undefined) : instance.transport.destroy();
        const onCall: AgentHost["onCall"] = (callId, ended) => {
          const call = context.contextOf?.(callId);
          sandbox.commandStarts(ended);
          if (call) callsAtWork.add(call);
          void ended.then(() => call && callsAtWork.delete(call));
          return call?.files?.willWrite;
        };
        const host = { plan, hide, onWrite, onCall, onKilled, onExited: onStarted };
        const instance = await inProcessRunner(
          (setup) => (agent = new (isTerminal ? TerminalAgent : CliAgent)(setup, host)),
        ).start(context);
        return { ...instance, reportsWrites: onWrite !== undefined };
      },
    };
  }

  const signal = (name: NodeJS.Signals): void => (agent instanceof TerminalAgent ? agent.signal(name) : undefined);
  async function showTerminal(session: Session): Promise<number | undefined> {
    await session.ping();
    const ui = agent instanceof TerminalAgent ? agent : refuse("was not opened with isTerminal");
    ui.session = session;
    // The program has no controlling terminal, so the terminal's signals come here.
    const signals = ["SIGWINCH", "SIGINT"] as const;
    for (const name of signals) process.on(name, signal);
    let status: number | undefined;
    try {
      // A run that an earlier host left starts the program itself, with what it must be told.
      void session
        .wait()
        .then(() => ui.show())
        .catch(ui.left.reject);
      return (status = await abortable(ui.left.promise, session.signal));
    } catch (error) {
      if (!session.signal.aborted) throw error;
      return undefined;
    } finally {
      await ui.close();
      for (const name of signals) process.off(name, signal);
      await terminal?.restore(status === 0);
    }
  }

  async function withTerminal<Result>(work: () => Promise<Result>): Promise<Result> {
    const borrowed = (): Promise<Result> => (terminal ? terminal.borrow(work) : work());
    try {
      return await (agent instanceof TerminalAgent ? agent.frozen(borrowed) : borrowed());
    } finally {
      await terminal?.redraw();
    }
  }

  let closing: Promise<unknown> | undefined;
  async function close(): Promise<void> {
    await (closing ??= Promise.all([bridge?.close(), hooks?.close(), terminal?.restore(!agent), versionChecked]));
  }

  const ports = [bridge && new URL(bridge.url).port, hooks?.port].flatMap((port) => (port ? `127.0.0.1:${port}` : []));
  const allowHosts = [...ports, ...((signsIn && profile.login?.hosts) || [])];
  const { secrets = [], env = {} } = servers ?? {};
  return {
    profile,
    allowHosts,
    secrets,
    env,
    callsAtWork,
    findGateway: async () => folder && findGateway(folder, api, [access.workspace, original, projectOf(original)]),
    runnerIn,
    showTerminal,
    withTerminal,
    close,
    [Symbol.asyncDispose]: close,
  };
}

function findProgram({ name, command, install }: Pick<AgentProfile, "name" | "command" | "install">): string {
  const [path] = programsNamed(command, process.env.PATH ?? "", process.cwd());
  // The sandbox shows the folder at its real path. The name stays, since a program may go by it.
  if (path !== undefined) return join(realpathSync(dirname(path)), basename(path));
  const fix = install === undefined ? "" : `. Install it with: ${install}`;
  throw new AgentCliError(
    "program_not_found",
    `The agent ${name} needs the program "${command}", which is not on PATH${fix}`,
  );
}

/** Beside the state, so that it is in no journal. The host only makes the folder, and never reads it. */
function loginFolder({ name }: AgentProfile, writable: readonly string[]): string {
  const folder = join(dirname(userStateFolder()), "fairlead-logins", name);
  if (isWithinAny(folder, writable))
    throw new AgentCliError(
      "invalid_option",
      `The login is kept in ${folder}, which must be outside the workspace and all that commands may change`,
    );
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}
