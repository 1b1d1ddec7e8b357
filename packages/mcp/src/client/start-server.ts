import { resolve } from "node:path";
import { isSecretName } from "@fairlead/internals";
import { type Child, type Sandbox, spawnChild } from "@fairlead/sandbox";
import type { WriteListener } from "@fairlead/tool-stream";
import type { McpServerConfig } from "./config.ts";

type StdioConfig = Extract<McpServerConfig, { command: string }>;

const WAIVER = 'To run it with all your rights, add "isolation": "off" to its entry';

export interface StartOptions {
  cwd: string;
  sandbox?: Sandbox | undefined;
  onWrite?: WriteListener | undefined;
  /** Hears why the server is started in the sandbox. */
  onSandboxed?(this: void, why: string): void;
}

/** A server runs with the user's rights, unless the sandbox's commands can change its code. Then it runs with theirs. */
export function startServer(config: StdioConfig, { sandbox, onWrite, onSandboxed, ...options }: StartOptions): Child {
  const given = { ...config, cwd: resolve(options.cwd, config.cwd ?? ".") };
  const { safe, dependsOn } = (config.isolation !== "off" && sandbox?.vet(given)) || { safe: given };
  const { command, args, cwd, env = {} } = safe ?? given;
  if (safe || !sandbox) return spawnChild(command, args, { cwd, env, onWrite });
  const why = `it takes code from ${dependsOn}, which commands can change`;
  const secret = Object.keys(env).find(isSecretName);
  if (secret) throw new Error(`${why}, so they could get its ${secret}. ${WAIVER}`);
  onSandboxed?.(`${why}. ${WAIVER}`);
  return sandbox.spawn(command, args, { cwd, env, onWrite });
}
