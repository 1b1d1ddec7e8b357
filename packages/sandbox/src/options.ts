import { describeIssues } from "@fairlead/internals";
import { z } from "zod";
import type { EnvironmentOptions } from "./environment.ts";
import { invalid } from "./errors.ts";
import type { SandboxEvent } from "./events.ts";
import type { Grants } from "./jail.ts";
import { type HostRule, isLoopbackAddress, parseHostRule } from "./network/allowlist.ts";
import { parseSecrets, type SecretGrant } from "./network/credentials.ts";
import type { ApproveHost } from "./network/questions.ts";
import type { StandIn } from "./mounts.ts";
import { type Labels, type SandboxLabels, withDefaultLabels } from "./notices.ts";

const LEAST_MEMORY_MIB = 16;
const LEAST_PROCESSES = 8;
const MOST_PROCESSES = 2 ** 22;

export type Isolation = "auto" | "required" | "off";

export interface SandboxOptions extends EnvironmentOptions, Grants {
  /**
   * The folder that children work in, at the same path inside. Without one they get only a private temporary folder.
   */
  workspace?: string;
  /**
   * For a workspace that is a copy, or is in one: isolated children see the folder `copy` at the path `original`, and
   * do not see the original. So absolute paths in it, as in a Python virtual environment, lead to the copy. Without
   * isolation, the file tools take the original's paths for the copy's, and `bash` refuses them.
   */
  standIn?: StandIn | undefined;
  /** Default "required". "auto" goes on without where bubblewrap does not work, and sets `warning`. */
  isolation?: Isolation;
  /**
   * Grants the repository that the workspace is part of: the rest of its tree to read, and its git folder to write.
   * Without it, git fails in a subfolder of a repository and in a submodule, and cannot commit in a linked worktree.
   *
   * - To change files outside a subfolder, as an install into the root of an npm workspace does, children also need the
   *   checkout's top folder in `writable`. So does a `--separate-git-dir`.
   * - A `.git` file counts only if its git folder points back to this checkout. A repository that holds the whole home
   *   is never granted.
   * - Children get the identity, ignore, attributes and template files that the user's git (2.26 or later) uses in the
   *   workspace, and settings for line endings, merges, rebases and LFS. They get no credentials, aliases, URL
   *   rewrites, global hooks or signing.
   * - Other linked worktrees show as empty folders, so that git does not prune them. A child that is running when one
   *   is added can still prune that one.
   */
  repo?: boolean;
  /**
   * Lets children change git's hooks, and the settings that name programs. Your own git then runs them, unisolated.
   *
   * Without it, each write is traced and judged before it happens: at any depth, in new repositories, and if the host
   * is killed. That covers `core.hooksPath`, includes, links' targets, scripts that hooks or settings name, and
   * lefthook's and pre-commit's files. A hook that a command removes is put back, unless the repository went too, and
   * an unfinished rebase loses its `exec` lines. On Linux 5.9 or later, a tracked hook can still become any version
   * that was committed before the sandbox began, so checkouts work.
   *
   * Where writes cannot be traced, the hooks and settings that exist at the start are read-only. Any that appear where
   * `changedGitFiles` looks are renamed to end in `.withheld.sample` when the child ends.
   */
  allowGitHooks?: boolean;
  /**
   * Grants the host's network, with its loopback and abstract Unix sockets, and its proxy variables that hold no
   * password. Default false.
   */
  network?: boolean;
  /**
   * Grants only these, through a proxy: `HOST`, `*.DOMAIN` or an address, with `:PORT` or else for ports 80 and 443.
   * `127.0.0.1:PORT` makes that port of the host appear at the same address inside. `*.DOMAIN` does not cover `DOMAIN`
   * itself. It needs `nsenter`, from util-linux.
   *
   * The proxy resolves a name once, within 10 s, and connects only to the addresses that it checked. A loopback,
   * private or link-local one needs a grant of its own. It refuses with a 403, and takes 256 connections at once, with
   * a buffer of 512 KiB each. It goes on through the host's `HTTP_PROXY`, `HTTPS_PROXY` or `ALL_PROXY`, subject to
   * `NO_PROXY`, and leaves to that proxy a name that it cannot resolve within 2 s.
   */
  allowHosts?: readonly string[];
  /**
   * Asked about a host that has no grant, while the connection waits. The answer holds until the next child starts, and
   * `signal` aborts if the latest one ends first.
   */
  approveHost?: ApproveHost | undefined;
  /**
   * Each is `NAME=HOST[:PORT][,HOST…]`, and grants those hosts. Children get a stand-in as `$NAME`, and their requests
   * to those hosts get the real value, which is that of `env` or else of the host's variable. The proxy checks their
   * certificates against the roots that the user trusts. A name that resolves to a private address needs that address
   * in `allowHosts` too. Git's user name is the remote's, or else `x-access-token`. A WebSocket's message from such a
   * host may have 64 MiB.
   */
  secrets?: readonly string[];
  /**
   * Ports of the sandbox's loopback that appear on the host's. Each takes 256 connections at once. One more Node
   * process relays them.
   */
  publish?: readonly number[];
  /** Gives the addresses of a name in `allowHosts`. Default: the system's resolver. */
  resolveHost?(this: void, host: string): Promise<readonly string[]>;
  /** Paths in a writable folder that children cannot change, such as code that the host runs. */
  readOnly?: readonly string[];
  /**
   * Masked even inside the workspace. One that does not exist there is created as a folder. They are relative to the
   * workspace. A file that git tracks shows its staged content, and in a folder such files cannot be read, so `git add -A` fails.
   */
  hidden?: readonly string[];
  /** Where its private folders are made. Default: the system's temporary folder. */
  scratchParent?: string | undefined;
  /**
   * At least 16 MiB. Under a cgroup it is for all children together, with no swap, and the largest process is killed.
   * Otherwise it is for each process's private memory, and the allocation fails. Default: no limit.
   */
  maxMemoryBytes?: number;
  /**
   * Processes and threads of all children together, at least 8. Without a cgroup it needs Linux 5.14, and is refused
   * for root, with `network`, or without isolation. Default: no limit.
   */
  maxProcesses?: number;
  /** What messages call each option, such as `{ repo: "--repo" }`. */
  labels?: SandboxLabels;
  onEvent?(this: void, event: SandboxEvent): void;
  /** Aborts the creation only. */
  signal?: AbortSignal;
}

const names = z.array(z.string()).optional();
/** Checks types strictly: the string "false" is truthy, and would otherwise turn `network` on. */
const accessSchema = z.object({
  network: z.boolean().optional(),
  allowGitHooks: z.boolean().optional(),
  repo: z.boolean().optional(),
  standIn: z
    .object({ copy: z.string().min(1), original: z.string().regex(/^\/./, "must be an absolute path") })
    .optional(),
  allowHosts: names,
  secrets: names,
  publish: z.array(z.int().min(1).max(65_535)).optional(),
  readable: names,
  writable: names,
  readOnly: names,
  hidden: names,
  scratchParent: z.string().optional(),
  passEnv: names,
  maxMemoryBytes: z.int().optional(),
  maxProcesses: z.int().max(MOST_PROCESSES).optional(),
});

/** Checks options ahead of time, and throws what `createSandbox` would for a malformed one. It checks no path or variable. */
export function checkSandboxOptions(options: SandboxOptions): void {
  checkOptions(options);
}

export function checkOptions(options: SandboxOptions): { rules: HostRule[]; secrets: SecretGrant[]; labels: Labels } {
  const { error: fault } = accessSchema.safeParse(options);
  if (fault) throw invalid(describeIssues(fault), { cause: fault });
  const { isolation = "required", allowHosts = [], maxMemoryBytes, maxProcesses } = options;
  const labels = withDefaultLabels(options.labels);
  if (!["auto", "required", "off"].includes(isolation))
    throw invalid(`Isolation must be "auto", "required" or "off", not "${isolation}"`);
  if (options.network && allowHosts.length > 0)
    throw invalid(`Give either ${labels.network}, which grants every host, or ${labels.allowHosts}`);
  if (maxMemoryBytes !== undefined && maxMemoryBytes < LEAST_MEMORY_MIB * 2 ** 20)
    throw invalid(`Give ${labels.maxMemoryBytes} at least ${LEAST_MEMORY_MIB} MiB, or nothing can start`);
  if (maxProcesses !== undefined && maxProcesses < LEAST_PROCESSES)
    throw invalid(`Give ${labels.maxProcesses} at least ${LEAST_PROCESSES}, or nothing can start`);
  const rules = allowHosts.map((text) => {
    // A URL may hold a password.
    const shown = text.includes("@") ? "one with a user's name" : JSON.stringify(text);
    const forms = "HOST, *.DOMAIN or an address, with or without :PORT";
    const rule = parseHostRule(text);
    if (rule) return rule;
    throw invalid(`Give ${labels.allowHosts} as ${forms}, not ${shown}`);
  });
  const secrets = parseSecrets(options, labels);
  if (secrets.length > 0 && options.network)
    throw invalid(
      `${labels.secrets} needs the sandbox's proxy: in place of ${labels.network}, give ${labels.allowHosts}`,
    );
  rules.push(...secrets.flatMap(({ hosts }) => hosts));
  const both = rules.find(({ host, port }) => port && isLoopbackAddress(host) && options.publish?.includes(port));
  if (both) throw invalid(`Port ${both.port} cannot both be granted as the host's and be given to ${labels.publish}`);
  return { rules, secrets, labels };
}
