import { type ChildProcess, spawn } from "node:child_process";
import { readlinkSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { Server } from "node:net";
import { words } from "@fairlead/internals";
import { hostProgram } from "@fairlead/internals/host-files";

const TIMEOUT_MS = 15_000;
const MAX_COMPLAINT_CHARS = 2000;
// Each founder prints its pid and $MOUNTED once the namespaces are ready, and lives until its stdin ends.
const PLAIN_FOUNDER = "echo $$ $MOUNTED; read -r line";
const LISTENING_FOUNDER = `
  (async () => {
    for (const address of JSON.parse(process.argv[1])) {
      const server = require("node:net").createServer().listen(address);
      await require("node:events").once(server, "listening");
      process.send("listening", server);
    }
    console.log(process.pid + process.env.MOUNTED);
  })().catch((error) => { console.error(error.message); process.exit(1); });
  process.stdin.resume().on("end", () => process.exit());`;

export interface ListenAddress {
  host: string;
  port: number;
}

/** A folder that all children see at `point`: the first of `overlays` that works, or with none, `source` itself. */
export interface Premount {
  point: string;
  source: string;
  isReadOnly?: true;
  /** Plain names in `mountsFolder`. Without `top` and `work`, what is written stays in memory. */
  overlays: { layers: string; top?: string; work?: string }[];
}

export interface NamespaceOptions {
  addresses?: readonly ListenAddress[];
  /** Keeps the host's network, for a sandbox that needs only the mounts. */
  sharesNetwork?: boolean;
  premounts?: readonly Premount[];
  mountsFolder?: string;
  writable?: readonly string[];
  signal?: AbortSignal | undefined;
}

export interface Namespaces {
  /** Runs the command that follows it inside. */
  enter: readonly [string, ...string[]];
  /** Whether entering also leaves the host's user namespace. */
  hasOwnUsers: boolean;
  /** One for each address, in order. They listen inside and accept in this process, and are the caller's to close. */
  listeners: Server[];
  /** For each of `premounts`, the number of the overlay that was mounted, or undefined if none could be. */
  outcomes: (number | undefined)[];
  close(this: void): Promise<void>;
}

/**
 * A network with only a loopback, and a set of mounts, which many children can enter. A short-lived process founds them,
 * and the host then holds them by descriptor, so they need no process and cannot outlive the host and its children.
 */
export async function openNamespaces(bubblewrap: string, options: NamespaceOptions = {}): Promise<Namespaces> {
  const { addresses = [], sharesNetwork, premounts = [], mountsFolder = "/", writable, signal } = options;
  signal?.throwIfAborted();
  const nsenter = hostProgram("nsenter", writable);
  if (!nsenter) throw new Error("nsenter is not on PATH");
  const listens = addresses.length > 0;
  const kinds = [...(sharesNetwork ? [] : ["net"]), ...(premounts.length > 0 ? ["mnt"] : [])];
  const powers = premounts.some(({ overlays }) => overlays.length > 0) ? "ALL" : listens && "CAP_NET_BIND_SERVICE";
  const script = `export MOUNTED=; ${premounts.map(mountScript).join("\n")}\n${listens ? 'shift $1; exec "$@"' : PLAIN_FOUNDER}`;
  const args = [
    ...words("--unshare-user-try --die-with-parent --dev-bind / /"),
    ...(sharesNetwork ? [] : ["--unshare-net"]),
    ...(powers ? ["--cap-add", powers] : []),
    ...premounts.flatMap(({ source, point, overlays, isReadOnly }) =>
      overlays.length > 0 ? [] : [isReadOnly ? "--ro-bind-try" : "--bind", source, point],
    ),
    "--chdir",
    mountsFolder,
    "/bin/sh",
    "-c",
    script,
    hostProgram("mount", writable) ?? "false",
    String(premounts.length + 1),
    ...premounts.map(({ point }) => point),
    ...(listens ? [process.execPath, "-e", LISTENING_FOUNDER, JSON.stringify(addresses)] : []),
  ];
  const founder = spawn(bubblewrap, args, {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "pipe", "pipe", ...(listens ? (["ipc"] as const) : [])],
  });
  founder.stdin?.on("error", () => {});
  const ended = new Promise((resolve) => founder.once("close", resolve));
  const listeners: Server[] = [];
  const handles: FileHandle[] = [];
  const close = async (): Promise<void> => {
    await Promise.all(handles.splice(0).map((handle) => handle.close()));
  };
  try {
    const [pid, ...mounted] = await whenReady(founder, { listeners, expected: addresses.length, signal });
    const hasOwnUsers = readlinkSync(`/proc/${pid}/ns/user`) !== readlinkSync("/proc/self/ns/user");
    const flags: string[] = [];
    for (const kind of hasOwnUsers ? ["user", ...kinds] : kinds) {
      const handle = await open(`/proc/${pid}/ns/${kind}`);
      handles.push(handle);
      flags.push(`--${kind.replace("mnt", "mount")}=/proc/${readlinkSync("/proc/self")}/fd/${handle.fd}`);
    }
    const outcomes = mounted.map((number) => (number === "none" ? undefined : Number(number)));
    return { enter: [nsenter, "--preserve-credentials", ...flags, "--"], hasOwnUsers, listeners, outcomes, close };
  } catch (error) {
    founder.kill("SIGKILL");
    await close();
    for (const listener of listeners) listener.close();
    throw error;
  } finally {
    founder.stdin?.end();
    await ended;
  }
}

/**
 * `$0` is the program `mount`, and the points follow `$1`. A volatile overlay does not flush its whole disk when it is
 * unmounted, and without an index its layers may change or be shared.
 */
function mountScript({ overlays }: Premount, index: number): string {
  const attempts = overlays.map(({ layers, top, work }, number) => {
    const own = `memory${index}`;
    const memory = `"$0" -n -t tmpfs -o X-mount.mkdir=700 tmpfs ${own} && mkdir ${own}/top ${own}/work && `;
    const folders = `lowerdir=${layers},upperdir=${top ?? `${own}/top`},workdir=${work ?? `${own}/work`}`;
    const mount = `"$0" -n -t overlay -o userxattr,volatile,index=off,${folders} overlay "\${${index + 2}}"`;
    return `{ ${top ? "" : memory}${mount} && way=${number}; } 2>/dev/null`;
  });
  return `${[...attempts, overlays.length > 0 ? "way=none" : "way=0"].join(" || ")}; MOUNTED="$MOUNTED $way"`;
}

function whenReady(
  founder: ChildProcess,
  { listeners, expected, signal }: { listeners: Server[]; expected: number; signal: AbortSignal | undefined },
): Promise<string[]> {
  const { promise, resolve, reject } = Promise.withResolvers<string[]>();
  let report: string[] | undefined;
  let complaint = "";
  const settle = (): void => (report && listeners.length === expected ? resolve(report) : undefined);
  founder.on("message", (_message, handle) => {
    if (handle instanceof Server) listeners.push(handle);
    settle();
  });
  founder.stdout?.once("data", (line: Buffer) => {
    report = words(line.toString());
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
