import { type ChildProcess, spawn } from "node:child_process";
import { readlinkSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { Server } from "node:net";
import { abortable, words } from "@fairlead/internals";
import { hostProgram } from "@fairlead/internals/host-files";

const TIMEOUT_MS = 15_000;
const MAX_COMPLAINT_CHARS = 2000;
// Only a process in the network can listen there. Each of these programs does so, and sends its sockets to the host.
const NODE_LISTENS = `
  (async () => {
    for (const [host, port] of process.argv.slice(1).map((address) => address.split("/"))) {
      const server = require("node:net").createServer().listen(Number(port), host);
      await require("node:events").once(server, "listening");
      await new Promise((sent) => process.send("listening", server, sent));
    }
  })().then(() => process.exit(), (error) => { console.error(error.message); process.exit(1); });`;
const SENDMSG: Partial<Record<string, number>> = { x64: 46, arm64: 211 };
/** Node takes a socket as it comes, and one that blocks could stop the whole host in `accept`. */
const STREAM_THAT_NEVER_BLOCKS = 0o4001;
/** Perl starts twenty times as fast. It sends what Node would, and packs by hand, since its modules are slow to load. */
const PERL_LISTENS = String.raw`
  for (@ARGV) {
    my ($host, $port) = split "/";
    my $address = $host =~ /:/ ? pack("S n x19 C x4", 10, $port, 1) : pack("S n C4 x8", 2, $port, split /\./, $host);
    my ($socket, $message) = (undef, qq({"cmd":"NODE_HANDLE","type":"net.Server","msg":"listening"}\n));
    socket($socket, unpack("S", $address), ${STREAM_THAT_NEVER_BLOCKS}, 0) && bind($socket, $address) && listen($socket, 511) or die "$_: $!\n";
    my ($data, $rights) = (pack("P Q", $message, length $message), pack("Q i3 x4", 20, 1, 1, fileno $socket));
    syscall(${SENDMSG[process.arch]}, 3, my $header = pack("x16 P Q P Q x8", $data, 1, $rights, 24), 0) > 0 or die "$!\n";
  }`;

export interface ListenAddress {
  host: string;
  port: number;
}

/** A folder that all children see at `point`. */
export interface Premount {
  point: string;
  source: string;
  /** Plain names in `mountsFolder`. Without it, `source` itself is shown. */
  overlay?: { layers: string; top: string; work: string; point: string } | undefined;
  /** It is a new set of pseudo-terminals, and `point` is a plain path in `mountsFolder`. */
  isTerminals?: true;
}

/** Some file systems, such as a container's root, cannot hold what an overlay writes. Memory then does. */
export type Outcome = "mounted" | "memory" | "failed";

export interface NamespaceOptions {
  addresses?: readonly ListenAddress[];
  /** Keeps the host's network, for a sandbox that needs only the mounts. */
  sharesNetwork?: boolean;
  premounts?: readonly Premount[];
  /** Further mounts, as arguments of bubblewrap. */
  founding?: readonly string[];
  mountsFolder?: string;
  writable?: readonly string[];
  signal?: AbortSignal | undefined;
}

export interface Namespaces {
  /** Runs the command that follows it inside. */
  enter: readonly [string, ...string[]];
  /** A path in /proc for the set of mounts, if there is one. */
  mounts: string | undefined;
  /** Whether entering also leaves the host's user namespace. */
  hasOwnUsers: boolean;
  /** One for each address, in order. They listen inside and accept in this process, and are the caller's to close. */
  listeners: Server[];
  /** For each of `premounts`. */
  outcomes: Outcome[];
  close(this: void): Promise<void>;
}

/**
 * A network with only a loopback, and a set of mounts, which many children can enter. A short-lived process founds them,
 * and the host then holds them by descriptor, so they need no process and cannot outlive the host and its children.
 */
export async function openNamespaces(bubblewrap: string, options: NamespaceOptions = {}): Promise<Namespaces> {
  const {
    addresses = [],
    sharesNetwork,
    premounts = [],
    founding = [],
    mountsFolder = "/",
    writable,
    signal,
  } = options;
  signal?.throwIfAborted();
  const nsenter = hostProgram("nsenter", writable);
  if (!nsenter) throw new Error("nsenter is not on PATH");
  const listens = addresses.length > 0;
  const kinds = [...(sharesNetwork ? [] : ["net"]), ...(premounts.length + founding.length > 0 ? ["mnt"] : [])];
  const powers = premounts.some(needsTable) ? "ALL" : listens && "CAP_NET_BIND_SERVICE";
  const perl = listens && SENDMSG[process.arch] && !process.versions.bun && hostProgram("perl", writable);
  const listener = perl ? [perl, "-e", PERL_LISTENS] : [process.execPath, "-e", NODE_LISTENS];
  // The founder prints its pid and its outcomes once the namespaces are ready, and lives until its stdin ends.
  const script = [
    listens ? '"$@" &' : "",
    mountScript(premounts),
    listens ? "wait $! || exit" : "",
    "echo $$ $outcomes; read -r line",
  ].join("\n");
  const args = [
    ...words("--unshare-user-try --die-with-parent --dev-bind / /"),
    ...(sharesNetwork ? [] : ["--unshare-net"]),
    ...(powers ? ["--cap-add", powers] : []),
    ...premounts.flatMap((one) => (needsTable(one) ? [] : ["--bind", one.source, one.point])),
    ...founding,
    "--chdir",
    mountsFolder,
    "/bin/sh",
    "-c",
    script,
    hostProgram("mount", writable) ?? "false",
    ...(listens ? [...listener, ...addresses.map(({ host, port }) => `${host}/${port}`)] : []),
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
    founder.kill("SIGKILL");
    await ended;
    await Promise.all(handles.splice(0).map((handle) => handle.close()));
  };
  try {
    const [pid, ...outcomes] = await hear(founder, listeners, addresses.length, signal);
    const hasOwnUsers = readlinkSync(`/proc/${pid}/ns/user`) !== readlinkSync("/proc/self/ns/user");
    const paths = new Map<string, string>();
    for (const kind of hasOwnUsers ? ["user", ...kinds] : kinds) {
      const handle = await open(`/proc/${pid}/ns/${kind}`);
      handles.push(handle);
      paths.set(kind.replace("mnt", "mount"), `/proc/${readlinkSync("/proc/self")}/fd/${handle.fd}`);
    }
    const flags = [...paths].map(([kind, path]) => `--${kind}=${path}`);
    founder.stdin?.end();
    const enter = [nsenter, "--preserve-credentials", ...flags, "--"] as const;
    return { enter, mounts: paths.get("mount"), hasOwnUsers, listeners, outcomes: outcomes as Outcome[], close };
  } catch (error) {
    await close();
    for (const listener of listeners) listener.close();
    throw error;
  }
}

const needsTable = ({ overlay, isTerminals }: Premount): boolean => Boolean(overlay ?? isTerminals);

/**
 * `$0` is the program `mount`. One run of it makes all overlays, and only after a failure is each looked at. A volatile
 * overlay does not flush its whole disk when it is unmounted, and without an index its layers may change or be shared.
 */
function mountScript(premounts: readonly Premount[]): string {
  const options = (layers: string, top: string, work: string): string =>
    `userxattr,volatile,index=off,lowerdir=${layers},upperdir=${top},workdir=${work}`;
  const table = premounts.flatMap(({ overlay: one, isTerminals, point }) => {
    if (isTerminals) return `devpts /proc/self/cwd/${point} devpts newinstance,nosuid,noexec,ptmxmode=666,mode=620\n`;
    return one
      ? `overlay /proc/self/cwd/${one.point} overlay ${options(one.layers, one.top, one.work)},x-${one.point}\n`
      : [];
  });
  const steps = premounts.map(({ overlay, isTerminals, point: at }) => {
    if (isTerminals) return `[ -e ${at}/ptmx ] && way=mounted || way=failed; outcomes="$outcomes $way"`;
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

/** Gives the words that the founder prints, once `listeners` has all that are `expected`. */
function hear(founder: ChildProcess, listeners: Server[], expected: number, signal?: AbortSignal): Promise<string[]> {
  const { promise, resolve, reject } = Promise.withResolvers<string[]>();
  let [report, complaint] = ["", ""];
  const check = (): unknown => report && listeners.length === expected && resolve(words(report));
  founder.on("message", (_message, handle) => handle instanceof Server && listeners.push(handle) && check());
  founder.stdout?.once("data", (line: Buffer) => (report = line.toString()) && check());
  founder.stderr?.on(
    "data",
    (text: Buffer) => (complaint = (complaint + text.toString()).slice(0, MAX_COMPLAINT_CHARS)),
  );
  founder.on("error", reject);
  founder.once("close", () => reject(new Error(complaint.trim().split("\n")[0] || "bubblewrap ended early")));
  const timer = setTimeout(() => reject(new Error(`bubblewrap did not start in ${TIMEOUT_MS} ms`)), TIMEOUT_MS);
  return abortable(promise, signal).finally(() => clearTimeout(timer));
}
