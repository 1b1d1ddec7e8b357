// A host also starts programs outside the sandbox, such as MCP servers. None may run code that a command wrote.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { attempt } from "@fairlead/internals";
import { DEFAULT_PATH } from "@fairlead/internals/children";
import { isChangeable, programsNamed, readSmallText } from "@fairlead/internals/host-files";

const CODE = /\.([cm]?[jt]sx?|py[cz]?|(ba|z)?sh|rb|pl|php|lua|jar|dll|wasm|go|java|r|exs?)$/i;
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
  const locate = (name: string): string | undefined => programsNamed(name, searched, cwd).next().value;
  const PATH = searched
    .split(":")
    .filter((folder) => isAbsolute(folder) && !isOpen(folder))
    .join(":");

  const isScript = SHELL.test(basename(command)) && /^-\w*c$/.test(args[0] ?? "");
  const lines = isScript
    ? (args[1] ?? "").split(/[;|&\n()`]+/).map((line) => line.match(/[^\s"'<>]+/g) ?? [])
    : [[command, ...args]];
  let isNpx = false;
  for (const line of lines) {
    const [program = "", ...rest] = line.slice(line.findIndex((word) => !/^(\w+=|(.*\/)?env$|exec$)/.test(word)));
    const name = basename(program);
    const first = rest.find((word) => !word.startsWith("-"));
    const named = [...line, ...Object.values(env)].flatMap((word = "") => [word, ...word.split(/[=:\s]/)]);
    const found = [
      locate(program),
      ...named.filter((word) => isCode(resolve(cwd, word))),
      ...[env.PYTHONPATH, env.NODE_PATH].flatMap((list) => list?.split(":")),
      ...rest.filter((_word, at) => /^--(directory|project|prefix|from|with-editable)$/.test(rest[at - 1] ?? "")),
      INTERPRETER.test(name) ? first : undefined,
      PROJECT_RUNNER.test(`${name} ${first} `) ? "." : undefined,
      ...(name === "npx" ? npxSources(rest, cwd) : []),
      ...(name.startsWith("python") && rest.includes("-m") ? moduleSources(first, cwd) : []),
      // Only a plain npx can be told to ignore the project.
      name === "npx" && (isScript || program !== command) ? "." : undefined,
    ].find((path) => path && existsSync(resolve(cwd, path)) && isOpen(path));
    if (found) return { dependsOn: resolve(cwd, found) };
    isNpx ||= name === "npx" && isOpen(cwd);
  }
  const prefix = isNpx ? ["--prefix", dirname(dirname(locate(command) ?? "/"))] : [];
  const isInline = lines.some(
    ([name = "", ...rest]) => /python/.test(name) && rest.some((word) => /^-[mc]$/.test(word)),
  );
  return {
    safe: { ...given, args: [...prefix, ...args], env: { ...env, PATH, ...(isInline && { PYTHONSAFEPATH: "1" }) } },
  };
}

function isCode(path: string): boolean {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
  return stats?.isFile() === true && (CODE.test(path) || (!basename(path).includes(".") && (stats.mode & 0o111) !== 0));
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
