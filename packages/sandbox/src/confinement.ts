import { resolve } from "node:path";
import { notify } from "@fairlead/internals";
import { SandboxError } from "./errors.ts";
import type { SandboxEvent } from "./events.ts";
import { Explainer } from "./explain.ts";
import { NO_ACCESS } from "./git/access.ts";
import { type GitOversight, overseeGit } from "./git/guard/oversight.ts";
import { type GitProject, studyProject } from "./git/project.ts";
import { writeGitSettings } from "./git/settings.ts";
import { createJail, type Grants, isolatedHome, type JailOptions } from "./jail.ts";
import type { Cgroup } from "./limits/cgroup.ts";
import { applyLimits } from "./limits/limits.ts";
import { type Bind, bindsFor, locate, pathInside, type StandIn } from "./mounts.ts";
import type { HostRefusal, HostRule } from "./network/allowlist.ts";
import { openPrivateNetwork, type PrivateNetwork } from "./network/private-network.ts";
import { copyRegistrySettings } from "./network/registries.ts";
import type { Labels, Notice } from "./notices.ts";
import type { SandboxOptions } from "./options.ts";
import { outsideLinkNotices } from "./outside-links.ts";
import { canonical } from "./paths.ts";
import { writePnpmSettings } from "./pnpm.ts";
import { sandboxVariables } from "./variables.ts";

type Command = readonly [string, ...string[]];

/** The folders and settings that a sandbox is built from. All paths are real. */
export interface Site {
  workspace: string | undefined;
  /** Undefined without isolation. */
  standIn: StandIn | undefined;
  home: string | undefined;
  /** The workspace and the writable grants. */
  writable: readonly string[];
  readOnly: readonly string[];
  hidden: readonly string[];
  /** The sandbox's own folder, which children cannot see. */
  root: string;
  tracesWrites(): Promise<boolean>;
  scratch: JailOptions["scratch"];
  cgroups: readonly Cgroup[];
  /** Undefined without isolation. */
  bubblewrap?: string;
  sharingFault?: string;
  rules: readonly HostRule[];
  labels: Labels;
}

export interface Confinement {
  env: Record<string, string>;
  binds: Bind[];
  notices: Notice[];
  briefing: string[];
  /** Gives the command line that runs `argv` with the sandbox's network, mounts and limits. */
  wrap(argv: Command, cwd: string | undefined, grants: Grants): Command;
  watch(this: void): (output: string) => string[];
  oversight: GitOversight | undefined;
  changedGitFiles(this: void): string[];
  close(): Promise<void>;
}

/** Puts together what the children of one sandbox run under: its network, its view of files and git, and its limits. */
export async function confine(options: SandboxOptions, site: Site): Promise<Confinement> {
  const { workspace, home, scratch, bubblewrap, rules, labels } = site;
  const narrowness = rules.length > 0 ? "narrow" : "off";
  const reach = options.network || !bubblewrap ? "open" : narrowness;
  const explainer = new Explainer(reach, labels);
  const onRefusal = (refusal: SandboxEvent): void => {
    explainer.refused(refusal);
    notify(options.onEvent, refusal);
  };
  const opening = openNetwork(options, site, onRefusal);
  const isGuarded = bubblewrap !== undefined && workspace !== undefined && !options.allowGitHooks;
  const close = async (): Promise<void> => await (await opening.catch(() => undefined))?.close();

  try {
    const [network, git, isTraced] = await Promise.all([
      opening,
      study(options, site),
      isGuarded && site.tracesWrites(),
    ]);
    options.signal?.throwIfAborted();
    const repository = (bubblewrap && git?.access) || NO_ACCESS;
    const writable = [...site.writable, ...repository.writable];
    const inside = bubblewrap && isolatedHome(home);
    const env = sandboxVariables(options, { isolatedHome: inside, scratch, reach, proxyVariables: network?.env });
    if (inside && git) writeGitSettings(git.settings, scratch.home);
    if (inside && workspace && reach !== "off")
      copyRegistrySettings({ home: inside, scratchHome: scratch.home, writable });
    const sharesNetwork = reach === "open" || network !== undefined;
    const grants = { readable: options.readable, writable: options.writable };
    const plan = { ...site, drafts: site.root, isTraced, label: labels.allowGitHooks, onRefusal };
    const oversight = isGuarded && git ? overseeGit({ ...plan, workspace, project: git }) : undefined;
    const view = {
      readOnly: [...site.readOnly, ...(oversight?.readOnly ?? [])],
      maskedAs: git?.maskedAs,
      pnpmStore:
        inside && workspace && writePnpmSettings({ workspace, home: inside, scratchHome: scratch.home, writable }),
    };
    const jail = bubblewrap
      ? createJail({ ...site, ...grants, ...view, sharesNetwork, reach, bubblewrap, repository, env })
      : undefined;
    const limits = applyLimits(options, { ...site, writable, hasOwnUsers: network?.hasOwnUsers ?? false });
    const prefix = [...limits.join, ...(network?.enter ?? []), ...limits.restrict];

    const notices = [repository.notice ?? [], networkNotices(options, site)].flat();
    if (jail && inside && workspace) {
      const isVisible = (path: string): boolean => {
        const bind = locate(pathInside(path, site.standIn), jail.binds, [])?.bind;
        return bind !== undefined && !bind.scratch;
      };
      notices.push(...outsideLinkNotices({ workspace, home: inside, isVisible, labels }));
    }
    return {
      env,
      binds: jail?.binds ?? plainBinds(options, site),
      notices,
      briefing: [...notices.map(({ forModel }) => forModel), repository.caveat].filter((line) => line !== undefined),
      wrap(argv, cwd, own) {
        const [program = argv[0], ...args] = [...prefix, ...(jail?.wrap(argv, cwd, own) ?? argv)];
        return [program, ...args];
      },
      watch() {
        const checks = [explainer.watch(repository), limits.watch()];
        return (output) => checks.flatMap((check) => check(output));
      },
      oversight,
      changedGitFiles: git?.changedFiles ?? (() => []),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

async function study(
  { repo = false, readable = [], signal }: SandboxOptions,
  site: Site,
): Promise<GitProject | undefined> {
  const { workspace } = site;
  if (workspace === undefined) return undefined;
  const real = readable.map((path) => canonical(resolve(path)));
  return await studyProject({ ...site, workspace, isGranted: repo, readable: real, signal });
}

/** Undefined where children have the host's network, or each has one of its own. */
async function openNetwork(
  { network, resolveHost, maxProcesses, signal }: SandboxOptions,
  { workspace, bubblewrap, sharingFault, rules, writable, labels }: Site,
  onRefusal: (refusal: HostRefusal) => void,
): Promise<PrivateNetwork | undefined> {
  if (!bubblewrap || network) return undefined;
  if (sharingFault && rules.length > 0) {
    const message = `Cannot honour ${labels.allowHosts}: commands cannot enter a private network here (${sharingFault})`;
    throw new SandboxError("isolation_unavailable", message);
  }
  // A sandbox with no workspace holds one program, such as a runner, which should start as soon as it can.
  if (sharingFault || (workspace === undefined && rules.length === 0 && maxProcesses === undefined)) return undefined;
  return await openPrivateNetwork(bubblewrap, {
    rules,
    resolveHost,
    label: labels.allowHosts,
    onRefusal,
    writable,
    signal,
  });
}

function networkNotices(
  { network }: SandboxOptions,
  { workspace, bubblewrap, sharingFault, rules, labels }: Site,
): Notice[] {
  if (!bubblewrap)
    return rules.length > 0 ? [{ message: `Without isolation, nothing enforces ${labels.allowHosts}` }] : [];
  if (sharingFault && workspace && !network) {
    const message = `Commands cannot share a loopback here, so one cannot reach another's server (${sharingFault})`;
    return [
      { message, forModel: "Each command has a loopback of its own: start a server and its client in one command." },
    ];
  }
  const message = `Inside the sandbox, localhost is its own loopback. For a port of this machine, give ${labels.allowHosts} 127.0.0.1:PORT`;
  const isMisnamed = rules.some(({ host, port }) => host === "localhost" || (host === "127.0.0.1" && !port));
  return isMisnamed && !rules.some(({ host, port }) => host === "127.0.0.1" && port) ? [{ message }] : [];
}

/** Without isolation nothing is mounted, and these only bound the file tools. */
function plainBinds({ readable = [], writable = [] }: Grants, { workspace, scratch }: Site): Bind[] {
  const absolute = (paths: readonly string[]): string[] => paths.map((path) => resolve(path));
  const open = bindsFor(absolute([workspace ?? [], scratch.tmp, writable].flat()), true);
  const readOnly = bindsFor(absolute(readable), false).filter(({ target }) => !locate(target, open, []));
  return [...open, ...readOnly];
}
