import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const CLI = join(import.meta.dirname, "../../dist/bin.js");

export interface CliEvent {
  type: string;
  pid?: number;
  text?: string;
  reason?: string;
  answer?: string;
  error?: string;
  [field: string]: unknown;
}

/** The built command, with nothing of this process's environment but PATH and Node's compile cache. */
export function startCli(args: string[], options: { cwd: string; env: Record<string, string> }) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd: options.cwd,
    env: { PATH: process.env.PATH, NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE, ...options.env },
  });
  const seen = { stdout: "", stderr: "", events: [] as CliEvent[] };
  child.stdin.on("error", () => {});
  child.stderr.setEncoding("utf8").on("data", (text: string) => (seen.stderr += text));
  createInterface(child.stdout).on("line", (line) => {
    seen.stdout += `${line}\n`;
    // A kill may cut the last line.
    if (line.startsWith("{") && line.endsWith("}")) seen.events.push(JSON.parse(line) as CliEvent);
  });
  const done = once(child, "close").then(([status]) => ({
    status: status as number | null,
    ...seen,
    result: seen.events.at(-1),
  }));
  return { child, seen, done, find: (type: string) => seen.events.findLast((event) => event.type === type) };
}
