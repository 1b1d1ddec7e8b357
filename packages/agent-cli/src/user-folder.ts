// The user's own folder for the program, as one start of it would read that. Nothing here writes to it.
import { existsSync, globSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { attempt, homeFolder } from "@fairlead/internals";
import { type AgentProfile, fill } from "./profile.ts";
import { readSettings } from "./settings-files.ts";

type Layout = NonNullable<AgentProfile["user"]>;

export class UserFolder {
  /** The profile's `user`, with its `choices` filled in. */
  readonly layout: Layout;
  readonly path: string;
  /** That, and the other folders among `layers`. */
  readonly paths: Set<string> = new Set();
  /** The paths that each of `layers` is made of, in rising rank. JSON has one that is made up, which only `read` knows. */
  readonly layers: Map<string, string[]> = new Map();
  readonly #texts = new Map<string, string>();
  readonly #read = new Map<string, Promise<unknown>>();

  constructor(given: Layout, args: readonly string[] = [], project = ".") {
    const chosen = Object.entries(given.choices ?? {}).map(([name, ways]) => [name, choiceIn(args, ways)] as const);
    this.layout = JSON.parse(fill(given, Object.fromEntries(chosen))) as Layout;
    const named = process.env[given.variable ?? ""];
    this.path = named ? resolve(named, given.below ?? "") : resolve(homeFolder(), given.folder);
    this.paths.add(this.path);

    for (const [name, places] of Object.entries(this.layout.layers?.of ?? {}))
      this.layers.set(
        name,
        places.flatMap((place) => this.#pathsAt(place, project)),
      );
  }

  #pathsAt(place: string, project: string): string[] {
    if (isJson(place)) {
      const path = join(this.path, `(JSON ${this.#texts.size + 1})`);
      this.#texts.set(path, place);
      return [path];
    }
    const path = place === "." ? this.path : resolve(project, place);
    if (!place || !existsSync(path)) return [];
    if (!statSync(path).isDirectory()) return [path];
    this.paths.add(path);
    return this.find(this.layout.layers?.files, path).map((name) => join(path, name));
  }

  /** The names within it that match. An argument cannot lead out of it. */
  find(patterns: string | string[] = [], folder: string = this.path): string[] {
    return matchesIn(folder, patterns).filter((name) => !name.split("/").includes(".."));
  }

  /** Each file is read once, so what is checked is also what is copied. */
  read(name: string): Promise<unknown> {
    const path = resolve(this.path, name);
    const settings = this.#read.get(path) ?? readSettings(path, this.#texts.get(path));
    this.#read.set(path, settings);
    return settings;
  }

  /** The settings in its `files` and in each project's `elsewhere`, with their names. A later one outranks an earlier one. */
  async readPlaces(
    { files, elsewhere = [] }: { files?: string[]; elsewhere?: string[] | undefined },
    projects: string[],
  ): Promise<[string, unknown][]> {
    const places: [string, unknown][] = [];
    for (const place of [...this.find(files).map((name) => resolve(this.path, name)), ...elsewhere]) {
      if (isJson(place)) places.push(["the settings given as JSON", attempt((): unknown => JSON.parse(place))]);
      // A broken file of the user's stops the start when it is copied.
      for (const path of new Set(projects.map((project) => resolve(project, place))))
        if (isFile(path)) places.push([path, await this.read(path).catch(() => {})]);
    }
    return places;
  }
}

export function isFile(path: string): boolean {
  return attempt(() => statSync(path).isFile()) === true;
}

/** Settings that are given in place of a path. */
function isJson(place: string): boolean {
  return /^\s*\{/.test(place);
}

function choiceIn(args: readonly string[], ways: readonly string[]): string {
  const values = args.flatMap((arg, at) =>
    ways.flatMap((flag) => {
      if (arg === flag) return args[at + 1] ?? [];
      return arg.startsWith(flag.length === 2 ? flag : `${flag}=`) ? arg.slice(flag.length).replace(/^=/, "") : [];
    }),
  );
  return values.at(-1) ?? ways.flatMap((way) => (way.startsWith("$") && process.env[way.slice(1)]) || [])[0] ?? "";
}

/** Node loads its matcher on first use, which is slow. So a pattern goes to it only if it needs to, and can match. */
function matchesIn(folder: string, patterns: string | string[]): string[] {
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
