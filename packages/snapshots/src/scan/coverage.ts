// Which paths snapshots hold, and which they leave out.
import { join } from "node:path";
import { attempt } from "@fairlead/internals";
import type { Folder, OpenFolders } from "../folder.ts";
import { readGitIgnores } from "../git.ts";
import type { Settings } from "../options.ts";
import { below, isCovered, isGit, nameOf, parentOf, toText } from "../paths.ts";
import type { Entry } from "../store/trees.ts";
import {
  givenRules,
  ignoresFile,
  ignoresFolder,
  ignoresItself,
  readIgnoresAbove,
  type Rules,
  rulesAbove,
  rulesOf,
  rulesWithin,
  withRules,
} from "./ignore-rules.ts";

/** What applies in one folder. */
export interface Scope {
  rules: Rules;
  /** The folder is ignored, and is entered only for the files that are held all the same. */
  isIgnored: boolean;
}

export class Coverage {
  readonly #settings: Settings;
  readonly #given: Rules;
  readonly #above: Rules;
  #ofGit: Rules | undefined;
  /** Files that are held even in an ignored folder, with the folders on the way to them. */
  readonly #held = new Set<string>();

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#given = givenRules(settings.ignore);
    this.#above = rulesAbove(settings.ignoresAbove ?? readIgnoresAbove(settings.workspace), settings);
    if (settings.ignoresAbove) this.#ofGit = [];
  }

  /** Asks git for its own ignore files and for what it tracks: the first time, and with `again`. */
  async learn(again = false): Promise<void> {
    if (this.#settings.ignoresAbove || (this.#ofGit && !again)) return;
    const { files, tracked } = await readGitIgnores(this.#settings.workspace);
    this.#ofGit = files.flatMap((file) => rulesAbove([file], this.#settings));
    this.hold(tracked);
  }

  /** Adds what git knows of a repository inside the workspace. Its own `.gitignore` still comes first. */
  async inRepository(scope: Scope, path: string): Promise<Scope> {
    const { files, tracked } = await readGitIgnores(join(this.#settings.workspace, toText(path)));
    const ofGit = files.flatMap(({ base64 }) => withRules([], path, Buffer.from(base64, "base64")));
    const isOwn = ({ folder }: Rules[number]): boolean => folder === path;
    this.hold(tracked.map((inner) => below(path, inner)));
    return { ...scope, rules: [...scope.rules.filter(isOwn), ...ofGit, ...scope.rules.filter((rule) => !isOwn(rule))] };
  }

  hold(paths: Iterable<string>): void {
    for (const path of paths)
      for (let at = path; at !== "" && !this.#held.has(at); at = parentOf(at)) this.#held.add(at);
  }

  get outermost(): Scope {
    return { rules: [...this.#above, ...(this.#ofGit ?? [])], isIgnored: false };
  }

  /** Whether something is left out by its name alone. */
  leavesOut(outer: Scope, path: string, isFolder: boolean): boolean {
    if (isFolder && ignoresFolder(this.#given, path)) return true;
    const isNamed = (): boolean =>
      isFolder ? ignoresFolder(outer.rules, path) : this.#settings.ignoresFiles && ignoresFile(outer.rules, path);
    return (outer.isIgnored || isNamed()) && !this.#held.has(path);
  }

  /** For a folder that is not left out by its name. Undefined if its own ignore file leaves it out. */
  scopeOf(outer: Scope, path: string, folder: Folder | undefined): Scope | undefined {
    if (path === "") return { ...outer, rules: rulesOf(outer.rules, path, folder) };
    if (outer.isIgnored || ignoresFolder(outer.rules, path)) return { rules: [], isIgnored: true };
    const rules = rulesOf(rulesWithin(outer.rules, path), path, folder);
    const isIgnored = ignoresItself(rules, path);
    return isIgnored && !this.#held.has(path) ? undefined : { rules, isIgnored };
  }

  /** Gives a function that finds what snapshots leave out around a path: see `Edit.top`. It reads each ignore file once. */
  topFinder(folders: OpenFolders): (path: string, entry: Entry | undefined) => string | undefined {
    const known = new Map<string, Scope | string>();
    const enter = (path: string): Scope | string => {
      let found = known.get(path);
      if (found !== undefined) return found;
      const outer = path === "" ? this.outermost : enter(parentOf(path));
      if (typeof outer === "string") found = outer;
      else if (path !== "" && (isGit(nameOf(path)) || this.leavesOut(outer, path, true))) found = path;
      else {
        const folder = attempt(() => folders.get(path));
        found = this.scopeOf(outer, path, folder) ?? path;
      }
      known.set(path, found);
      return found;
    };
    return (path, entry) => {
      const scope = enter(entry?.kind === "folder" ? path : parentOf(path));
      if (typeof scope === "string") return scope;
      if (entry?.kind === "folder") return undefined;
      const isLarge = (entry?.size ?? 0) > this.#settings.maxFileBytes;
      return isLarge || isGit(nameOf(path)) || this.leavesOut(scope, path, false) ? path : undefined;
    };
  }

  isExcluded(path: string): boolean {
    return isCovered(path, this.#settings.excluded);
  }
}
