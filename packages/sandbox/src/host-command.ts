// A host also starts programs outside the sandbox, such as MCP servers. None may run code that a command wrote.
import { existsSync, globSync, readdirSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { attempt, homeFolder, wholePath } from "@fairlead/internals";
import { DEFAULT_PATH } from "@fairlead/internals/children";
import { isChangeable, programsNamed, readSmallText } from "@fairlead/internals/host-files";
import { isCode } from "./paths.ts";

const SHELL = /^(ba|da|z|k)?sh$/;
const INTERPRETER = /^(node(js)?|tsx|ts-node|python[\d.]*|ruby|perl|php|java|(ba|da|z|k)?sh)$/;
/** These take code, or settings that name code, from the folder that they start in. */
const PROJECT_RUNNER =
  /^(npm|pnpm|pnpx|yarn|bunx?|deno|poetry|pipenv|pdm|hatch|go|cargo|make|just|task|mise|mvn|gradle|dotnet|bundle|mix|(docker|podman)[- ]compose|uv(?! tool ))( |$)/;

export interface HostCommand {
  command: string;
  args?: readonly string[] | undefined;
  cwd: string;
  env?: Readonly<Record<string, string | undefined>> | undefined;
}

/** Either the same command, changed so that it takes nothing from a writable folder, or the path that it depends on. */
export type Vetted = { safe: HostCommand; dependsOn?: undefined } | { safe?: undefined; dependsOn: string };

export function vetCommand(given: HostCommand, writable: readonly string[]): Vetted {
  const { command, args = [], cwd, env = {} } = given;
  const isOpen = (path: string): boolean => isChangeable(resolve(cwd, path), writable);
  const searched = env.PATH ?? process.env.PATH ?? DEFAULT_PATH;
  const script = SHELL.test(basename(command))
    ? args.find((_word, at) => /^-\w*c$/.test(args[at - 1] ?? ""))
    : undefined;
  const lines = script === undefined ? [[command, ...args]] : wordsOf(script, { HOME: homeFolder(), PWD: cwd, ...env });

  let folder = cwd;
  for (const line of lines) {
    const [program = "", ...rest] = line.slice(line.findIndex((word) => !/^(\w+=|(.*\/)?env$|exec$)/.test(word)));
    const place = { folder, env, searched, writable };
    const sources = program === "cd" ? [] : sourcesOf(program, rest, place);
    // Only a plain npx can be told to ignore the project.
    if (basename(program) === "npx" && program !== command) sources.push(folder);
    const scripts = [...line, ...Object.values(env)].flatMap((word = "") => [word, ...word.split(/[=:\s]/)]);
    sources.push(...scripts.map((word) => resolve(folder, word)).filter(isCode));
    // What a variable will hold is not known.
    if (program.includes("$") || (program === "cd" && rest[0]?.includes("$"))) sources.push(cwd);
    const dependsOn = sources.find(isOpen);
    if (dependsOn) return { dependsOn };
    if (program === "cd") folder = resolve(folder, rest[0] ?? "/");
  }
  const npx =
    basename(command) === "npx" && isOpen(cwd) ? programsNamed(command, searched, cwd).next().value : undefined;
  const isInline = lines.some(
    ([name = "", ...rest]) => /python/.test(name) && rest.some((word) => /^-[mc]$/.test(word)),
  );
  const PATH = searched.split(":").filter((entry) => isAbsolute(entry) && !isOpen(entry));
  return {
    safe: {
      ...given,
      args: npx ? ["--prefix", dirname(dirname(npx)), ...args] : args,
      env: { ...env, PATH: PATH.join(":"), ...(isInline && { PYTHONSAFEPATH: "1" }) },
    },
  };
}

/** The words of each command in a shell script, as far as they can be known. */
function wordsOf(script: string, variables: HostCommand["env"] = {}): string[][] {
  const expanded = script
    .replace(/(?<=^|[\s=])~(?!\w)/g, "$HOME")
    .replace(/\$\(pwd\)|`pwd`/g, "$PWD")
    .replace(/\$\{?(\w+)\}?/g, (text, name: string) => variables[name] ?? text);
  return expanded.split(/[;|&\n()`]+/).map((line) => line.replace(/["']/g, "").match(/[^\s<>]+/g) ?? []);
}

/** Where a program takes its code from, other than from a script that its arguments name in full. */
function sourcesOf(
  program: string,
  args: readonly string[],
  place: { folder: string; env: NonNullable<HostCommand["env"]>; searched: string; writable: readonly string[] },
): string[] {
  const { folder, env, searched, writable } = place;
  const name = basename(program);
  const found = programsNamed(program, searched, folder).next().value;
  const first = args.find((word) => !word.startsWith("-"));
  const before = first === undefined ? [] : args.slice(0, args.indexOf(first));
  const existing = [
    ...args.filter((_word, at) => /^--(directory|project|prefix|from|with-editable)$/.test(args[at - 1] ?? "")),
    ...(name === "npx" ? npxSources(args, folder) : []),
    ...(name.startsWith("python") && before.includes("-m") ? moduleSources(first, folder) : []),
    // A flag before it may take it as its value.
    INTERPRETER.test(name) ? first : undefined,
  ].filter((path) => path !== undefined && existsSync(resolve(folder, path)));
  const sources = [
    found,
    ...existing,
    ...[env.PYTHONPATH, env.NODE_PATH].flatMap((list) => list?.split(":")),
    INTERPRETER.test(name) && before.length === 0 ? first : undefined,
    PROJECT_RUNNER.test(`${name} ${first} `) ? "." : undefined,
    ...(found ? editableInstalls(dirname(dirname(found)), writable) : []),
  ];
  return sources.flatMap((path) => (path === undefined ? [] : resolve(folder, path)));
}

/** The writable folders that a Python environment has a package installed from, with `pip install -e`. */
function editableInstalls(prefix: string, writable: readonly string[]): string[] {
  if (!["pyvenv.cfg", "conda-meta"].some((name) => existsSync(join(prefix, name)))) return [];
  const pointers = globSync("lib/python*/site-packages/{*.pth,__editable__*.py}", { cwd: prefix });
  const text = pointers.map((path) => readSmallText(join(prefix, path))).join("\n");
  return writable.filter((root) => new RegExp(wholePath(root)).test(text));
}

function moduleSources(module = "", cwd: string): string[] {
  const [top = ""] = module.split(".");
  return [join(cwd, top), join(cwd, `${top}.py`)];
}

/** npx prefers a project's own package. It also puts each `node_modules/.bin` above it before the system's programs. */
function npxSources(args: readonly string[], cwd: string): string[] {
  const names = args.filter((word) => !word.startsWith("-"));
  const [spec = ""] = names;
  const wanted = spec.replace(/(?<=.)@.*/, "");
  const found = /^[./]/.test(spec) ? [spec] : [];
  for (let folder = cwd; folder !== "/"; folder = dirname(folder)) {
    const programs = join(folder, "node_modules/.bin");
    const shadows = (name: string): boolean => name === wanted || name === "node" || existsSync(`/usr/bin/${name}`);
    found.push(...(attempt(() => readdirSync(programs)) ?? []).filter(shadows).map((name) => join(programs, name)));
    if (wanted && !/@(latest|next)$/.test(spec)) found.push(join(folder, "node_modules", wanted));
    if (wanted && readSmallText(join(folder, "package.json")).includes(`"name": "${wanted}"`)) found.push(folder);
  }
  return found;
}
