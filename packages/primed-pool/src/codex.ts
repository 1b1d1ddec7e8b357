import { join } from "node:path";
import { abortable, messageOf } from "@fairlead/internals";
import { type CliOptions, cliSettings } from "./cli/options.ts";
import { type Connection, isMissingThread, Supervisor } from "./codex/supervisor.ts";
import { runTurn, type TurnResult } from "./codex/turn.ts";
import { readLimits, threadReply } from "./codex/wire.ts";
import { checked } from "./core/options.ts";
import { DecisionError } from "./errors.ts";
import { OPENAI_MIN_CACHE_TOKENS, primerText, readReply } from "./replies.ts";
import type { Branch, Driver, Prefix, Runtime, RuntimeHost, PrimedSession } from "./runtime.ts";

export interface CodexOptions extends CliOptions {
  /** Has the provider enforce an answer's schema too. It then caches the prefix once for each schema. */
  nativeSchema?: boolean;
}

/** Takes the place of Codex's long coding prompt. */
const BASE_INSTRUCTIONS = "Answer each question in text, as the instructions say. You have no tools.";

/**
 * The Codex app-server: a thread is primed for each key, and each decision runs in an ephemeral fork of it. It does not
 * start your MCP servers.
 */
export function codexRuntime(options: CodexOptions): Runtime {
  const settings = { ...checked(cliSettings, options, "options"), nativeSchema: options.nativeSchema };
  return (host) => createDriver(settings, host);
}

function createDriver(options: CodexOptions, host: RuntimeHost): Driver {
  const { model, effort } = options;
  const supervisor = new Supervisor(options, host);

  async function open({ instructions, context }: Prefix, signal: AbortSignal): Promise<PrimedSession> {
    // A fork must be given these again, or Codex adds its own text after the prefix.
    const threadSettings = ({ workspace, threadConfig }: Connection): object => ({
      model,
      cwd: join(workspace.path, "cwd"),
      approvalPolicy: "never",
      sandbox: "read-only",
      baseInstructions: BASE_INSTRUCTIONS,
      developerInstructions: instructions,
      config: threadConfig,
    });
    const first = await supervisor.connection(signal);
    const starting = first.server
      .request("thread/start", threadSettings(first))
      .then((reply) => readReply(threadReply, reply).thread.id);
    const threadId = await first.server.create(starting, signal, (id) => supervisor.deleteThread(id));

    async function release(): Promise<void> {
      await supervisor.deleteThread(threadId);
      await first.workspace.forget(threadId);
    }

    async function branch(primer: TurnResult, branchSignal: AbortSignal): Promise<Branch> {
      const connection = await supervisor.connection(branchSignal);
      const { server } = connection;
      const drop = (id: string): Promise<unknown> =>
        server.request("thread/unsubscribe", { threadId: id }).catch(() => {});
      const forking = server
        .request("thread/fork", {
          ...threadSettings(connection),
          threadId,
          lastTurnId: primer.answer.turnId,
          ephemeral: true,
          excludeTurns: true,
        })
        .then((reply) => readReply(threadReply, reply));
      const fork = await server
        .create(forking, branchSignal, ({ thread }) => drop(thread.id))
        .catch((cause: unknown) => {
          throw isMissingThread(cause) ? new DecisionError("session_lost", messageOf(cause), { cause }) : cause;
        });
      const { id } = fork.thread;
      return {
        threadId: id,
        async run({ text, outputSchema }, runSignal) {
          try {
            const request = {
              threadId: id,
              text,
              effort,
              outputSchema: options.nativeSchema ? outputSchema : undefined,
              usedBefore: primer.threadTotal,
            };
            return { ...(await runTurn(server, request, runSignal)).answer, model: fork.model };
          } finally {
            void drop(id);
          }
        },
        discard: () => void drop(id),
      };
    }

    try {
      // Nothing of the thread is on disk before its first turn.
      await first.workspace.record(threadId);
      signal.throwIfAborted();
      const primer = await runTurn(first.server, { threadId, text: primerText(context), effort }, signal);
      return { primer: primer.answer.tokens, branch: (branchSignal) => branch(primer, branchSignal), release };
    } catch (error) {
      await release().catch(() => {});
      throw error;
    }
  }

  return {
    name: "codex",
    maxConcurrent: 8,
    cacheTtlMs: 5 * 60_000,
    minCacheTokens: OPENAI_MIN_CACHE_TOKENS,
    secrets: options.auth === "login" ? [] : [options.auth.apiKey],
    open,
    async readLimits(signal) {
      if (options.auth !== "login") return undefined;
      const { server } = await supervisor.connection(signal);
      return readLimits(await abortable(server.request("account/rateLimits/read"), signal));
    },
    processes: () => ({ running: supervisor.launcher.running, spare: 0 }),
    close: () => supervisor.close(),
  };
}
