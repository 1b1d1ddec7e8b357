import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { abortable, homeFolder, messageOf } from "@fairlead/internals";
import { type Launch, Launcher } from "../cli/launcher.ts";
import { type Once, once } from "../cli/once.ts";
import type { CliOptions } from "../cli/options.ts";
import { openWorkspace, type Workspace } from "../cli/workspace.ts";
import { asDecisionError, DecisionError } from "../errors.ts";
import type { RuntimeHost } from "../runtime.ts";
import { AppServer } from "./app-server.ts";
import {
  catalogWithoutTools,
  configArgs,
  KEY_VARIABLE,
  keyProviderConfig,
  mcpServersOff,
  TEXT_ONLY_CONFIG,
} from "./settings.ts";

export interface Connection {
  server: AppServer;
  workspace: Workspace;
  /** Settings that each thread must be given. */
  threadConfig: object;
}

const START_TIMEOUT_MS = 60_000;
const FAILED_STARTS_BEFORE_PAUSE = 3;
const PAUSE_MS = 60_000;

/** Keeps one app-server: started on first use, and again after it has died. */
export class Supervisor {
  readonly launcher: Launcher;
  readonly #options: CliOptions;
  readonly #host: RuntimeHost;
  readonly #sharedHome: string | undefined;
  readonly #workspace: Once<Workspace>;
  #connection = once((signal) => this.#connect(signal));
  #server: AppServer | undefined;
  #failedStarts: { at: number; message: string }[] = [];

  constructor(options: CliOptions, host: RuntimeHost) {
    this.#options = options;
    this.#host = host;
    this.launcher = new Launcher(options.command ?? "codex", host);
    const userHome = options.configDir ?? (process.env.CODEX_HOME || join(homeFolder(), ".codex"));
    const sharedHome = options.auth === "login" ? resolve(userHome) : undefined;
    this.#sharedHome = sharedHome;
    const place = { stateDir: options.stateDir, runtime: "codex", sharedHome };
    this.#workspace = once(() => openWorkspace(place, (id) => this.deleteThread(id)));
  }

  connection(signal: AbortSignal): Promise<Connection> {
    return this.#connection.get(signal);
  }

  /** Fails if no server is running. The thread then stays in the ledger, for a later pool to delete. */
  async deleteThread(threadId: string): Promise<void> {
    const server = this.#server;
    if (!server) throw new DecisionError("transport", "The app-server is not running.");
    const deleting = server.request("thread/delete", { threadId });
    await server.orRestart(deleting);
    await deleting.catch((error: unknown) => {
      if (!isMissingThread(error)) throw error;
    });
  }

  async close(): Promise<void> {
    await this.#connection.close();
    const workspace = await this.#workspace.close();
    await this.#server?.stop();
    await this.launcher.close();
    // This fails if a thread in the user's home could not be deleted. Its ledger then stays, for a later pool.
    await workspace?.remove().catch(() => {});
  }

  async #connect(closing: AbortSignal): Promise<Connection> {
    this.#failedStarts = this.#failedStarts.filter(({ at }) => performance.now() - at < PAUSE_MS);
    if (this.#failedStarts.length >= FAILED_STARTS_BEFORE_PAUSE) {
      throw new DecisionError("unavailable", `Launches are paused for a minute. ${this.#failedStarts.at(-1)?.message}`);
    }
    const signal = AbortSignal.any([closing, AbortSignal.timeout(START_TIMEOUT_MS)]);
    const workspace = await this.#workspace.get(signal);
    let server: AppServer | undefined;
    try {
      server = await this.#start(workspace, signal);
      const clientInfo = { name: "fairlead", version: "1" };
      await abortable(server.request("initialize", { clientInfo, capabilities: { experimentalApi: true } }), signal);
      server.notify("initialized");
      const threadConfig = mcpServersOff(await abortable(server.request("config/read", {}), signal));
      this.#server = server;
      await workspace.sweep();
      void server.ended.then(() => (this.#connection = once((next) => this.#connect(next))));
      return { server, workspace, threadConfig };
    } catch (cause) {
      await server?.stop();
      const message = `Codex did not start: ${messageOf(cause)}`;
      this.#failedStarts.push({ at: performance.now(), message });
      throw new DecisionError("unavailable", message, { cause });
    }
  }

  async #start({ path }: Workspace, signal: AbortSignal): Promise<AppServer> {
    const { auth, baseUrl } = this.#options;
    const env = {
      CODEX_HOME: this.#sharedHome ?? join(path, "home"),
      [KEY_VARIABLE]: auth === "login" ? undefined : auth.apiKey,
      TMPDIR: join(path, "tmp"),
      ...this.#options.env,
    };
    const launch: Launch = { cwd: join(path, "cwd"), env };
    const catalog = join(path, "models.json");
    await writeFile(
      catalog,
      catalogWithoutTools(await this.launcher.output(["debug", "models", "--bundled"], launch, signal)),
    );
    const provider = auth === "login" ? baseUrl && { openai_base_url: baseUrl } : keyProviderConfig(baseUrl);
    const args = configArgs({ ...TEXT_ONLY_CONFIG, ...provider, model_catalog_json: catalog });
    return new AppServer(this.launcher, this.#host, args, launch);
  }
}

export function isMissingThread(error: unknown): boolean {
  const { reason, message } = asDecisionError(error);
  return (
    reason === "native_failed" &&
    /no rollout|missing source rollout|not found|no such file|does not exist/i.test(message)
  );
}
