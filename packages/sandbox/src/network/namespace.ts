import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync, readlinkSync } from "node:fs";
import { Server } from "node:net";
import { words } from "@fairlead/internals";
import { hostProgram } from "@fairlead/internals/host-files";

const TIMEOUT_MS = 15_000;
const MAX_COMPLAINT_CHARS = 2000;
// Each founder prints its pid once the namespace is ready, and lives until its stdin ends.
const PLAIN_FOUNDER = "echo $$; read -r line";
const LISTENING_FOUNDER = `
  (async () => {
    for (const address of JSON.parse(process.argv[1])) {
      const server = require("node:net").createServer().listen(address);
      await require("node:events").once(server, "listening");
      process.send("listening", server);
    }
    console.log(process.pid);
  })().catch((error) => { console.error(error.message); process.exit(1); });
  process.stdin.resume().on("end", () => process.exit());`;

export interface ListenAddress {
  host: string;
  port: number;
}

export interface NetworkNamespace {
  /** Runs the command that follows it inside. */
  enter: readonly [string, ...string[]];
  /** Whether entering also leaves the host's user namespace. */
  hasOwnUsers: boolean;
  /** One for each address, in order. They listen inside and accept in this process, and are the caller's to close. */
  listeners: Server[];
  close(): void;
}

/**
 * A network with only a loopback, which many children can enter. A short-lived process founds it, and the host then
 * holds it by descriptor, so it needs no process of its own and cannot outlive the host and its children.
 */
export async function openNetworkNamespace(
  bubblewrap: string,
  options: { addresses?: readonly ListenAddress[]; writable?: readonly string[]; signal?: AbortSignal } = {},
): Promise<NetworkNamespace> {
  const { addresses = [], writable, signal } = options;
  signal?.throwIfAborted();
  const nsenter = hostProgram("nsenter", writable);
  if (!nsenter) throw new Error("nsenter is not on PATH");
  const listens = addresses.length > 0;
  const command = listens
    ? ["--cap-add", "CAP_NET_BIND_SERVICE", process.execPath, "-e", LISTENING_FOUNDER, JSON.stringify(addresses)]
    : ["/bin/sh", "-c", PLAIN_FOUNDER];
  const founder = spawn(
    bubblewrap,
    [...words("--unshare-user-try --unshare-net --die-with-parent --dev-bind / /"), ...command],
    {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["pipe", "pipe", "pipe", ...(listens ? (["ipc"] as const) : [])],
    },
  );
  founder.stdin?.on("error", () => {});
  const ended = new Promise((resolve) => founder.once("close", resolve));
  const listeners: Server[] = [];
  const descriptors: number[] = [];
  const close = (): void => descriptors.splice(0).forEach((descriptor) => closeSync(descriptor));
  try {
    const pid = await whenReady(founder, { listeners, expected: addresses.length, signal });
    const hasOwnUsers = readlinkSync(`/proc/${pid}/ns/user`) !== readlinkSync("/proc/self/ns/user");
    const flags = (hasOwnUsers ? ["user", "net"] : ["net"]).map((kind) => {
      descriptors.push(openSync(`/proc/${pid}/ns/${kind}`, "r"));
      return `--${kind}=/proc/${readlinkSync("/proc/self")}/fd/${descriptors.at(-1)}`;
    });
    return { enter: [nsenter, "--preserve-credentials", ...flags, "--"], hasOwnUsers, listeners, close };
  } catch (error) {
    founder.kill("SIGKILL");
    close();
    for (const listener of listeners) listener.close();
    throw error;
  } finally {
    founder.stdin?.end();
    await ended;
  }
}

function whenReady(
  founder: ChildProcess,
  { listeners, expected, signal }: { listeners: Server[]; expected: number; signal: AbortSignal | undefined },
): Promise<number> {
  const { promise, resolve, reject } = Promise.withResolvers<number>();
  let pid = 0;
  let complaint = "";
  const settle = (): void => (pid > 0 && listeners.length === expected ? resolve(pid) : undefined);
  founder.on("message", (_message, handle) => {
    if (handle instanceof Server) listeners.push(handle);
    settle();
  });
  founder.stdout?.once("data", (line: Buffer) => {
    pid = Number(line.toString());
    settle();
  });
  founder.stderr?.on(
    "data",
    (text: Buffer) => (complaint = (complaint + text.toString()).slice(0, MAX_COMPLAINT_CHARS)),
  );
  founder.on("error", reject);
  founder.once("close", () => reject(new Error(complaint.trim().split("\n")[0] || "bubblewrap ended early")));
  const abort = (): void => reject(signal?.reason);
  signal?.addEventListener("abort", abort);
  const timer = setTimeout(() => reject(new Error(`bubblewrap did not start in ${TIMEOUT_MS} ms`)), TIMEOUT_MS);
  return promise.finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  });
}
