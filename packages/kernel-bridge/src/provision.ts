import { createHash, randomUUID } from "node:crypto";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf } from "@fairlead/internals";
import { spawnChild } from "@fairlead/sandbox";
import { ClippedOutput } from "./clipped-output.ts";
import { KernelError } from "./errors.ts";
import type { KernelOptions } from "./options.ts";

const MAX_LOG_BYTES = 8192;

/**
 * Has uv build an environment with `packages`, and gives its interpreter. This runs on the host, with its network.
 * `uv run` would do both steps, but would stay as the interpreter's parent.
 */
export async function provision(packages: readonly string[], options: KernelOptions): Promise<string> {
  const { python, signal } = options;
  const cache = options.env?.XDG_CACHE_HOME ?? process.env.XDG_CACHE_HOME;
  const folder = join(cache || join(homedir(), ".cache"), "fairlead", "kernel");
  const dependencies = JSON.stringify(packages.toSorted());
  const choice = python ? ["--python", absolute(python)] : [];
  // uv keeps one environment for each script's path.
  const name = createHash("sha256")
    .update([dependencies, ...choice].join("\n"))
    .digest("hex");
  const script = join(folder, `${name.slice(0, 16)}.py`);
  try {
    await mkdir(folder, { recursive: true });
    const draft = `${script}.${randomUUID()}`;
    await writeFile(draft, `# /// script\n# requires-python = ">=3.10"\n# dependencies = ${dependencies}\n# ///\n`);
    await rename(draft, script);
    await runUv(["sync", "--script", script, ...choice], folder, options);
    return await runUv(["python", "find", "--script", script], folder, options);
  } catch (cause) {
    signal?.throwIfAborted();
    const message = `uv could not install ${packages.join(", ")}: ${messageOf(cause)}`;
    throw new KernelError("provision_failed", message, { cause });
  }
}

async function runUv(args: string[], cwd: string, { uv = "uv", env, signal }: KernelOptions): Promise<string> {
  signal?.throwIfAborted();
  const passEnv = Object.keys(process.env).filter((name) => /^(UV|XDG)_/.test(name));
  const child = spawnChild(absolute(uv), args, { cwd, env, passEnv, stdio: ["ignore", "pipe", "pipe"] });
  const kill = (): void => child.kill("SIGKILL");
  signal?.addEventListener("abort", kill);
  try {
    const [stdout, stderr, exit] = await Promise.all([collect(child.stdout), collect(child.stderr), child.exited]);
    if (exit.code !== 0) throw new Error(stderr || `it ended with ${exit.signal ?? `exit status ${exit.code}`}`);
    return stdout;
  } finally {
    signal?.removeEventListener("abort", kill);
  }
}

async function collect(stream: AsyncIterable<Buffer>): Promise<string> {
  const output = new ClippedOutput(MAX_LOG_BYTES);
  for await (const chunk of stream) output.push(chunk);
  return output.read().text.trim();
}

function absolute(program: string): string {
  return program.includes("/") ? resolve(program) : program;
}
