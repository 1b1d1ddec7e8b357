import { readFile } from "node:fs/promises";
import { extname, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { messageOf } from "@fairlead/internals";
import * as toolStream from "@fairlead/tool-stream";
import type { Jiti } from "jiti";
import * as zod from "zod";
import { MachineError } from "../errors.ts";
import { readText, readYaml } from "./files.ts";
import { defineMachine, type Machine, toMachine } from "./machine.ts";

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?\/[^"'\n]+)["']/g;
const PACKAGE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["']([@\w][^"'\n]*)["']/g;

/**
 * Reads a YAML file, or runs a module and takes its default export. `onSource` hears of each file, and each
 * `node_modules`, that the machine is made of. Keep those from its own commands, or it can rewrite what the host runs.
 * A module can import `defineMachine`, `@fairlead/tool-stream` and `zod` without installing them, and always gets
 * Fairlead's own copies.
 */
export async function loadMachine(
  path: string,
  { onSource = () => {} }: { onSource?(this: void, path: string): void } = {},
): Promise<Machine> {
  onSource(resolve(path));
  const extension = extname(path).toLowerCase();
  if (/^\.(ya?ml|json)$/.test(extension)) return toMachine(await readYaml(path, "invalid_machine"), path);
  if (!/^\.m?[tj]s$/.test(extension)) throw new MachineError("invalid_machine", `${path} is not a .yaml or .ts file`);
  const sources = [await readText(path, "invalid_machine")];
  let definition: unknown;
  try {
    definition = await importDefault(resolve(path), sources, onSource);
  } catch (cause) {
    const problem = messageOf(cause).replace(/^The machine: /, "");
    throw new MachineError("invalid_machine", `${path}: ${problem}`, { cause });
  }
  return toMachine(definition, `${path} (its default export)`, sources);
}

/** Adds the project's files that the module imports to `sources`. */
async function importDefault(path: string, sources: string[], onSource: (path: string) => void): Promise<unknown> {
  const { createJiti } = await import("jiti");
  const compiler = createJiti(path, { fsCache: false });
  // So that a machine works in a folder with nothing installed, and no command can put others in their place.
  const own = { "@fairlead/machine-core": { defineMachine }, "@fairlead/tool-stream": toolStream, zod };
  const files = new Map([[path, sources[0] ?? ""]]);
  const jiti = createJiti(pathToFileURL(path).href, {
    fsCache: false,
    moduleCache: false,
    virtualModules: own,
    transform(file) {
      const { filename = path, source } = file;
      if (filename !== path && !filename.includes("/node_modules/")) files.set(filename, source);
      return { code: compiler.transform(file) };
    },
  });
  const options = { filename: path, async: true, forceTranspile: true };
  const module = (await jiti.evalModule(sources[0] ?? "", options)) as { default?: unknown };
  await addNativeImports(files, compiler);
  for (const [name, source] of files) {
    onSource(name);
    for (const [, specifier = ""] of source.matchAll(PACKAGE_IMPORT)) {
      const url = specifier in own ? "" : compiler.esmResolve(specifier, { parentURL: pathToFileURL(name), try: true });
      const packages = /^file:.*?\/node_modules(?=\/)/.exec(url ?? "")?.[0];
      if (packages) onSource(fileURLToPath(packages));
    }
    if (name !== path) sources.push(source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"));
  }
  return module.default;
}

/** JavaScript and JSON are loaded by Node, unseen by the compiler, so they are found in the text that imports them. */
async function addNativeImports(files: Map<string, string>, resolver: Jiti): Promise<void> {
  // The loop also visits what it adds.
  for (const [importer, source] of files) {
    for (const [, specifier = ""] of source.matchAll(RELATIVE_IMPORT)) {
      const url = resolver.esmResolve(specifier, { parentURL: pathToFileURL(importer), try: true });
      if (!url || !/\.([cm]?js|json)$/.test(url) || url.includes("/node_modules/")) continue;
      const path = fileURLToPath(url);
      if (!files.has(path)) files.set(path, await readFile(path, "utf8"));
    }
  }
}
