import { join, relative, resolve } from "node:path";
import { isWithin, messageOf, notify } from "@fairlead/internals";
import { cleanEnvironment } from "@fairlead/internals/children";
import type { Child } from "./child.ts";
import { SandboxError } from "./errors.ts";
import type { SandboxEvent } from "./events.ts";
import { Explainer } from "./explain.ts";
import { NO_ACCESS } from "./git/access.ts";
import { type GitOversight, overseeGit } from "./git/guard/oversight.ts";
import { type GitProject, studyProject } from "./git/project.ts";
import { writeGitSettings } from "./git/settings.ts";
import { type Groundwork, planGroundwork } from "./groundwork.ts";
import { findOpenFiles } from "./isolated-program.ts";
import { type ChildGrants, createJail, type Grants, isolatedHome, type JailOptions, toolchainBinds } from "./jail.ts";
import { maskRunning } from "./late-masks.ts";
import type { Cgroup } from "./limits/cgroup.ts";
import { applyLimits } from "./limits/limits.ts";
import { mountIn } from "./mount-in.ts";
import { type Bind, bindsFor, locate, pathInside, type StandIn } from "./mounts.ts";
import type { HostRule } from "./network/allowlist.ts";
import { type Credential, gitCredentials } from "./network/credentials.ts";
import type { NamespaceOptions } from "./network/namespace.ts";
import { openPrivateNetwork, type PrivateNetwork, placeProxy, type ProxyPlace } from "./network/private-network.ts";
import type { ProxyOptions } from "./network/proxy.ts";
import { HostQuestions } from "./network/questions.ts";
import { usersCertificates, writeTrust } from "./network/trust.ts";
import type { Labels, Notice } from "./notices.ts";
import type { SandboxOptions } from "./options.ts";
import { outsideLinkNotices } from "./outside-links.ts";
import { canonical } from "./paths.ts";
import { objectionTo, type Protection } from "./protection.ts";
import { COPIES, type SystemView, systemView } from "./system.ts";
import { proxyIn, writeToolchainFiles } from "./toolchains/apply.ts";
import { type Caches, openCaches } from "./toolchains/caches.ts";
import { HardLinks } from "./toolchains/hard-links.ts";
import type { Tracing } from "./trace/tracer.ts";
import { User } from "./toolchains/user.ts";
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
  /** A setuid bubblewrap gives no one the power to mount. */
  isSetuid: boolean;
  rules: readonly HostRule[];
  credentials: readonly Credential[];
  labels: Labels;
}

export interface Confinement {
  env: Record<string, string>;
  binds: Bind[];
  notices: Notice[];
  briefing: string[];
  /** Gives the command line that runs `argv` with the sandbox's network, mounts and limits. */
  wrap(argv: Command, cwd: string | undefined, grants: ChildGrants, gate: number | undefined): Command;
  refreshCaches(children: readonly Child[], hidden: readonly string[]): Promise<void>;
  /** Brings up to date what shows in place of these hidden paths. */
  prepareMasks(paths: readonly string[]): Promise<void>;
  /** Masks each of these that a running child can see. */
  mask(child: Child, paths: readonly string[]): Promise<void>;
  protect(this: void, protection: Protection): void;
  watch(this: void): (output: string) => string[];
  /** Call it just before a child starts. Its program must not run before `ready` has resolved. */
  oversee(onWrite: Tracing["onWrite"]): Partial<ReturnType<GitOversight["oversee"]>> & { ready?: Promise<unknown> };
  checkWrite: GitOversight["checkWrite"] | undefined;
  questions: HostQuestions | undefined;
  changedGitFiles(this: void): string[];
  close(): Promise<void>;
}

/** Puts together what the children of one sandbox run under: its network, its view of files and git, and its limits. */
export async function confine(options: SandboxOptions, site: Site): Promise<Confinement> {
  const { workspace, home, scratch, bubblewrap, sharingFault, rules, credentials, labels } = site;
  refuseUnenforced(options, site);
  const canAsk = bubblewrap && !sharingFault && !options.network;
  const questions = canAsk && options.approveHost ? new HostQuestions(options.approveHost) : undefined;
  const narrowness = rules.length > 0 || questions ? "narrow" : "off";
  const reach = options.network || !bubblewrap ? "open" : narrowness;
  const explainer = new Explainer(reach, labels);
  const onRefusal = (refusal: SandboxEvent): void => {
    explainer.refused(refusal);
    notify(options.onEvent, refusal);
  };
  const hasProject = bubblewrap !== undefined && workspace !== undefined;
  const isGuarded = hasProject && !options.allowGitHooks;
  const inside = bubblewrap && isolatedHome(home);
  const userWith = (writable: readonly string[]): User =>
    new User({ home: isolatedHome(home), workspace: workspace ?? scratch.tmp, writable, credentials });
  const trusted = credentials.length > 0 ? usersCertificates(userWith(site.writable)) : undefined;
  const interceptor =
    trusted && (await (await import("./network/intercept.ts")).createInterceptor(credentials, trusted));
  const { toolchains = [], caching } =
    inside && workspace ? openToolchains(options, site, userWith(site.writable)) : {};
  const proxy = reach === "narrow" ? placeProxy(rules, options.publish ?? []) : undefined;
  const copies = join(site.root, "etc");
  const system = bubblewrap ? systemView(reach === "open", workspace && copies) : undefined;
  const groundwork = system && !site.isSetuid && !sharingFault ? layOut(options, site, system, toolchains) : undefined;
  const caches = await caching;
  const premounts = groundwork && [...(caches?.premounts ?? []), groundwork.terminals];
  const mounts = { premounts, founding: groundwork?.founding };
  const opening = openNetwork(options, site, { ...mounts, proxy, questions, interceptor, onRefusal });
  // It is awaited last, so that all else is done while its founder works.
  opening.catch(() => {});
  const closing = new AbortController();
  let links: HardLinks | undefined;
  const close = async (): Promise<void> => {
    closing.abort();
    await (await opening.catch(() => undefined))?.close();
    await Promise.all([caches?.close(), links?.idle()]);
  };

  try {
    const [git, isTraced] = await Promise.all([study(options, site), isGuarded && site.tracesWrites()]);
    options.signal?.throwIfAborted();
    const repository = (bubblewrap && git?.access) || NO_ACCESS;
    const writable = [...site.writable, ...repository.writable];
    const user = workspace === undefined ? undefined : userWith(writable);
    const trust =
      trusted &&
      interceptor &&
      writeTrust([interceptor.certificate, ...trusted], { home: isolatedHome(home), scratchHome: scratch.home });
    const surroundings = { isolatedHome: inside, scratch, user, writable, credentials, trust };
    const env = sandboxVariables(options, {
      ...surroundings,
      reach,
      isOffline: reach !== "open" && rules.length === 0,
      proxyVariables: proxy?.env,
    });
    if (inside && git) writeGitSettings(git.settings, gitCredentials(credentials), scratch.home);
    const unread = inside && user ? await writeToolchainFiles(user, scratch.home, proxyIn(env)) : [];
    const network = await opening;
    const sharesNetwork = reach === "open" || network !== undefined;
    const grants = { readable: options.readable, writable: options.writable };
    const plan = { ...site, drafts: site.root, isTraced, label: labels.allowGitHooks, onRefusal };
    const oversight = isGuarded && git ? overseeGit({ ...plan, workspace, project: git }) : undefined;
    const maskedAs = new Map<string, string>();
    const prepareMasks: Confinement["prepareMasks"] = async (paths) => {
      for (const [path, cover] of (system && (await git?.standInsFor(paths, copies))) ?? []) maskedAs.set(path, cover);
    };
    await prepareMasks(site.hidden);
    const view = {
      readOnly: [...site.readOnly, ...(oversight?.readOnly ?? [])],
      maskedAs,
      caches: await caches?.view(network?.outcomes ?? []),
      toolchains,
      groundwork,
      hasTerminals: network?.outcomes.at(-1) === "mounted",
      localRegistries: user?.localRegistries ?? [],
    };
    const masked = [...site.hidden, ...view.readOnly];
    links = hasProject && user ? new HardLinks(user, site.writable, masked, closing.signal) : undefined;
    let protection: Protection | undefined;
    let covering: Promise<unknown> | undefined;
    const holdChildren = async (work: Promise<unknown> | undefined): Promise<void> => {
      covering = work;
      await work?.then(() => covering === work && (covering = undefined)).catch(() => {});
    };
    void holdChildren(view.caches?.ready);
    const jail =
      bubblewrap && system
        ? createJail({ ...site, ...grants, ...view, system, sharesNetwork, reach, bubblewrap, repository, env })
        : undefined;
    const limits = applyLimits(options, {
      ...site,
      writable,
      hasOwnUsers: !options.network && (network?.hasOwnUsers ?? false),
    });

    const notices = [repository.notice ?? [], networkNotices(options, site), view.caches?.notices ?? [], unread].flat();
    if (jail && inside && workspace) {
      const isVisible = (path: string): boolean => {
        const bind = locate(pathInside(path, site.standIn), jail.binds, [])?.bind;
        return bind !== undefined && (!bind.scratch || bind.beneath !== undefined);
      };
      notices.push(...outsideLinkNotices({ workspace, home: inside, isVisible, labels }));
    }
    return {
      env,
      binds: jail?.binds ?? plainBinds(options, site),
      notices,
      briefing: [...notices.map(({ forModel }) => forModel), repository.caveat].filter((line) => line !== undefined),
      wrap(argv, cwd, own, gate) {
        const prefix = [...limits.join, ...(network?.enter ?? []), ...limits.restrict];
        const [program = argv[0], ...args] = [...prefix, ...(jail?.wrap(argv, cwd, own, gate) ?? argv)];
        return [program, ...args];
      },
      refreshCaches(children, hidden) {
        const runInside = async (script: [string, ...string[]]): Promise<boolean> =>
          !!bubblewrap && !!network?.mounts && mountIn(network.mounts, script, { bubblewrap, writable });
        const openFiles = (): string[] => children.flatMap(({ pid }) => findOpenFiles(pid));
        return holdChildren(
          caches?.refresh({ isStill: isTraced || children.length === 0, hidden, openFiles, runInside }),
        );
      },
      prepareMasks,
      async mask(child, paths) {
        if (!jail || !bubblewrap) return;
        await covering?.catch(() => {});
        const masks = paths.flatMap((source) => {
          const shown = jail.binds.filter((bind) => isWithin(source, bind.source));
          const targets = new Set([source, ...shown.map((bind) => join(bind.target, relative(bind.source, source)))]);
          const cover = maskedAs.get(source)?.replace(copies, COPIES);
          return [...targets].map((target) => ({ source, target, cover }));
        });
        await maskRunning(child, masks, { bubblewrap, writable });
      },
      protect: (given) => void (protection = given),
      watch() {
        const checks = [explainer.watch(repository), limits.watch()];
        return (output) => checks.flatMap((check) => check(output));
      },
      oversee(onWrite) {
        const isScreened = links && (isTraced || onWrite);
        const works = [covering, isScreened ? undefined : links?.sweep()].filter((work) => work !== undefined);
        const ready = works.length > 0 ? Promise.all(works) : undefined;
        ready?.catch(
          (error: unknown) =>
            closing.signal.aborted ||
            onRefusal({
              type: "cache_fault",
              message: `The command was not started, to protect the user's package caches: ${messageOf(error)}`,
            }),
        );
        const { screen: guard, afterExit } = oversight?.oversee(onWrite) ?? {};
        const screen: Tracing["screen"] = (intent) => {
          const message = protection && objectionTo(intent, protection);
          if (!message) return links?.screen(intent)?.then((ruling) => ruling ?? guard?.(intent)) ?? guard?.(intent);
          onRefusal({ type: "write_refused", message });
          return Promise.resolve("EPERM");
        };
        return { screen: isScreened ? screen : undefined, afterExit, ready };
      },
      checkWrite: oversight?.checkWrite,
      questions,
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

function refuseUnenforced({ network, publish = [] }: SandboxOptions, site: Site): void {
  const { bubblewrap, sharingFault, rules, credentials, labels } = site;
  if (credentials.length > 0 && !bubblewrap) {
    const message = `Cannot honour ${labels.secrets}: without isolation, commands could read the value. To hand it over, give ${labels.passEnv}`;
    throw new SandboxError("isolation_unavailable", message);
  }
  const needy = credentials.length > 0 ? "secrets" : rules.length > 0 ? "allowHosts" : publish.length > 0 && "publish";
  if (!bubblewrap || network || !sharingFault || !needy) return;
  const message = `Cannot honour ${labels[needy]}: commands cannot enter a private network here (${sharingFault})`;
  throw new SandboxError("isolation_unavailable", message);
}

function openToolchains(
  options: SandboxOptions,
  site: Site,
  user: User,
): { toolchains?: Bind[]; caching?: Promise<Caches> } {
  const { writable, network } = options;
  const env = cleanEnvironment(options);
  const { UV_PYTHON_INSTALL_DIR } = process.env;
  const toolchains = toolchainBinds({ ...site, writable }, { UV_PYTHON_INSTALL_DIR, ...env });
  const caching = openCaches(user, {
    ...site,
    scratchHome: site.scratch.home,
    original: pathInside(user.workspace, site.standIn),
    readable: readablePaths(options),
    toolchains,
    searchPath: env.PATH ?? "",
    isOffline: !network && site.rules.length === 0,
    onHidden: (message) => notify(options.onEvent, { type: "cache_fault", message }),
  });
  return { toolchains, caching };
}

function readablePaths({ readable = [] }: Grants): string[] {
  return readable.flatMap((path) => [resolve(path), canonical(resolve(path))]);
}

/** A sandbox with no workspace holds one program, which would gain nothing. */
function layOut(options: Grants, site: Site, system: SystemView, toolchains: Bind[]): Groundwork | undefined {
  if (!site.workspace) return undefined;
  const granted = [pathInside(site.workspace, site.standIn), ...site.writable, ...readablePaths(options)];
  const ground = { ...site, home: isolatedHome(site.home), granted };
  return planGroundwork(system, toolchains, ground);
}

/** Undefined where children share nothing: they have the host's network and no mounts, or each has a network of its own. */
async function openNetwork(
  { network = false, publish = [], resolveHost, maxProcesses, signal }: SandboxOptions,
  { workspace, root, bubblewrap, sharingFault, rules, writable, labels }: Site,
  ways: Pick<ProxyOptions, "questions" | "interceptor" | "onRefusal"> &
    Pick<NamespaceOptions, "premounts" | "founding"> & { proxy: ProxyPlace | undefined },
): Promise<PrivateNetwork | undefined> {
  if (!bubblewrap || sharingFault || (network && !ways.founding)) return undefined;
  // A sandbox with no workspace holds one program, such as a runner, which should start as soon as it can.
  if (!workspace && rules.length + publish.length === 0 && !ways.questions && !maxProcesses) return undefined;
  return await openPrivateNetwork(bubblewrap, {
    ...ways,
    rules,
    resolveHost,
    label: labels.allowHosts,
    publish: { ports: network ? [] : publish, label: labels.publish },
    sharesNetwork: network,
    mountsFolder: root,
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
