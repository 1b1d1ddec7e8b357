import { type ChildProcess, spawn } from "node:child_process";
import { readlinkSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { Server } from "node:net";
import { join } from "node:path";
import { words } from "@fairlead/internals";
import { hostProgram } from "@fairlead/internals/host-files";

const TIMEOUT_MS = 15_000;
const MAX_COMPLAINT_CHARS = 2000;
/** Locked by the founder for as long as it lives. */
const GATE = "gate";
const LISTEN = `
  (async () => {
    for (const address of JSON.parse(process.argv[1])) {
      const server = require("node:net").createServer().listen(address);
      await require("node:events").once(server, "listening");
      process.send("listening", server);
    }
  })().catch((error) => { console.error(error.message); process.exit(1); });
  process.stdin.resume().on("end", () => process.exit());`;

export interface ListenAddress {
  host: string;
  port: number;
}

/** A folder that all children see at `point`. */
export interface Premount {
  point: string;
  source: string;
  isReadOnly?: true;
  /** Plain names in `mountsFolder`. Without it, `source` itself is shown. */
  overlay?: { layers: string; top: string; work: string; point: string };
}

/** Some file systems, such as a container's root, cannot hold what an overlay writes. Memory then does. */
export type Outcome = "mounted" | "memory" | "failed";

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
  listening: Promise<Server[]>;
  /** Ends the founder, which until then could accept a connection itself. Call it once the listeners are served. */
  dismiss(this: void): Promise<void>;
  /** Holds back the command that follows it until the founder has ended. Undefined if this machine cannot. */
  gate: readonly string[] | undefined;
  /** For each of `premounts`. */
  outcomes: Outcome[];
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
  const powers = premounts.some(({ overlay }) => overlay) ? "ALL" : listens && "CAP_NET_BIND_SERVICE";
  const flock = listens ? hostProgram("flock", writable) : undefined;
  // The founder prints its pid and its outcomes once the namespaces are ready, and lives until its stdin ends.
  const script = [
    mountScript(premounts),
    listens ? `exec 9>${GATE}; "$1" --no-fork 9 2>/dev/null` : "false",
    "echo $$ $? $outcomes",
    listens ? 'shift; exec "$@"' : "read -r line",
  ].join("\n");
  const args = [
    ...words("--unshare-user-try --die-with-parent --dev-bind / /"),
    ...(sharesNetwork ? [] : ["--unshare-net"]),
    ...(powers ? ["--cap-add", powers] : []),
    ...premounts.flatMap(({ source, point, overlay, isReadOnly }) =>
      overlay ? [] : [isReadOnly ? "--ro-bind-try" : "--bind", source, point],
    ),
    "--chdir",
    mountsFolder,
    "/bin/sh",
    "-c",
    script,
    hostProgram("mount", writable) ?? "false",
    ...(listens ? [flock ?? "false", process.execPath, "-e", LISTEN, JSON.stringify(addresses)] : []),
  ];
  const founder = spawn(bubblewrap, args, {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "pipe", "pipe", ...(listens ? (["ipc"] as const) : [])],
  });
  founder.stdin?.on("error", () => {});
  const ended = new Promise((resolve) => founder.once("close", resolve));
  const { report, listening } = hear(founder, addresses.length, signal);
  const handles: FileHandle[] = [];
  const close = async (): Promise<void> => {
    founder.kill("SIGKILL");
    await ended;
    await Promise.all(handles.splice(0).map((handle) => handle.close()));
  };
  try {
    const [pid, lockStatus, ...outcomes] = await report;
    const hasOwnUsers = readlinkSync(`/proc/${pid}/ns/user`) !== readlinkSync("/proc/self/ns/user");
    const flags: string[] = [];
    for (const kind of hasOwnUsers ? ["user", ...kinds] : kinds) {
      const handle = await open(`/proc/${pid}/ns/${kind}`);
      handles.push(handle);
      flags.push(`--${kind.replace("mnt", "mount")}=/proc/${readlinkSync("/proc/self")}/fd/${handle.fd}`);
    }
    const dismiss = async (): Promise<void> => {
      founder.stdin?.end();
      await ended;
    };
    if (!listens) void dismiss();
    return {
      enter: [nsenter, "--preserve-credentials", ...flags, "--"],
      hasOwnUsers,
      listening,
      dismiss,
      gate: flock && lockStatus === "0" ? [flock, "--shared", "--no-fork", join(mountsFolder, GATE)] : undefined,
      outcomes: outcomes as Outcome[],
      close,
    };
  } catch (error) {
    await close();
    for (const listener of await listening.catch(() => [])) listener.close();
    throw error;
  }
}

/**
 * `$0` is the program `mount`. One run of it makes all overlays, and only after a failure is each looked at. A volatile
 * overlay does not flush its whole disk when it is unmounted, and without an index its layers may change or be shared.
 */
function mountScript(premounts: readonly Premount[]): string {
  const options = (layers: string, top: string, work: string): string =>
    `userxattr,volatile,index=off,lowerdir=${layers},upperdir=${top},workdir=${work}`;
  const table = premounts.flatMap(({ overlay: one }) =>
    one ? `overlay /proc/self/cwd/${one.point} overlay ${options(one.layers, one.top, one.work)},x-${one.point}\n` : [],
  );
  const steps = premounts.map(({ overlay }) => {
    if (!overlay) return 'outcomes="$outcomes mounted"';
    const { layers, top, point } = overlay;
    const own = `${point}-memory`;
    return `if [ $all = 0 ] || "$0" -n -a -T table -O x-${point}; then way=mounted
      elif "$0" -n -t tmpfs -o X-mount.mkdir=700 tmpfs ${own} && mkdir ${own}/top ${own}/work &&
        "$0" -n -t overlay -o ${options(`${top}:${layers}`, `${own}/top`, `${own}/work`)} overlay ${point}; then way=memory
      else way=failed; fi 2>/dev/null; outcomes="$outcomes $way"`;
  });
  const start = `echo "${table.join("")}" >table; "$0" -n -a -T table 2>/dev/null; all=$?`;
  return [...(table.length > 0 ? [start] : []), ...steps].join("\n");
}

function hear(
  founder: ChildProcess,
  expected: number,
  signal: AbortSignal | undefined,
): { report: Promise<string[]>; listening: Promise<Server[]> } {
  const [report, all] = [Promise.withResolvers<string[]>(), Promise.withResolvers<Server[]>()];
  const listeners: Server[] = [];
  let complaint = "";
  const fail = (error: unknown): void => [report, all].forEach(({ reject }) => reject(error));
  founder.on("message", (_message, handle) => {
    if (!(handle instanceof Server)) return;
    // One that comes after a failure would keep the host alive too.
    all.promise.catch(() => handle.close());
    if (listeners.push(handle) === expected) all.resolve(listeners);
  });
  founder.stdout?.once("data", (line: Buffer) => {
    report.resolve(words(line.toString()));
    if (expected === 0) all.resolve([]);
  });
  founder.stderr?.on(
    "data",
    (text: Buffer) => (complaint = (complaint + text.toString()).slice(0, MAX_COMPLAINT_CHARS)),
  );
  founder.on("error", fail);
  founder.once("close", () => fail(new Error(complaint.trim().split("\n")[0] || "bubblewrap ended early")));
  const abort = (): void => fail(signal?.reason);
  signal?.addEventListener("abort", abort);
  const timer = setTimeout(() => fail(new Error(`bubblewrap did not start in ${TIMEOUT_MS} ms`)), TIMEOUT_MS);
  void all.promise
    .catch(() => {})
    .finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    });
  return { report: report.promise, listening: all.promise };
}
