import { CACHE_VARIABLE } from "./descriptors.ts";
import { cacheName } from "./heap-flags.ts";
import type * as Main from "./main.ts";

/**
 * Loads the bundled runner with V8's compiled code for it, so that it starts sooner.
 * V8 ignores code that another version of it compiled; `saveCompiledCode` replaces that with what has run so far.
 */
export function loadRunner(folder: string): { runner: typeof Main; saveCompiledCode(): void } {
  const { readFileSync, renameSync, writeFileSync } = process.getBuiltinModule("node:fs");
  const { pathToFileURL } = process.getBuiltinModule("node:url");
  const { Script } = process.getBuiltinModule("node:vm");
  const filename = `${folder}/runner.cjs`;
  const cachePath = process.env[CACHE_VARIABLE] ?? `${folder}/${cacheName(process.execArgv)}`;
  delete process.env[CACHE_VARIABLE];
  let cachedData: Buffer | undefined;
  try {
    cachedData = readFileSync(cachePath);
  } catch {
    // Without a cache, the runner is compiled from source.
  }
  const script = new Script(`(function (module, require, bundleUrl) {${readFileSync(filename, "utf8")}\n})`, {
    filename,
    cachedData,
  });
  const module = { exports: {} as typeof Main };
  (script.runInThisContext() as (...args: unknown[]) => void)(module, require, pathToFileURL(filename).href);
  return {
    runner: module.exports,
    saveCompiledCode() {
      writeFileSync(`${cachePath}.${process.pid}`, script.createCachedData());
      renameSync(`${cachePath}.${process.pid}`, cachePath);
    },
  };
}
