// Finds and hides the files that the user's denials cover at this moment.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join, relative, resolve } from "node:path";
import { isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import { isWithinAny } from "@fairlead/internals/host-files";
import type { Sandbox } from "@fairlead/sandbox";
import { type Denial, readDenials } from "./denials.ts";
import { projectOf } from "./servers.ts";
import type { UserFolder } from "./user-folder.ts";

/** Unless a rule names them. */
const UNSEARCHED = /^(\.git|node_modules)$/;

/** A folder that commands were given: `source` is the host's path, and `target` the one that settings know. */
type Grant = Record<"source" | "target", string>;

interface Rule extends Denial {
  /** Takes a path as the settings name it. A folder's ends in a slash. */
  covers(path: string): boolean;
}

/** Gives a function that does it again. `readable` is what the sandbox was given under that name. */
export async function hideDenied(
  sandbox: Sandbox<string>,
  user: UserFolder | undefined,
  readable: readonly string[] = [],
): Promise<() => Promise<void>> {
  const { workspace, workspaceInside, original = workspaceInside } = sandbox;
  const top = projectOf(original);
  const named = [top, ...readable.map((path) => realPath(resolve(path)))];
  const others = sandbox.binds.filter(
    ({ source, target, writable, scratch }) =>
      source !== workspace && !scratch && (writable ? basename(source) !== ".git" : named.includes(target)),
  );
  const denials = user && sandbox.isolated ? await readDenials(user, { workspace, original, top }) : [];
  const find = await searchFor(denials, [{ source: workspace, target: original }, ...others]);
  const hide = async (): Promise<void> => sandbox.hide(await find());
  await hide();
  return hide;
}

/** Gives a function that lists real paths. A rule that covers a whole grant does not hold in it, since the user gave that. */
async function searchFor(denials: readonly Denial[], grants: readonly Grant[]): Promise<() => Promise<string[]>> {
  if (denials.length === 0) return async () => [];
  const { default: ignore } = await import("ignore");
  const rules = denials.map((denial): Rule => {
    const { folder, pattern } = denial;
    const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(pattern);
    const start = join(folder, "/").length;
    return { ...denial, covers: (path) => (pattern ? matcher.ignores(path.slice(start)) : true) };
  });
  const searches = grants.flatMap((grant) => {
    const { target } = grant;
    const holding = rules.filter((rule) =>
      isWithin(target, rule.folder) ? !rule.covers(`${target}/`) : isWithin(rule.folder, target),
    );
    const byStart = Map.groupBy(holding, ({ folder }) => (isWithin(folder, target) ? folder : target));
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
