import { join } from "node:path";
import { finished } from "node:stream/promises";
import type { Transport } from "@fairlead/frame-codec";
import { streamTransport } from "@fairlead/frame-codec/node";
import { messageOf } from "@fairlead/internals";
import { type Child, createSandbox, type Isolation, type Sandbox, spawnChild } from "@fairlead/sandbox";
import { z } from "zod";
import { SHARERS } from "../core/runners.ts";
import { invalid, parseOptions, SessionError } from "../errors.ts";
import type { Runner, RunnerContext, RunnerInstance } from "./runner.ts";
import { canShare, HOST_SOCKET, joinShared, prepareShared, type Sharing, SOCKETS_FOLDER } from "./shared-runners.ts";
import { dialRunner } from "./socket-runner.ts";

const STDERR_KEPT_CHARS = 2000;
const STOP_GRACE_MS = 1000;
const SOCKET_NAME = "runner.sock";

export interface CommandRunnerOptions {
  /** Anything that ends in a runner on its stdin and stdout, such as `ssh` or `docker exec -i`. No shell is involved. */
  command: string;
  args?: readonly string[];
  /**
   * Gives each runner a sandbox of its own, with a scratch folder and no network. Without it the command runs in
   * `cwd` as an ordinary child, with only the allowlisted environment.
   */
  isolation?: Isolation;
  /**
   * In place of `isolation`: a sandbox of yours to run in, for an agent whose own tools need its workspace and grants.
   * Their writes are traced, as those of its `bash` are. You close it.
   */
  sandbox?: Sandbox | undefined;
  /** What the sandboxed command may read besides the system's folders. */
  readable?: readonly string[];
  cwd?: string;
  env?: Record<string, string>;
  /** Variables of the host to hand on, such as `SSH_AUTH_SOCK`. */
  passEnv?: readonly string[];
  /** `socket` adds `--listen` to the arguments, and reattaches when the connection is lost. Needs `isolation`. */
  transport?: "stdio" | "socket";
  /**
   * The command takes `--shared`, so one process serves many sessions of this host. It applies with `isolation` and
   * the `stdio` transport. A session with `files` still has a process of its own. On Linux it needs a writable
   * `/dev/shm`, where no workspace reaches the host's socket.
   */
  shared?: boolean | undefined;
}

const commandSchema = z.object({
  command: z.string().min(1),
  args: z.array(z.string()).optional(),
  isolation: z.enum(["auto", "required", "off"]).optional(),
  transport: z.enum(["stdio", "socket"]).optional(),
  shared: z.boolean().optional(),
});

/** Runs runners as child processes that cannot outlive the host. */
export function commandRunner(options: CommandRunnerOptions): Runner {
  parseOptions(commandSchema, options);
  if (options.transport === "socket" && !options.isolation) {
    throw invalid('The socket transport needs a scratch folder: set isolation, if only to "off"');
  }
  if (options.sandbox && (options.isolation || options.passEnv))
    throw invalid("A sandbox of your own has its isolation and passEnv already, so leave them out");
  const isShared = options.shared && options.isolation && options.transport !== "socket";
  const startShared = (sharing: Sharing): Promise<RunnerInstance> => {
    const command = { ...options, args: [...(options.args ?? []), "--shared", HOST_SOCKET] };
    return startCommand(command, { signal: sharing.signal, onReattached() {} }, sharing);
  };
  return {
    prepare: () =>
      isShared && canShare() ? prepareShared(JSON.stringify(options), SHARERS.trusted, startShared) : undefined,
    start(context) {
      const { maxSharers = 1 } = context;
      if (!isShared || maxSharers === 1 || !canShare()) return startCommand(options, context);
      return joinShared(JSON.stringify(options), maxSharers, context.signal, startShared);
    },
  };
}

async function startCommand(
  options: CommandRunnerOptions,
  context: RunnerContext,
  sharing?: Sharing,
): Promise<RunnerInstance> {
  const { command, isolation, readable, cwd, env, passEnv } = options;
  const usesSocket = options.transport === "socket";
  const args = [...(options.args ?? []), ...(usesSocket ? ["--listen", SOCKET_NAME] : [])];
  let sandbox: Sandbox | undefined;
  let child: Child;
  let reportsWrites = false;
  try {
    const scratchParent = sharing && SOCKETS_FOLDER;
    sandbox =
      isolation && (await createSandbox({ isolation, readable, env, passEnv, scratchParent, signal: context.signal }));
    if (sandbox) await sharing?.listen(sandbox.tempDir);
    const onWrite = context.willWrite && (await options.sandbox?.tracesWrites()) ? context.willWrite : undefined;
    reportsWrites = onWrite !== undefined;
    child =
      options.sandbox?.spawn(command, args, { cwd, env, readable, onWrite }) ??
      sandbox?.spawn(command, args, { stdio: usesSocket ? ["ignore", "ignore", "pipe"] : undefined }) ??
      spawnChild(command, args, { cwd, env, passEnv });
  } catch (cause) {
    await sandbox?.close();
    context.signal.throwIfAborted();
    throw new SessionError("runner_failed", `The runner cannot be started: ${messageOf(cause)}`, { cause });
  }

  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-STDERR_KEPT_CHARS)));
  let transport: Transport;
  try {
    // Keep trying to connect while the process lives. The session's own limits end the wait.
    transport =
      sandbox && usesSocket
        ? (
            await dialRunner(
              { path: join(sandbox.tempDir, SOCKET_NAME), reattachMs: Number.POSITIVE_INFINITY },
              context,
            )
          ).link
        : streamTransport({ readable: child.stdout, writable: child.stdin }, { framing: "base64-lines" });
  } catch (cause) {
    await sandbox?.close();
    throw new SessionError("runner_failed", `The runner cannot be reached: ${messageOf(cause)}`, { cause });
  }
  // Its stdout may be held open by something that it started; what it wrote before it went is read first.
  void child.exited.then(() => (usesSocket ? transport.destroy() : setTimeout(() => transport.destroy(), 200).unref()));

  return {
    transport,
    pid: child.pid,
    reportsWrites,
    async stop() {
      const { code, signal } = await child.stop({ graceMs: STOP_GRACE_MS });
      await finished(child.stderr, { writable: false, signal: AbortSignal.timeout(200) }).catch(() =>
        child.stderr.destroy(),
      );
      await sandbox?.close();
      const end = signal ? `It was killed by ${signal}` : `It exited with status ${code}`;
      return stderr.trim() && !sharing?.hasHadCompany() ? `${end}. Its last stderr: ${stderr.trim()}` : end;
    },
  };
}
