import { execFile } from "node:child_process";
import { messageOf } from "@fairlead/internals";
import { hostProgram, readSmallText } from "@fairlead/internals/host-files";
import { fetchBubblewrap, howToInstall } from "./bubblewrap.ts";
import type { Installing } from "./events.ts";
import { openNamespaces } from "./network/namespace.ts";
import { namespaceArguments, systemView } from "./system.ts";

const PROBE_TIMEOUT_MS = 15_000;
const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
/** What bubblewrap says when AppArmor gives it a namespace, but no capability in it. */
const APPARMOR_SYMPTOM = /setting up uid map: Permission denied|RTM_NEWADDR: Operation not permitted/;
const APPARMOR_FIX =
  "AppArmor restricts user namespaces, as on Ubuntu 24.04. Give bubblewrap its profile: " +
  "`sudo apt install apparmor-profiles && " +
  "sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && " +
  "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`";
/** Linux refuses a new /proc where parts of the present one are covered. */
const MASKED_PROC_SYMPTOM = /mount(ing)? proc/i;
const MASKED_PROC_FIX =
  "This container masks parts of /proc, so no other can be mounted. Start it with Docker's " +
  "`--security-opt systempaths=unconfined`, Podman's `--security-opt unmask=ALL` or Kubernetes' `procMount: Unmasked`";
/** No other build of bubblewrap would do better. */
const SYSTEM_SYMPTOM = /namespace|uid map|Permission denied|not permitted/i;
const GENERAL_FIX = "Allow it to create user namespaces: in a container, through its security options";

export type IsolationSupport =
  { available: true; bubblewrap: string } | { available: false; reason: string; fix: string };

export interface Probe {
  support: IsolationSupport;
  /** Why children cannot share a private network, if isolation works and that does not. */
  sharingFault?: string;
}

const probes = new Map<string, Promise<Probe>>();

/** Whether bubblewrap works here. If the machine has none, micromamba is asked for one. Each is tried once per process. */
export async function probeIsolation(): Promise<IsolationSupport> {
  return (await probe()).support;
}

/** No program in `writable` is run. */
export async function probe(
  writable: readonly string[] = [],
  onInstalling?: (event: Installing) => void,
): Promise<Probe> {
  const lacking = (reason: string, fix: string): Probe => ({ support: { available: false, reason, fix } });
  if (process.platform !== "linux")
    return lacking("isolation needs Linux", "Run in a Linux container or virtual machine");
  const tryOnce = (bubblewrap: string): Promise<Probe> => {
    const probing = probes.get(bubblewrap) ?? tryOut(bubblewrap, writable);
    probes.set(bubblewrap, probing);
    return probing;
  };
  const own = hostProgram("bwrap", writable);
  const tried = own === undefined ? undefined : await tryOnce(own);
  if (tried && (tried.support.available || SYSTEM_SYMPTOM.test(tried.support.reason))) return tried;
  const missing = "bubblewrap (bwrap) is not on PATH";
  try {
    const fetched = await fetchBubblewrap(writable, onInstalling);
    if (fetched !== undefined) return await tryOnce(fetched);
    return tried ?? lacking(missing, `${howToInstall()}, or put micromamba on PATH, which then fetches it`);
  } catch (error) {
    const why = messageOf(error).trim().split("\n").at(-1);
    return tried ?? lacking(`${missing}, and micromamba could not fetch it (${why})`, howToInstall());
  }
}

async function tryOut(bubblewrap: string, writable: readonly string[]): Promise<Probe> {
  const jailed = (sharesNetwork: boolean): string[] => [
    ...namespaceArguments(sharesNetwork),
    ...systemView().mounts.flat(),
    "/bin/sh",
    "-c",
    ":",
  ];
  const sharingFault = await openNamespaces(bubblewrap, { writable }).then((namespace) => {
    const [nsenter, ...flags] = namespace.enter;
    return complaintOf(nsenter, [...flags, bubblewrap, ...jailed(true)]).finally(() => namespace.close());
  }, messageOf);
  const fault = sharingFault && (await complaintOf(bubblewrap, jailed(false)));
  if (!fault) return { support: { available: true, bubblewrap }, sharingFault };
  const isAppArmor = APPARMOR_SYMPTOM.test(fault) || readSmallText(APPARMOR_SWITCH) === "1";
  const reason = `bubblewrap does not work here (${fault})`;
  const fix = MASKED_PROC_SYMPTOM.test(fault) ? MASKED_PROC_FIX : isAppArmor ? APPARMOR_FIX : GENERAL_FIX;
  return { support: { available: false, reason, fix } };
}

/** Undefined if the program succeeds. */
function complaintOf(program: string, args: string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    const options = { cwd: "/", env: {}, timeout: PROBE_TIMEOUT_MS, killSignal: "SIGKILL" } as const;
    execFile(program, args, options, (error, _stdout, stderr) =>
      resolve(error ? stderr.trim().split("\n")[0] || `it ended with ${error.signal ?? error.code}` : undefined),
    );
  });
}
