// Which of a repository's settings a command may make: those that cannot lead the user's git to run a program.
import { dirname, resolve } from "node:path";
import { words } from "@fairlead/internals";
import { isSteerable, isWithinAny } from "@fairlead/internals/host-files";
import type { HostGit } from "@fairlead/internals/host-git";
import { type Entry, formatSettings, IDENTITY, PLAIN } from "../settings.ts";

const anyOf = (patterns: string): RegExp => new RegExp(`^(${words(patterns).join("|")})$`, "s");

const DATA = anyOf(String.raw`
  branch\..+\.(?!mergeoptions$)[^.]+ blame\.ignorerevsfile http\.postbuffer receive\.deny\w+
  remote\..+\.(fetch|push|tagopt|partialclonefilter|gh-resolved) submodule\.(.+\.)?(active|branch|ignore)
  extensions\.(objectformat|refstorage|partialclone) core\.(sharedrepository|abbrev|logallrefupdates)
  user\.signingkey color\..+ gc\..+ pack\..+ index\..+ log\.(date|decorate) status\.showuntrackedfiles
  (branch|tag)\.sort branch\.autosetup(merge|rebase) checkout\.defaultremote lfs\..+\.access`);
const ADDRESS = anyOf(String.raw`(remote|submodule)\..+\.(push)?url branch\..+\.(push)?remote remote\.pushdefault`);
/** `NAME::ADDRESS` starts a helper program, and a leading dash would be an option of ssh. */
const HELPER = /^-|^[\w+.-]+::/;
const SWITCH = /^(true|false|\d+|)$/i;
/** Here "true" would name a file, or weaken a check of git's own. */
const NO_SWITCH = /(path|dir|file|\.worktree|template)$|^(http|protocol)\.|\.protect/;
const LFS = /^git-lfs (clean -- %f|smudge (--skip )?-- %f|filter-process( --skip)?)$/;

export interface Vetting {
  /** The keys of the settings that are not harmless, and were added, changed or removed. */
  refused: string[];
  /** The file without those. */
  rest: Buffer;
}

export function isHarmless({ key, value }: Entry): boolean {
  if (/^filter\.lfs\.(clean|smudge|process)$/.test(key)) return LFS.test(value);
  if (/^(commit\.template|core\.excludesfile)$/.test(key)) return !/^[/~%]|\.\./.test(value);
  if (ADDRESS.test(key)) return !HELPER.test(value);
  if (/^submodule\..+\.update$/s.test(key)) return !value.startsWith("!");
  return IDENTITY.test(key) || PLAIN.has(key) || DATA.test(key) || (SWITCH.test(value) && !NO_SWITCH.test(key));
}

/** Judges the difference between two versions of a file. Git itself parses both, so that no spelling gets past. */
export async function vetSettings(
  git: HostGit,
  { path, before, after, writable }: { path: string; before?: Buffer; after: Buffer; writable: readonly string[] },
): Promise<Vetting> {
  const entries = await readEntries(git, after);
  if (!entries) return { refused: ["text that git cannot read"], rest: Buffer.alloc(0) };
  const isDoubtful = (entry: Entry): boolean => !isHarmless(entry) && !isOwnCheckout(entry, path, writable);
  const missingFrom =
    (others: Entry[]) =>
    (entry: Entry): boolean =>
      isDoubtful(entry) && !others.some(({ key, value }) => key === entry.key && value === entry.value);
  const known = (before && (await readEntries(git, before))) ?? [];
  const refused = [...entries.filter(missingFrom(known)), ...known.filter(missingFrom(entries))];
  if (refused.length === 0) return { refused: [], rest: after };
  const rest = formatSettings(entries.filter((entry) => !refused.includes(entry)));
  return { refused: [...new Set(refused.map(({ key }) => key))], rest: Buffer.from(rest) };
}

/** A submodule's settings name its checkout. One elsewhere would have the user's git write a command's files there. */
function isOwnCheckout({ key, value }: Entry, path: string, writable: readonly string[]): boolean {
  if (key !== "core.worktree") return false;
  const checkout = resolve(dirname(path), value);
  return isWithinAny(checkout, writable) && !/\/\.git(\/|$)/i.test(checkout) && !isSteerable(checkout, writable);
}

async function readEntries(git: HostGit, input: Buffer): Promise<Entry[] | undefined> {
  if (input.length === 0) return [];
  const listing = await git(["config", "--file", "-", "--no-includes", "--list", "--null"], "/", { input });
  return listing
    ?.split("\0")
    .slice(0, -1)
    .map((line) => {
      const [key = "", ...lines] = line.split("\n");
      return { key, value: lines.length > 0 ? lines.join("\n") : "true" };
    });
}
