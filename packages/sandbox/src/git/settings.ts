import { mkdirSync, writeFileSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { words } from "@fairlead/internals";
import { isChangeable, isSteerable, isWithinAny, readSmallFile } from "@fairlead/internals/host-files";
import { canonical } from "../paths.ts";
import type { HostGit } from "@fairlead/internals/host-git";

export const IDENTITY: RegExp = /^(user|author|committer)\.(name|email)$/;
// What shapes a commit or the history. Credentials, addresses, aliases and signing stay on the host.
export const PLAIN: ReadonlySet<string> = new Set(
  words(`
    user.useconfigonly core.autocrlf core.eol core.safecrlf core.whitespace core.commentchar core.quotepath
    core.filemode core.ignorecase core.symlinks core.precomposeunicode init.defaultbranch commit.cleanup
    i18n.commitencoding i18n.logoutputencoding pull.rebase pull.ff merge.ff merge.log merge.conflictstyle
    merge.renormalize rebase.autosquash rebase.autostash rebase.updaterefs rerere.enabled push.default
    push.autosetupremote diff.algorithm diff.renames safe.directory
    filter.lfs.clean filter.lfs.smudge filter.lfs.process filter.lfs.required`),
);
/** Settings that name a file, each with the name of its copy. Git finds the first two under those names by itself. */
const FILES = { "core.excludesfile": "ignore", "core.attributesfile": "attributes", "commit.template": "template" };

export interface Entry {
  key: string;
  value: string;
}

export interface Setting extends Entry {
  scope: string;
  /** The file that set it, if a file did. */
  origin: string | undefined;
}

export interface UserGitSettings {
  /** In the order in which git read them, so the last of a key wins. */
  plain: Setting[];
  /** By the name of the copy. */
  files: Map<string, Buffer>;
}

interface Places {
  home: string;
  writable: readonly string[];
  hidden: readonly string[];
}

/**
 * Asks the user's own git which settings apply in a folder, so that conditional includes work. `top` is where git runs
 * from, and so where its relative paths start.
 */
export async function listSettings(git: HostGit, folder: string, top: string): Promise<Setting[]> {
  const args = ["config", "--list", "--null", "--includes", "--show-scope", "--show-origin"] as const;
  // A broken repository makes git fail, but the user's global settings should still apply.
  return parse((await git(args, folder)) ?? (await git(args, "/")) ?? "", top);
}

/** Those that commands get. */
export function userSettings(all: readonly Setting[], { home, writable, hidden }: Places): UserGitSettings {
  const expand = (path: string): string => path.replace(/^~(?=\/)/, home);
  const isUsers = ({ scope }: Setting): boolean => scope !== "local" && scope !== "worktree";
  const isFixed = ({ origin }: Setting): boolean => origin === undefined || !isChangeable(origin, writable);

  const files = new Map<string, Buffer>();
  const defaults = join(process.env.XDG_CONFIG_HOME || join(home, ".config"), "git");
  for (const [key, name] of Object.entries(FILES)) {
    // A command must not choose which of the host's files is copied in.
    const named = all.findLast((setting) => setting.key === key && isUsers(setting) && isFixed(setting))?.value;
    const path = named === undefined ? name !== "template" && join(defaults, name) : expand(named);
    if (!path || !isAbsolute(path) || isSteerable(path, writable) || isWithinAny(canonical(path), hidden)) continue;
    const content = readSmallFile(path);
    if (content) files.set(name, content);
  }

  const isPassed = (setting: Setting): boolean => {
    const { key, value } = setting;
    // A repository may include a file of the user's, which the sandbox cannot see.
    if (IDENTITY.test(key)) return isUsers(setting) || isFixed(setting);
    const isInProject = key === "core.hookspath" && !/^[/~]/.test(value);
    return isUsers(setting) && (PLAIN.has(key) || isInProject);
  };
  return { plain: all.filter(isPassed), files };
}

/** Writes the settings as the scratch home's global config, so that a repository's own settings still override them. */
export function writeGitSettings({ plain, files }: UserGitSettings, more: readonly Entry[], scratchHome: string): void {
  const folder = join(scratchHome, ".config/git");
  if (files.size > 0) mkdirSync(folder, { recursive: true });
  for (const [name, content] of files) writeFileSync(join(folder, name), content);
  const template = files.has("template") ? [{ key: "commit.template", value: "~/.config/git/template" }] : [];
  const text = formatSettings([...plain, ...template, ...more]);
  if (text) writeFileSync(join(scratchHome, ".gitconfig"), text);
}

export function formatSettings(entries: readonly Entry[]): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines = entries.map(({ key, value }) => {
    const [section, ...rest] = key.split(".");
    const name = rest.pop();
    return `[${section}${rest.length > 0 ? ` ${quote(rest.join("."))}` : ""}]\n\t${name} = ${quote(value)}\n`;
  });
  return lines.join("");
}

function parse(listing: string, top: string): Setting[] {
  // A key with no value is true.
  return Array.from(
    listing.matchAll(/([^\0]*)\0([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g),
    ([, scope = "", origin = "", key = "", value = "true"]) => ({
      scope,
      origin: origin.startsWith("file:") ? resolve(top, origin.slice("file:".length)) : undefined,
      key,
      value,
    }),
  );
}
