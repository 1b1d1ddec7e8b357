import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { probeIsolation } from "@fairlead/sandbox";
import { isAlive, repoRoot, tempDir } from "@fairlead/testkit";
import type { Tool } from "@fairlead/tool-stream";
import { expect, onTestFinished } from "vitest";
import { type ExecOptions, type KernelOptions, type Shell, startKernel } from "../src/index.ts";

function installed(name: string) {
  const path = join(repoRoot, ".toolchain", name, "bin/python");
  return existsSync(path) ? path : undefined;
}

function systemPython() {
  const probe = "import sys; assert sys.version_info >= (3, 10); print(sys.executable)";
  return spawnSync("python3", ["-c", probe], { encoding: "utf8" }).stdout?.trim() || undefined;
}

/** With IPython, numpy, pandas, matplotlib and uv. */
export const richPython = installed("python");
/** The oldest version, with nothing installed. */
export const barePython = installed("python-bare");
export const python = process.env.FAIRLEAD_TEST_PYTHON ?? barePython ?? systemPython();
export const canIsolate = (await probeIsolation()).available;

export const echo: Tool = {
  name: "echo",
  description: "Returns its arguments",
  inputSchema: { type: "object" },
  execute: (input) => input,
};

export async function open(options: KernelOptions = {}) {
  const cwd = options.cwd ?? tempDir();
  const kernel = await startKernel({ python, cwd, tools: [echo], ...options });
  onTestFinished(() => kernel.close());
  return { kernel, cwd, shell: await kernel.openShell() };
}

/** The `repr` of a cell that must succeed. */
export async function value(shell: Shell, code: string, options?: ExecOptions) {
  const { error, repr } = await shell.exec(code, options);
  expect(error).toBe("");
  return repr;
}

/** Aborts the cell once it has printed something. */
export function abortOnOutput(shell: Shell, code: string, options: ExecOptions = {}) {
  const controller = new AbortController();
  return shell.exec(code, { ...options, signal: controller.signal, onEvent: () => controller.abort() });
}

/** The host's pids of the live processes that work in `folder`, inside a sandbox or not. */
export function processesIn(folder: string) {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      try {
        return readlinkSync(`/proc/${pid}/cwd`) === folder && isAlive(pid);
      } catch {
        return false;
      }
    });
}
