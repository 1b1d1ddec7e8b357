import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { onTestFinished, vi } from "vitest";

export const repoRoot: string = resolve(import.meta.dirname, "../../..");

/** A new folder, removed when the current test ends. */
export function tempDir(): string {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "fairlead-test-")));
  onTestFinished(() => {
    // Node stops without an error when a file goes missing under it, as those of a closing program do.
    while (existsSync(path)) rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  });
  return path;
}

/** For `test.skipIf(!hasProgram("tmux"))`. */
export function hasProgram(name: string): boolean {
  return spawnSync("/bin/sh", ["-c", 'command -v "$0"', name]).status === 0;
}

/** A folder of the third-party test data, which lies outside the repository; undefined where it is absent. */
export function testData(name: string): string | undefined {
  const path = resolve(repoRoot, process.env.FAIRLEAD_TEST_DATA ?? "../shared/data", name);
  return existsSync(path) ? path : undefined;
}

/** Polls until `probe` gives a truthy value. The deadline only ends a hang. */
export function until<T>(probe: () => T | Promise<T>): ReturnType<typeof vi.waitUntil<T>> {
  return vi.waitUntil(probe, { timeout: 45_000, interval: 10 });
}

/** False for a zombie too: it has ended, whether or not anyone reaps it. */
export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** The process warnings of the current test, which are not printed. */
export function captureWarnings(): unknown[] {
  const warnings: unknown[] = [];
  const spy = vi.spyOn(process, "emitWarning").mockImplementation((warning) => void warnings.push(warning));
  onTestFinished(() => spy.mockRestore());
  return warnings;
}
