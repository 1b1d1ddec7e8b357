import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import type { AddressInfo, Server, Socket } from "node:net";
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
  // npm names the real home's files to the scripts that it runs.
  for (const name of ["npm_config_cache", "npm_config_userconfig"]) setEnv(name, undefined);
  setEnv("NPM_CONFIG_GLOBALCONFIG", join(home, "no-global-npmrc"));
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

export async function listen(server: Server) {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) =>
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: (server.address() as AddressInfo).port, sockets };
}

export const serveFolder =
  (...folders: string[]): RequestListener =>
  ({ url = "" }, response) => {
    const name = url.split("?")[0]!.replace(/\/$/, "/index.html");
    for (const folder of folders) {
      try {
        const content = readFileSync(join(folder, name));
        const type = name.endsWith(".html") ? "text/html" : "application/json";
        return void response.writeHead(200, { "content-type": type, "cache-control": "max-age=3600" }).end(content);
      } catch {}
    }
    response.writeHead(404).end();
  };
