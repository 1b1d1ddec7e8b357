// The user's own folder for the program, as one start of it would read that. Nothing here writes to it.
import { existsSync, globSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { attempt } from "@fairlead/internals";
import { type AgentProfile, fill } from "./profile.ts";
import { readSettings } from "./settings-files.ts";

type Layout = NonNullable<AgentProfile["user"]>;

export class UserFolder {
  /** The profile's `user`, with its `choices` filled in. */
  readonly layout: Layout;
  readonly path: string;
  readonly #read = new Map<string, Promise<unknown>>();

  constructor(given: Layout, args: readonly string[] = []) {
    const chosen = Object.entries(given.choices ?? {}).map(([name, ways]) => [name, choiceIn(args, ways)] as const);
    this.layout = JSON.parse(fill(given, Object.fromEntries(chosen))) as Layout;
    this.path = resolve(process.env[given.variable ?? ""] || join(homedir(), given.folder));
  }

  /** The names within it that match. An argument cannot lead out of it. */
  find(patterns: string | string[] = []): string[] {
    return matchesIn(this.path, patterns).filter((name) => !name.split("/").includes(".."));
  }

  /** Each file is read once, so what is checked is also what is copied. */
  read(name: string): Promise<unknown> {
    const path = resolve(this.path, name);
    const settings = this.#read.get(path) ?? readSettings(path);
    this.#read.set(path, settings);
    return settings;
  }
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
