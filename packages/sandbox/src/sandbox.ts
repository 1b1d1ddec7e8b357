import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { abortable, describeIssues, isWithin } from "@fairlead/internals";
import { z } from "zod";
import { type Child, launchChild, type StopOptions } from "./child.ts";
import { cleanEnvironment, DEFAULT_PATH, type EnvironmentOptions, withVariables } from "./environment.ts";
import { attempt, SandboxError } from "./errors.ts";
import { createJail, type Grants, isolatedHome, type Jail } from "./jail.ts";
import { canonical, requireFolder, requireProgram } from "./paths.ts";
import { probeIsolation } from "./probe.ts";
import type { SpawnOptions } from "./spawn-child.ts";
import { startWatchdog, type Watchdog } from "./watchdog.ts";

const EXPOSED =
  "Commands can read and change all of your files, session state included, use the network, and read keys from this program's memory";

export type Isolation = "auto" | "required" | "off";

export interface SandboxOptions extends EnvironmentOptions, Grants {
  /** The folder that children work in. Without one they get only a private temporary folder. */
  workspace?: string;
  /** Default "auto": isolate where bubblewrap works, and set `warning` elsewhere. */
  isolation?: Isolation;
  /** Grants the host's network, its loopback included. Default false. */
  network?: boolean;
  /** Masked even inside the workspace. One that does not exist there is created as a folder. */
  hidden?: readonly string[];
  /** Aborts the creation only. */
  signal?: AbortSignal;
}

/** `cwd` is relative to the workspace. Grants and variables add to the sandbox's own. */
export interface SandboxSpawnOptions extends Omit<SpawnOptions, "passEnv">, Grants {}

export interface Sandbox<Workspace extends string | undefined = string | undefined> extends AsyncDisposable {
  readonly isolated: boolean;
  /** What is exposed, and the fix. Show it to the user. It can be set under isolation too. */
  readonly warning: string | undefined;
  /** The workspace's real path, which is the same inside and outside. */
  readonly workspace: Workspace;
  /** The real paths that are masked. */
  readonly hidden: readonly string[];
  /** The host's path of the children's `TMPDIR`. */
  readonly tempDir: string;
  /** Throws a `SandboxError` if the child cannot start. */
  spawn(command: string, args?: readonly string[], options?: SandboxSpawnOptions): Child;
  /** Stops every child, and removes the scratch home and the temporary folder. */
  close(options?: StopOptions): Promise<void>;
}

const names = z.array(z.string()).optional();
/** A loose value must not open the sandbox, as the text "false" would for `network`. */
const accessSchema = z.object({
  network: z.boolean().optional(),
  readable: names,
  writable: names,
  hidden: names,
  passEnv: names,
});

export function createSandbox(options: SandboxOptions & { workspace: string }): Promise<Sandbox<string>>;
export function createSandbox(options?: SandboxOptions): Promise<Sandbox>;
export async function createSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const { error: fault } = accessSchema.safeParse(options);
  if (fault) throw new SandboxError("invalid_option", describeIssues(fault), { cause: fault });
  const { network = false } = options;
  const workspace = options.workspace === undefined ? undefined : requireFolder(options.workspace, "workspace");
  const home = userHome();
  const hidden = (options.hidden ?? []).map((path) => canonical(resolve(workspace ?? "", path)));
  if (workspace && hidden.includes(workspace)) {
    throw new SandboxError(
      "invalid_option",
      `${workspace} cannot be both the workspace and hidden. Keep state in a folder of its own`,
    );
  }
  const { bubblewrap, warning } = await chooseIsolation(options, workspace !== undefined && workspace === home);
  // Under isolation a scratch folder covers the home. The file tools must keep out of it too.
  const isHomeCovered = bubblewrap && workspace && home && home !== workspace && isWithin(home, workspace);

  const root = realpathSync(mkdtempSync(join(tmpdir(), "fairlead-sandbox-")));
  const scratch = { home: join(root, "home"), tmp: join(root, "tmp") };
  const defaults = bubblewrap
    ? { HOME: isolatedHome(home), TMPDIR: "/tmp" }
    : { TMPDIR: scratch.tmp, ...(workspace ? {} : { HOME: scratch.home }) };
  const env = cleanEnvironment(options, { network: network || !bubblewrap, defaults });
  let jail: Jail | undefined;
  let watchdog: Watchdog;
  try {
    for (const folder of Object.values(scratch)) mkdirSync(folder);
    if (bubblewrap)
      jail = createJail({ ...options, bubblewrap, home, scratch, hidden: [...hidden, root], network, env });
    watchdog = startWatchdog(root);
  } catch (error) {
    rmSync(root, { recursive: true, force: true });
    throw error;
  }

  const children = new Set<Child>();
  let closing: Promise<void> | undefined;

  function spawn(command: string, args: readonly string[] = [], given: SandboxSpawnOptions = {}): Child {
    if (closing) throw new SandboxError("closed", `Cannot start "${command}": the sandbox is closed`);
    const named = given.cwd === undefined ? workspace : resolve(workspace ?? "", given.cwd);
    const cwd = named === undefined ? undefined : requireFolder(named, "working folder");
    const childEnv = withVariables(env, given.env);
    const argv = [requireProgram(command, childEnv.PATH ?? DEFAULT_PATH, cwd ?? scratch.tmp), ...args] as const;
    const child = launchChild({
      argv: jail ? jail(argv, cwd, given) : argv,
      cwd: cwd ?? scratch.tmp,
      env: childEnv,
      stdio: given.stdio,
      isolated: jail !== undefined,
      watchdog,
    });
    children.add(child);
    void child.exited.then(() => children.delete(child));
    return child;
  }

  async function shutDown(stopOptions?: StopOptions): Promise<void> {
    await Promise.all([...children].map((child) => child.stop(stopOptions)));
    await watchdog.close();
    await rm(root, { recursive: true, force: true, maxRetries: 3 }); // In case the watchdog was killed.
  }

  const close = (stopOptions?: StopOptions): Promise<void> => (closing ??= shutDown(stopOptions));
  return {
    isolated: jail !== undefined,
    warning,
    workspace,
    hidden: isHomeCovered ? [...hidden, home] : hidden,
    tempDir: scratch.tmp,
    spawn,
    close,
    [Symbol.asyncDispose]: () => close(),
  };
}

async function chooseIsolation(
  { isolation = "auto", signal }: SandboxOptions,
  isHomeExposed: boolean,
): Promise<{ bubblewrap?: string; warning?: string }> {
  signal?.throwIfAborted();
  if (!["auto", "required", "off"].includes(isolation)) {
    throw new SandboxError("invalid_option", `Isolation must be "auto", "required" or "off", not "${isolation}"`);
  }
  if (isolation === "off") return { warning: `Isolation is off. ${EXPOSED}. Set isolation to "auto" to prevent that.` };
  const support = await abortable(probeIsolation(), signal);
  if (!support.available) {
    if (isolation === "auto")
      return { warning: `There is no isolation: ${support.reason}. ${EXPOSED}. ${support.fix}.` };
    throw new SandboxError("isolation_unavailable", `Isolation is required, but ${support.reason}. ${support.fix}`);
  }
  if (!isHomeExposed) return { bubblewrap: support.bubblewrap };
  const warning =
    "The workspace is your home folder, so commands can read and change all of it, keys included. Work in a project folder instead.";
  if (isolation === "required") throw new SandboxError("workspace_too_wide", warning);
  return { bubblewrap: support.bubblewrap, warning };
}

/** Containers often give a user `/` or `/tmp` as a home, and service accounts a system folder. */
function userHome(): string | undefined {
  const named = attempt(homedir);
  const home = named && isAbsolute(named) ? canonical(resolve(named)) : undefined;
  return home && !/^\/(tmp|dev(\/.*)?|(usr\/)?s?bin)?$/.test(home) ? home : undefined;
}
