import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { tempDir } from "@fairlead/testkit";
import { runTool } from "@fairlead/tool-stream";
import { expect, onTestFinished, vi } from "vitest";
import { createSandbox, probeIsolation, type Sandbox, type SandboxOptions } from "../src/index.ts";
import { type WorkspaceToolOptions, workspaceTools } from "../src/tools.ts";

export const canIsolate = (await probeIsolation()).available;
export const modes = [
  { isolation: "off", skip: false },
  { isolation: "required", skip: !canIsolate },
] as const;

export async function open(options: SandboxOptions = {}) {
  const sandbox = await createSandbox({ workspace: tempDir(), isolation: "required", ...options });
  onTestFinished(() => sandbox.close({ graceMs: 50 }));
  return sandbox as Sandbox<string>;
}

export async function sh(sandbox: Sandbox, script: string) {
  const child = sandbox.spawn("sh", ["-c", `exec 2>&1; ${script}`]);
  const [output] = await Promise.all([text(child.stdout), child.exited]);
  return output.trim();
}

export function put(path: string, content: string | Buffer, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

export function setEnv<Value extends string | undefined>(name: string, value: Value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return value;
}

/** A home of dummy files, with a project in it. */
export function scratchHome() {
  const home = setEnv("HOME", tempDir());
  put(join(home, ".npmrc"), "dummy-secret");
  return { home, workspace: dirname(put(join(home, "project/readme"), "hello")) };
}

export async function setUp(options: SandboxOptions = {}, limits?: WorkspaceToolOptions) {
  const sandbox = await open({ isolation: "off", ...options });
  const tools = workspaceTools(sandbox, limits);
  const call = (name: string, input: object, context = {}) =>
    runTool(
      tools.find((tool) => tool.name === name)!,
      input,
      { signal: new AbortController().signal, progress() {}, callId: "1", ...context },
      { abortGraceMs: 30_000 },
    );
  return { sandbox, call, at: (path: string) => join(sandbox.workspace, path) };
}
export const refusal = (words: string) => ({ isError: true, content: expect.stringContaining(words) });
