// Makes a folder that works from a snapshot, which lacks git and the ignored folders. Those are copied by commands in a
// sandbox that can only read the source, so no link, hook or git setting can lead them to anything else.
import { existsSync, lstatSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { abortable, isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import { type Checkout, createSandbox, findCheckout, type Isolation, type Sandbox } from "@fairlead/sandbox";
import type { Skipped, Snapshots } from "@fairlead/snapshots";
import { HarnessError } from "../errors.ts";
import type { State } from "../state.ts";
import { parseRevision } from "./revision.ts";
import { type FileSettings, openStateSnapshots, type Place } from "./store.ts";

const MAX_WARNINGS = 10;

/** Its arguments are the git folder, the folder that has HEAD, a branch and a commit. */
const COPY_GIT = `set -e
cp -RPp -- "$1" .git
[ "$1" = "$2" ] || { rm -f .git/index; cp -Pp -- "$2/HEAD" .git/; [ ! -f "$2/index" ] || cp -Pp -- "$2/index" .git/; }
rm -rf .git/worktrees .git/commondir .git/config.worktree .git/gc.pid
find .git -name '*.lock' -type f -delete
command -v git >/dev/null || exit 0
git config --file .git/config --unset-all core.worktree || true
git config --file .git/config core.bare false
[ -n "$3$4" ] || exit 0
quiet() { git -c core.hooksPath=/dev/null -c core.fsmonitor= "$@"; }
if [ -n "$3" ]; then quiet symbolic-ref HEAD "$3"; else quiet update-ref --no-deref HEAD "$4"; fi
if [ -n "$4" ]; then quiet reset --quiet "$4"; else quiet update-ref -d "$3"; quiet read-tree --empty; fi`;

export interface CopyRequest extends FileSettings {
  state: State;
  place: Place;
  snapshots: Snapshots;
  snapshot: string;
  /** The HEAD that the copy is to have. Default: the present one. */
  revision?: string;
  /** An empty or missing folder. */
  into: string;
  /** Keeps any further snapshot that the copy needs. */
  owner: string;
  /** The workspace is granted its whole repository, so that is copied too. */
  repo?: boolean;
  isolation?: Isolation;
  copiesIgnored: boolean;
  warn(this: void, message: string): void;
}

/** The folder that a copy stands for: the workspace, or the top of its repository. */
export async function rootOfCopy({ workspace, repo }: { workspace: string; repo?: boolean }): Promise<string> {
  const folder = realPath(resolve(workspace));
  return (repo && (await findCheckout(folder))?.top) || folder;
}

export async function copyWorkspace(request: CopyRequest): Promise<void> {
  const { state, snapshots, snapshot, into, owner, isolation, signal, warn } = request;
  const workspace = realPath(resolve(request.workspace));
  const root = await rootOfCopy(request);
  const place = relative(root, workspace);
  const hidden = [...state.privatePaths, ...(request.hidden ?? [])].map((path) => realPath(resolve(workspace, path)));

  const skipped: Skipped[] = [];
  if (place) {
    await using rest = await openStateSnapshots(state, request.place, {
      ...request,
      workspace: root,
      hidden: [...hidden, workspace],
    });
    const now = await rest.take({ owner, signal });
    await rest.restore(now.id, { into, owner, signal });
    skipped.push(...now.skipped.filter(({ path }) => !isWithin(workspace, join(root, path))));
    await mkdir(dirname(join(into, place)), { recursive: true });
  }
  await snapshots.restore(snapshot, { into: join(into, place), owner, signal });
  for (const { path, reason } of (await snapshots.get(snapshot)).skipped)
    skipped.push({ path: join(place, path), reason });
  if (!existsSync(root)) return warn(`${root} is gone, so the copy has no git history and no ignored folders`);

  const checkout = await findCheckout(root);
  const git = checkout?.top === root ? checkout : undefined;
  if (checkout && !git)
    warn(`The copy has no git history, since the session was not granted the repository ${checkout.top}`);
  await using sandbox = await createSandbox({
    workspace: into,
    readable: [root, ...(git ? [git.gitFolder] : [])],
    hidden: hidden.filter((path) => existsSync(path)),
    isolation,
    // The hooks and settings are the user's own, and only our commands run here.
    allowGitHooks: true,
    signal,
  });
  if (git) await copyGit(sandbox, git, request);

  let warnings = 0;
  for (const { path, reason } of skipped) {
    const source = join(root, path);
    const isWanted =
      reason === "git" ? path !== ".git" : reason === "too_large" || (reason === "ignored" && request.copiesIgnored);
    if (!isWanted || !existsSync(source) || hidden.some((kept) => isWithin(source, kept) && isWithin(kept, root)))
      continue;
    const problem =
      reason === "git" && !(await staysInCopy(source, root))
        ? "it leads to a git folder outside the copy"
        : await run(sandbox, 'cp -RPp -- "$1" "$2"', [source, path], signal);
    if (problem && ++warnings <= MAX_WARNINGS) warn(`${path} was not copied whole: ${problem}`);
  }
}

async function copyGit(sandbox: Sandbox, git: Checkout, { revision, warn, signal }: CopyRequest): Promise<void> {
  const then = revision === undefined ? git : parseRevision(revision);
  const hasReftable = existsSync(join(git.gitFolder, "reftable"));
  if (hasReftable && !then.branch && !then.commit)
    warn(
      "The system's git cannot read this repository's reftable, so the copy has HEAD as it is now. That needs git 2.45",
    );
  // If HEAD has not moved, the copy keeps what is staged. With a reftable, a worktree's HEAD is in no file to copy.
  const isCopied = git.headFolder === git.gitFolder || !hasReftable;
  const { branch = "", commit = "" } = isCopied && then.branch === git.branch && then.commit === git.commit ? {} : then;
  const problem = await run(sandbox, COPY_GIT, [git.gitFolder, git.headFolder, branch, commit], signal);
  if (problem) throw new HarnessError("copy_failed", `The git history of ${git.top} could not be copied: ${problem}`);
}

/** A submodule's `.git` is a file that names its git folder. One that names the user's own would have git write there. */
async function staysInCopy(dotGit: string, root: string): Promise<boolean> {
  const entry = lstatSync(dotGit);
  if (!entry.isFile() || entry.size > 4096) return entry.isDirectory();
  const named = /^gitdir: (.+)/.exec(await readFile(dotGit, "utf8"))?.[1];
  if (named === undefined || isAbsolute(named)) return false;
  const parts = relative(root, join(dirname(dotGit), named)).split("/");
  return parts[0] !== ".." && !parts.includes("worktrees");
}

/** Gives the first line of its complaint, if it fails. */
async function run(
  sandbox: Sandbox,
  script: string,
  args: string[],
  signal?: AbortSignal,
): Promise<string | undefined> {
  const child = sandbox.spawn("/bin/sh", ["-c", `{ ${script}\n} >&2`, "sh", ...args]);
  child.stdin.end();
  const [complaint, { code }] = await abortable(Promise.all([text(child.stderr), child.exited]), signal);
  return code === 0 ? undefined : complaint.trim().split("\n", 1)[0] || `exit status ${code}`;
}
