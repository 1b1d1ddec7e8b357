// Vitest's global set-up: the run gets a temporary folder of its own, and fails if it leaves a file or a process.
import { chmodSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { markedWith, processesUsing } from "./processes.ts";

/** What a killed host leaves is cleared by its watchdog, a moment later. */
const SETTLE_MS = 15_000;
/** Node and uv keep these on purpose. */
const OTHERS_CACHES = /^(node-compile-cache|uv-\w+\.lock)$/;

export default function watchForLeftovers(): () => Promise<void> {
  // A short name, since the paths of Unix sockets below it are limited to about 100 bytes.
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "fl-")));
  // Postgres runs as another user.
  chmodSync(folder, 0o1777);
  Object.assign(process.env, { TMPDIR: folder }, markedWith(folder));
  // Hundreds of Node processes load the same modules, and can share the compiled code.
  process.env.NODE_COMPILE_CACHE = join(folder, "node-compile-cache");

  const leftovers = (): string[] => [
    ...readdirSync(folder).flatMap((name) => (OTHERS_CACHES.test(name) ? [] : `file ${name}`)),
    ...processesUsing(folder)
      .filter(({ command }) => !command.startsWith("vitest-watchdog"))
      .map(({ pid, command }) => `process ${pid}: ${command}`),
  ];
  return async () => {
    const deadline = performance.now() + SETTLE_MS;
    let left = leftovers();
    for (; left.length > 0 && performance.now() < deadline; left = leftovers()) await sleep(100);
    rmSync(folder, { recursive: true, force: true });
    if (left.length === 0) return;
    console.error(`The tests left behind:\n${left.join("\n")}`);
    process.exitCode = 1;
  };
}
