// The user's own instructions, skills and settings for the program. Nothing here writes to their folder.
import {
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { attempt, decodeText, isWithin } from "@fairlead/internals";
import { isSteerable, isWithinAny } from "@fairlead/internals/host-files";
import type { Sandbox } from "@fairlead/sandbox";
import type { AgentProfile, Shape } from "./profile.ts";
import {
  type Copier,
  fieldsOf,
  formatSettings,
  pick,
  pickFrontMatter,
  readSettings,
  type Settings,
  type UserCommand,
} from "./settings-files.ts";
import { contentsOf, copyScreened, type View } from "./shown-folders.ts";

/** A plugin's `.mcp.json` has its servers under this key, or at its top. */
export const PLUGINS_KEY = "mcpServers";
const HOME = /^(~|\$HOME|\$\{HOME\})(?=\/)/;
const SCRIPT = /\.(sh|bash|py|rb|[mc]?js|ts)$/;
const MAX_IMPORTS = 100;
const NO_VIEW: View = { readable: [], copies: new Map() };

export interface UserFiles {
  /** What the program sees of them. */
  view: View;
  /** What the user's commands may read. */
  readable: string[];
  /** Real paths among those that they may not. */
  hidden: string[];
  /** Puts them into the program's own folder. */
  addTo(state: string): void;
}

export interface UserFilesOptions extends Pick<Copier, "standIn"> {
  /** What commands can change. A link that they could point at another file of the user's is not followed. */
  writable: readonly string[];
  /** What it hides stays hidden. Without isolation, the program sees the user's files themselves. */
  sandbox: Pick<Sandbox, "isolated" | "hidden" | "privateDir">;
  /** MCP servers, for the copies of settings. */
  added?: ReadonlyMap<string, Settings> | undefined;
  warn?: ((message: string) => void) | undefined;
}

export async function findUserFiles({ user }: AgentProfile, options: UserFilesOptions): Promise<UserFiles> {
  if (!user) return { view: NO_VIEW, readable: [], hidden: [], addTo: () => {} };
  const { writable, sandbox, added = new Map<string, Settings>(), standIn, warn } = options;
  const { shown, settings = {}, imports = {}, frontMatter, omittedLines = {}, into = "", shownInHome = [] } = user;
  const folder = userFolder(user);
  const isSound = (path: string): boolean => existsSync(path) && !isSteerable(path, writable);
  const find = (patterns: string | string[] = []): string[] =>
    matchesIn(folder, patterns).filter((name) => isSound(join(folder, name)));
  const real = (name: string): string => realpathSync(resolve(folder, name));

  const imported = Object.entries(imports).flatMap(([glob, pattern]) =>
    importsOf(
      find(glob).map((name) => join(folder, name)),
      pattern,
      writable,
    ),
  );
  const roots = find(shown);
  // Each member is linked by itself, since a program adds folders of its own beside them.
  const members = roots.flatMap((name) => {
    if (!statSync(join(folder, name)).isDirectory()) return name;
    const inside = attempt(() => readdirSync(join(folder, name))) ?? [];
    return inside.flatMap((member) =>
      member.startsWith(".") || !isSound(join(folder, name, member)) ? [] : `${name}/${member}`,
    );
  });
  // What is within a member comes with that.
  const beside = imported.flatMap((path) => (isWithin(path, folder) ? relative(folder, path) : []));
  members.push(...beside.filter((name) => !isWithinAny(name, roots)));
  const links = new Map(members.map((name) => [name, real(name)]));
  const readable = [
    ...roots.map((name) => join(folder, name)),
    ...shownInHome.map((name) => join(homedir(), name)).filter(isSound),
  ];
  const realRoots = readable.map(real);
  readable.push(...new Set([...links.values(), ...imported].filter((path) => !isWithinAny(real(path), realRoots))));
  const scripts = find(user.scripts).map((name) => join(folder, name));
  const visible = [...readable, ...scripts].map(real).filter((path) => !isWithinAny(path, writable));
  // Whatever is made after this listing is not screened, and so not shown.
  const contents = [...contentsOf(visible)].filter((path) => !isWithinAny(path, writable));

  const warnOf = (name: string) => (key: string) =>
    warn?.(
      `An entry of ${resolve(folder, name)} is left out, since commands could read its ${key}. One with a command works`,
    );
  const standInOf = (name: string): Copier["standIn"] =>
    standIn &&
    ((command) => {
      if (!isWithinAny(real(name), writable)) scripts.push(...scriptsOf(command).filter(isSound));
      return standIn(command);
    });
  const plugins = find(user.plugins);
  const files = new Map(Object.entries(settings).flatMap(([glob, shape]) => find(glob).map((name) => [name, shape])));
  for (const name of added.keys()) if (!files.has(name)) files.set(name, false);
  const [copies, covers] = [new Map<string, Settings>(), new Map<string, string>()];
  /** These stay in sight, with the folders on the way to them. */
  const needed = [...visible];
  for (const [name, shape] of files) {
    const [path, plugin] = [join(folder, name), plugins.find((one) => isWithin(name, one))];
    const onPath = (given: string, its: Shape | undefined): void => {
      const named = plugin && join(plugin, given);
      if (!named || !isWithin(named, plugin) || !isSound(join(folder, named))) return;
      needed.push(real(named));
      if (its && !files.has(named)) files.set(named, its);
    };
    // Those of a plugin's own file of servers have been added, or warned of.
    const onLeftOut = basename(name) === ".mcp.json" ? () => {} : warnOf(name);
    const isShown = isWithinAny(name, roots);
    // A broken file of a plugin's or a sub-agent's is no reason not to start.
    const whole = shape && (await readSettings(path).catch((error) => (isShown ? {} : Promise.reject(error))));
    const picked = pick(whole, shape, { standIn: standInOf(name), onPath, onLeftOut }) ?? {};
    const more = added.get(name);
    const own = fieldsOf(fieldsOf(picked)[PLUGINS_KEY] ?? picked);
    if (isShown) {
      const copy = more ? { [PLUGINS_KEY]: { ...own, ...fieldsOf(more[PLUGINS_KEY]) } } : picked;
      covers.set(real(name), await formatSettings(name, copy));
    } else copies.set(name, { ...fieldsOf(picked), ...more });
  }
  needed.push(...covers.keys());
  const hidden = contents.filter(
    (path) => basename(path).startsWith(".") && !needed.some((one) => isWithin(one, path)),
  );
  const screened = new Map<string, string>();
  for (const path of contents) {
    if (!frontMatter || !/\.md$/i.test(path) || isWithinAny(path, hidden) || !isFile(path)) continue;
    const text = textOf(path);
    const copy = await pickFrontMatter(text, frontMatter, { standIn: standInOf(path), onLeftOut: warnOf(path) });
    (copy === text ? screened : covers).set(path, copy);
  }
  for (const [glob, pattern] of Object.entries(omittedLines))
    for (const name of find(glob))
      covers.set(real(name), readFileSync(real(name), "utf8").replace(new RegExp(pattern, "gm"), ""));
  const texts = await Promise.all(
    [...copies].map(async ([name, copy]) => [name, await formatSettings(name, copy)] as const),
  );

  const kept = new Set(contents);
  for (const path of [...hidden, ...sandbox.hidden]) kept.delete(path);
  return {
    view: sandbox.isolated
      ? copyScreened(readable, { shown: kept, texts: new Map([...screened, ...covers]) }, sandbox.privateDir)
      : NO_VIEW,
    readable: [...readable, ...scripts],
    hidden,
    addTo(state) {
      const place = (name: string): string => {
        mkdirSync(dirname(join(state, into, name)), { recursive: true });
        return join(state, into, name);
      };
      for (const [name, target] of links) {
        rmSync(place(name), { force: true });
        const cover = covers.get(target);
        if (cover === undefined) symlinkSync(target, place(name));
        else writeFileSync(place(name), cover);
      }
      for (const [name, text] of texts) {
        // The profile may have written settings of its own there.
        const own = fieldsOf(attempt((): unknown => JSON.parse(readFileSync(place(name), "utf8"))));
        writeFileSync(
          place(name),
          Object.keys(own).length > 0 ? JSON.stringify({ ...copies.get(name), ...own }) : text,
        );
      }
    },
  };
}

function textOf(path: string): string {
  return attempt(() => decodeText(readFileSync(path))) ?? "";
}

function isFile(path: string): boolean {
  return attempt(() => statSync(path).isFile()) === true;
}

/** The files that those at `paths` name by `pattern`, and so on. One that commands could have changed names none. */
function importsOf(paths: readonly string[], pattern: string, writable: readonly string[]): string[] {
  const all = new Set(paths);
  for (const path of all) {
    const real = realpathSync(path);
    if (isWithinAny(real, writable) || all.size > MAX_IMPORTS) continue;
    for (const [, name = ""] of textOf(path).matchAll(new RegExp(pattern, "gm")))
      for (const from of [path, real]) {
        const named = resolve(dirname(from), name.replace(HOME, homedir()));
        if (isFile(named) && !isSteerable(named, writable)) all.add(named);
      }
  }
  return [...all].slice(paths.length);
}

/** The scripts and programs that a command line names by their whole paths. */
function scriptsOf({ line }: UserCommand): string[] {
  const words = Array.isArray(line) ? line : (line.match(/(?:"[^"]*"|'[^']*'|[^\s;|&<>()"'])+/g) ?? []);
  return words
    .map((word) => word.replace(/["']/g, "").replace(HOME, homedir()))
    .filter((path) => isAbsolute(path) && isFile(path) && (SCRIPT.test(path) || (statSync(path).mode & 0o100) !== 0));
}

/** Node loads its matcher on first use, which is slow. So a pattern goes to it only if it needs to, and can match. */
export function matchesIn(folder: string, patterns: string | string[]): string[] {
  return [patterns].flat().flatMap((pattern) => {
    const plain = pattern.replace(/[^/]*[*?[{].*/, "");
    if (!existsSync(join(folder, plain))) return [];
    if (plain === pattern) return pattern;
    const [, stars, rest = ""] = /^(\*\*?)\/(.*)/.exec(pattern.slice(plain.length)) ?? [];
    if (!stars) return globSync(pattern, { cwd: folder });
    // The matcher enters no link, and a skill or a folder of sub-agents is often one.
    const members = (attempt(() => readdirSync(join(folder, plain))) ?? []).filter((name) => !name.startsWith("."));
    const within = members.flatMap((member) => {
      const cwd = join(folder, plain, member);
      if (!attempt(() => statSync(cwd).isDirectory())) return [];
      const found = stars === "*" ? matchesIn(cwd, rest) : globSync(`**/${rest}`, { cwd });
      return found.map((name) => join(plain, member, name));
    });
    return stars === "*" ? within : [...matchesIn(folder, plain + rest), ...within];
  });
}

export function userFolder({ variable = "", folder }: NonNullable<AgentProfile["user"]>): string {
  return resolve(process.env[variable] || join(homedir(), folder));
}
