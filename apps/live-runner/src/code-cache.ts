import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheFolder } from "@fairlead/launcher/cache-folder";
import { CACHE_VARIABLE } from "./descriptors.ts";
import { cacheName, HEAP_FLAGS } from "./heap-flags.ts";

const WARM_UP_TIMEOUT_MS = 30_000;

/**
 * Compiled code fits one build of Node, so none is published. The host has it made once for each user, Node and runner.
 * A session's runner never writes it: agent code runs there, and the next session would run what that left behind.
 * Returns the cache's path, or undefined if there is a cache beside the runner already or none can be made.
 */
export function userCodeCache(folder: string, node: string): string | undefined {
  if (existsSync(join(folder, cacheName(HEAP_FLAGS)))) return undefined;
  try {
    // V8 itself checks little more than its version and the source's length.
    const key = createHash("sha256")
      .update(`${process.version} ${node} ${statSync(node).size}\n`)
      .update(readFileSync(join(folder, "runner.cjs")));
    const path = join(cacheFolder(), `runner-${key.digest("hex").slice(0, 24)}.cache`);
    if (existsSync(path)) return path;
    mkdirSync(dirname(path), { recursive: true });
    accessSync(dirname(path), constants.W_OK);
    spawnSync(node, [...HEAP_FLAGS, join(folder, "bin.cjs"), "--warm"], {
      env: { [CACHE_VARIABLE]: path },
      stdio: "ignore",
      timeout: WARM_UP_TIMEOUT_MS,
      killSignal: "SIGKILL",
    });
    return existsSync(path) ? path : undefined;
  } catch {
    return undefined;
  }
}
