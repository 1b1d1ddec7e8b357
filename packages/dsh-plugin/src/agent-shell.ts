// One agent's Python shell. It may do no more to files than dsh's sandbox mode allows that agent.
import { createHash } from "node:crypto";
import { existsSync, mkdtempSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { type Figure, type PythonTool, pythonTool } from "@fairlead/kernel-bridge";
import { runTool, type Tool, type ToolResult } from "@fairlead/tool-stream";
import { dshHome, type PluginConfig } from "./config.ts";
import type { Policy } from "./dsh.ts";

export class AgentShell {
  readonly policy: Policy;
  readonly #python: PythonTool;
  /** The kernel reads this list at each cell. */
  readonly #tools: Tool[] = [];
  /** A sandbox can write to its workspace, so a read-only agent gets this empty folder as one. */
  readonly #scratch: string | undefined;

  constructor(config: PluginConfig, policy: Policy, isResumed: boolean) {
    const { python, packages, timeoutMs, readable = [], figures = join(dshHome(), "figures") } = config;
    const isFree = policy.mode === "danger-full-access";
    this.policy = policy;
    this.#scratch = policy.mode === "read-only" ? mkdtempSync(join(tmpdir(), "fairlead-dsh-")) : undefined;
    this.#python = pythonTool({
      python,
      packages,
      timeoutMs,
      isResumed,
      tools: this.#tools,
      cwd: policy.workspaceRoot,
      workspace: this.#scratch,
      readable: [...readable, policy.workspaceRoot],
      hidden: [dshHome()].filter((path) => existsSync(path)),
      network: config.network ?? isFree,
      isolation: config.isolation ?? (isFree && config.network !== false ? "off" : "required"),
      onFigure: (figure) => saveFigure(figure, resolve(figures)),
    });
  }

  /** dsh runs an agent's calls of this tool one at a time. */
  run(input: unknown, tools: readonly Tool[], call: { callId: string; signal: AbortSignal }): Promise<ToolResult> {
    this.#tools.splice(0, this.#tools.length, ...tools);
    return runTool(this.#python, input, { callId: call.callId, signal: call.signal, progress() {} });
  }

  async close(): Promise<void> {
    await this.#python.close();
    if (this.#scratch) await rm(this.#scratch, { recursive: true, force: true });
  }
}

async function saveFigure({ bytes, extension }: Figure, folder: string): Promise<string> {
  const path = join(folder, `${createHash("sha256").update(bytes).digest("hex").slice(0, 16)}.${extension}`);
  await mkdir(folder, { recursive: true });
  // A file of this name has the same contents already. "wx" also refuses a link that a cell may have put there.
  await writeFile(path, bytes, { flag: "wx" }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EEXIST") throw error;
  });
  return path;
}
