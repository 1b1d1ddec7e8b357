import { readFileSync } from "node:fs";
import { registerHooks, stripTypeScriptTypes } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { messageOf } from "@fairlead/internals";

/** Imports the `Agent` class of the files in `folder`, as ES modules, whatever lies around that folder. */
export async function loadAgentClass(
  folder: string,
  entry: string,
  {
    fallbackModules,
    importModule,
  }: { fallbackModules: Readonly<Record<string, string>>; importModule(url: string): Promise<unknown> },
): Promise<unknown> {
  const root = `${pathToFileURL(folder).href}/`;
  const isOurs = (url: string | undefined): boolean =>
    url !== undefined && url.startsWith(root) && !url.includes("/node_modules/", root.length - 1);
  // The hooks stay, since the agent may import more of its files later.
  registerHooks({
    resolve(specifier, context, next) {
      if (!isOurs(context.parentURL)) return next(specifier, context);
      const attempts = specifier.startsWith(".")
        ? [specifier, `${specifier.replace(/\.js$/, "")}.ts`, `${specifier}/index.ts`].map(
            (path) => () => next(path, context),
          )
        : [
            () => next(specifier, context),
            () => next(fallbackModules[specifier] ?? specifier, { ...context, parentURL: import.meta.url }),
          ];
      let firstError: unknown;
      for (const attempt of attempts) {
        try {
          return attempt();
        } catch (error) {
          firstError ??= error;
        }
      }
      throw firstError;
    },
    load(url, context, next) {
      if (!isOurs(url) || !/\.m?ts$/.test(url)) return next(url, context);
      return {
        format: "module",
        source: toJavaScript(readFileSync(fileURLToPath(url), "utf8"), url),
        shortCircuit: true,
      };
    },
  });
  try {
    const module = (await importModule(root + entry)) as { Agent?: unknown };
    return module.Agent;
  } catch (cause) {
    throw new Error(`${entry} could not be loaded: ${messageOf(cause)}`, { cause });
  }
}

function toJavaScript(source: string, sourceUrl: string): string {
  try {
    return stripTypeScriptTypes(source, { sourceUrl });
  } catch (error) {
    // Enums and parameter properties need more than stripping.
    if ((error as NodeJS.ErrnoException).code !== "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX") throw error;
    try {
      return stripTypeScriptTypes(source, { mode: "transform", sourceUrl });
    } catch (second) {
      if ((second as NodeJS.ErrnoException).code !== "ERR_INVALID_ARG_VALUE") throw second;
      const advice = "Node 26 and later can only strip types, so rewrite this or use Node 24";
      throw new Error(`${messageOf(error)}. ${advice}`, { cause: error });
    }
  }
}
