import { randomUUID } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { abortable, homeFolder } from "@fairlead/internals";
import { z } from "zod";
import { ClaudeProcess } from "./claude/process.ts";
import { Spares } from "./claude/spares.ts";
import { eraseTranscript } from "./claude/transcripts.ts";
import { isSupported, OLDEST_VERSION, polledLimits, QUIET_ENV, TEXT_ONLY_ARGS } from "./claude/wire.ts";
import { type Launch, Launcher } from "./cli/launcher.ts";
import { once } from "./cli/once.ts";
import { type CliOptions, cliSettings } from "./cli/options.ts";
import { openWorkspace, type Workspace } from "./cli/workspace.ts";
import { checked } from "./core/options.ts";
import { DecisionError } from "./errors.ts";
import { ANTHROPIC_MIN_CACHE_TOKENS, ANTHROPIC_TTL_MS, primerText } from "./replies.ts";
import type { Branch, Driver, Prefix, Runtime, RuntimeHost, PrimedSession } from "./runtime.ts";

export interface ClaudeOptions extends CliOptions {
  /** Forks kept ready, for all keys together. Default 4, or 1 on a login. */
  maxSpares?: number;
  /** Default "5m", or "1h" on a login. */
  cacheTtl?: "5m" | "1h";
}

const settingsShape = cliSettings.extend({
  maxSpares: z.int().nonnegative().optional(),
  cacheTtl: z.enum(["5m", "1h"]).optional(),
});

/** The Claude CLI: a text-only session is primed for each key, and each decision runs in a fork of it. */
export function claudeRuntime(options: ClaudeOptions): Runtime {
  const settings = checked(settingsShape, options, "options");
  return (host) => createDriver(settings, host);
}

function createDriver(options: ClaudeOptions, host: RuntimeHost): Driver {
  const { model, auth, effort, command = "claude" } = options;
  const isLogin = auth === "login";
  const { maxSpares = isLogin ? 1 : 4, cacheTtl = isLogin ? "1h" : "5m" } = options;
  const namedDir = options.configDir ?? process.env.CLAUDE_CONFIG_DIR;
  const sharedHome = isLogin ? resolve(namedDir || join(homeFolder(), ".claude")) : undefined;
  const launcher = new Launcher(command, host);
  const spares = new Spares<ClaudeProcess>(maxSpares);
  const configDirOf = ({ path }: Workspace): string => sharedHome ?? join(path, "home");

  function launchIn(workspace: Workspace): Launch {
    const env = {
      ...QUIET_ENV,
      CLAUDE_CODE_PROMPT_CACHE_TTL: cacheTtl,
      // Naming the usual folder would make the CLI look for a different login.
      CLAUDE_CONFIG_DIR: isLogin && !namedDir ? undefined : configDirOf(workspace),
      ANTHROPIC_API_KEY: isLogin ? undefined : auth.apiKey,
      ANTHROPIC_BASE_URL: options.baseUrl,
      TMPDIR: join(workspace.path, "tmp"),
      ...options.env,
    };
    return { cwd: join(workspace.path, "cwd"), env };
  }

  function start(workspace: Workspace, args: string[]): ClaudeProcess {
    const common = [...TEXT_ONLY_ARGS, "--model", model, ...(effort ? ["--effort", effort] : [])];
    return new ClaudeProcess(launcher, host, [...common, ...args], launchIn(workspace));
  }

  const setUp = once(async (signal) => {
    const workspace = await openWorkspace({ stateDir: options.stateDir, runtime: "claude", sharedHome }, (id) =>
      eraseTranscript(configDirOf(workspace), id),
    );
    try {
      await workspace.sweep();
      const version = await launcher.output(["--version"], launchIn(workspace), signal);
      if (isSupported(version)) return workspace;
      const message = `${command} is version ${version.trim().slice(0, 80)}. Update it to ${OLDEST_VERSION} or later.`;
      throw new DecisionError("unavailable", message);
    } catch (error) {
      await workspace.remove();
      throw error;
    }
  });

  async function open({ instructions, context }: Prefix, signal: AbortSignal): Promise<PrimedSession> {
    const workspace = await setUp.get(signal);
    const id = randomUUID();
    // A file, since long instructions do not fit in the arguments.
    const promptFile = join(workspace.path, `${id}.txt`);
    const prompt = ["--system-prompt-file", promptFile];
    const forks = spares.owner(() =>
      start(workspace, [...prompt, "--resume", id, "--fork-session", "--no-session-persistence"]),
    );

    async function release(): Promise<void> {
      await forks.close();
      await eraseTranscript(configDirOf(workspace), id);
      await Promise.all([rm(promptFile, { force: true }), workspace.forget(id)]);
    }

    async function branch(branchSignal: AbortSignal): Promise<Branch> {
      const fork = forks.take();
      await whenReady(fork, branchSignal);
      return {
        async run({ text }, runSignal) {
          const answering = fork.turn(text, runSignal);
          // The next fork starts while the model works on this one.
          forks.replenish();
          const answer = await answering;
          void fork.stop();
          return answer;
        },
        discard: () => void fork.stop(),
      };
    }

    try {
      await Promise.all([workspace.record(id), writeFile(promptFile, instructions || "Answer each question.")]);
      const primer = start(workspace, [...prompt, "--session-id", id]);
      await whenReady(primer, signal);
      const { tokens } = await primer.turn(primerText(context), signal);
      // The transcript is whole once the process has gone.
      await primer.stop();
      forks.replenish();
      return { primer: tokens, branch, release };
    } catch (error) {
      await release();
      throw error;
    }
  }

  return {
    name: "claude",
    // Processes that share a login race to refresh its token.
    maxConcurrent: isLogin ? 1 : 4,
    cacheTtlMs: ANTHROPIC_TTL_MS[cacheTtl],
    minCacheTokens: ANTHROPIC_MIN_CACHE_TOKENS,
    secrets: isLogin ? [] : [auth.apiKey],
    open,
    async readLimits(signal) {
      if (!isLogin) return undefined;
      const asked = start(await setUp.get(signal), ["--no-session-persistence"]);
      try {
        return polledLimits(
          await abortable(asked.control({ subtype: "get_usage", skip_behaviors: true }), signal),
          model,
        );
      } finally {
        await asked.terminate();
      }
    },
    processes: () => ({ running: launcher.running, spare: spares.count }),
    async close() {
      const workspace = await setUp.close();
      await launcher.close();
      await workspace?.remove();
    },
  };
}

async function whenReady(started: ClaudeProcess, signal: AbortSignal): Promise<void> {
  try {
    await abortable(started.ready, signal);
  } catch (error) {
    await started.terminate();
    throw error;
  }
}
