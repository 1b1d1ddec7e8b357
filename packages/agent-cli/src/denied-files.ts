// Has the sandbox hide, or keep unchanged, the files that the user's denials cover.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join, relative, resolve } from "node:path";
import { isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import { isWithinAny } from "@fairlead/internals/host-files";
import type { Protection, Sandbox } from "@fairlead/sandbox";
import { type Denial, readDenials } from "./denials.ts";
import { projectOf } from "./servers.ts";
import type { UserFolder } from "./user-folder.ts";

/** Unless a rule names them. */
const UNSEARCHED = /(^|\/)(\.git|node_modules)(\/|$)/;

/** A folder that commands were given: `source` is the host's path, and `target` the one that settings know. */
type Grant = Record<"source" | "target", string>;

interface Rule extends Denial {
  /** Takes a path as the settings name it. A folder's ends in a slash. */
  covers(path: string): boolean;
}

/**
 * Gives a function that hides what has appeared since. `readable` is what the sandbox was given under that name. While
 * `isUsersTurn`, the program may save its settings, as when its user approves an MCP server.
 */
export async function applyDenials(
  sandbox: Sandbox<string>,
  user: UserFolder | undefined,
  readable: readonly string[] = [],
  isUsersTurn = (): boolean => false,
): Promise<() => Promise<void>> {
  const { workspace, workspaceInside, original = workspaceInside } = sandbox;
  const top = projectOf(original);
  const named = [top, ...readable.map((path) => realPath(resolve(path)))];
  const others = sandbox.binds.filter(
    ({ source, target, writable, scratch }) =>
      source !== workspace && !scratch && (writable ? basename(source) !== ".git" : named.includes(target)),
  );
  const denials = user && sandbox.isolated ? await readDenials(user, { workspace, original, top }) : undefined;
  const grants = [{ source: workspace, target: original }, ...others];
  const find = searchFor(await rulesOf(denials?.reads), grants);
  if (denials) {
    const always = protectionBy(await rulesOf(denials.writes), grants, sandbox.hidden);
    const own = protectionBy(await rulesOf(denials.own), grants, []);
    sandbox.protect((...write) => always(...write) ?? (isUsersTurn() ? undefined : own(...write)));
  }
  const hide = async (): Promise<void> => sandbox.hide(await find());
  await hide();
  return hide;
}

async function rulesOf(denials: readonly Denial[] = []): Promise<Rule[]> {
  const ignore = denials.some(({ pattern }) => pattern) ? (await import("ignore")).default : undefined;
  return denials.map((denial) => {
    const { folder, pattern } = denial;
    const matcher = pattern ? ignore?.({ ignorecase: false, allowRelativePaths: true }).add(pattern) : undefined;
    const start = join(folder, "/").length;
    return { ...denial, covers: (path) => matcher?.ignores(path.slice(start)) ?? true };
  });
}

/** A rule that covers a whole grant does not hold in it, since the user gave that. */
function holdingIn({ target }: Grant, rules: readonly Rule[]): Rule[] {
  return rules.filter((rule) =>
    isWithin(target, rule.folder) ? !rule.covers(`${target}/`) : isWithin(rule.folder, target),
  );
}

/** A hidden file's folder stays too, or the file would have a name that no rule covers. */
function protectionBy(rules: readonly Rule[], grants: readonly Grant[], hidden: readonly string[]): Protection {
  const places = grants.map((grant) => ({ ...grant, holding: holdingIn(grant, rules) }));
  return (path, isTree) => {
    const isDenied = places.some(({ source, target, holding }) => {
      if (!isWithin(path, source)) return false;
      const named = target + path.slice(source.length);
      return holding.some(({ folder, pattern, covers }) =>
        isWithin(named, folder)
          ? !(pattern && UNSEARCHED.test(named.slice(Math.max(folder.length, target.length)))) && covers(named)
          : isTree && isWithin(folder, named),
      );
    });
    const holdsHidden = isTree && hidden.some((kept) => isWithin(kept, path) && existsSync(kept));
    return isDenied || holdsHidden
      ? `${path} was left as it is, since the agent's own sandbox would protect it`
      : undefined;
  };
}

/** Gives a function that lists real paths. */
function searchFor(rules: readonly Rule[], grants: readonly Grant[]): () => Promise<string[]> {
  const searches = grants.flatMap((grant) => {
    const { target } = grant;
    const byStart = Map.groupBy(holdingIn(grant, rules), ({ folder }) => (isWithin(folder, target) ? folder : target));
    return [...byStart].map(
      ([start, within]) =>
        () =>
          search(start, grant, within),
    );
  });
  const sources = grants.map(({ source }) => source);
  return async () => {
    const found = (await Promise.all(searches.map((one) => one()))).flat().map((path) => realPath(path));
    // A link may lead anywhere.
    return [...new Set(found)].filter(
      (path) => isWithinAny(path, sources) && !sources.includes(path) && existsSync(path),
    );
  };
}

async function search(folder: string, grant: Grant, rules: readonly Rule[]): Promise<string[]> {
  const onHost = join(grant.source, relative(grant.target, folder));
  if (rules.some(({ pattern }) => !pattern)) return [onHost];
  const reaching = rules.filter((rule) => relative(rule.folder, folder).split("/").filter(Boolean).length < rule.depth);
  if (reaching.length === 0) return [];
  const entries = await readdir(onHost, { withFileTypes: true }).catch(() => []);
  const [found, deeper] = [[] as string[], [] as Promise<string[]>[]];
  for (const entry of entries) {
    const path = `${folder}/${entry.name}`;
    if (reaching.some(({ covers }) => covers(entry.isDirectory() ? `${path}/` : path)))
      found.push(join(onHost, entry.name));
    else if (entry.isDirectory() && !UNSEARCHED.test(entry.name)) deeper.push(search(path, grant, reaching));
  }
  return [found, ...(await Promise.all(deeper))].flat();
}
