import { extname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as toolStream from "@fairlead/tool-stream";
import * as zod from "zod";
import { MachineError, messageOf } from "../errors.ts";
import { readText, readYaml } from "./files.ts";
import { defineMachine, type Machine, toMachine } from "./machine.ts";

/** Reads a YAML file, or runs a module and takes its default export. */
export async function loadMachine(path: string): Promise<Machine> {
  const extension = extname(path).toLowerCase();
  if (/^\.(ya?ml|json)$/.test(extension)) return toMachine(await readYaml(path, "bad_machine"), path);
  if (!/^\.m?[tj]s$/.test(extension)) throw new MachineError("bad_machine", `${path} is not a .yaml or .ts file`);
  const sources = [await readText(path, "bad_machine")];
  let definition: unknown;
  try {
    definition = await importDefault(resolve(path), sources);
  } catch (cause) {
    const problem = messageOf(cause).replace(/^The machine: /, "");
    throw new MachineError("bad_machine", `${path}: ${problem}`, { cause });
  }
  return toMachine(definition, `${path} (its default export)`, sources);
}

/** Adds the TypeScript files that the module imports to `sources`. */
async function importDefault(path: string, sources: string[]): Promise<unknown> {
  const { createJiti } = await import("jiti");
  const compiler = createJiti(path, { fsCache: false });
  // So that a machine works in a folder with nothing installed.
  const own = { "@fairlead/machine-core": { defineMachine }, "@fairlead/tool-stream": toolStream, zod };
  const missing = Object.entries(own).filter(([name]) => !compiler.esmResolve(name, { try: true }));
  const jiti = createJiti(pathToFileURL(path).href, {
    fsCache: false,
    moduleCache: false,
    virtualModules: Object.fromEntries(missing),
    transform(file) {
      const isImported = file.filename !== path && !file.filename?.includes("/node_modules/");
      if (isImported) sources.push(file.source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"));
      return { code: compiler.transform(file) };
    },
  });
  const options = { filename: path, async: true, forceTranspile: true };
  const module = (await jiti.evalModule(sources[0] ?? "", options)) as { default?: unknown };
  return module.default;
}
