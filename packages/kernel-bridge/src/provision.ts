import { createHash, randomUUID } from "node:crypto";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { messageOf, xdgPath } from "@fairlead/internals";
import { type HostCommand, spawnChild } from "@fairlead/sandbox";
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
  const folder = xdgPath("CACHE", "fairlead/kernel", options.env?.XDG_CACHE_HOME);
  const dependencies = JSON.stringify(packages.toSorted());
  const choice = python ? ["--python", absolute(python)] : [];
  // uv keeps one environment for each script's path.
  const name = createHash("sha256")
    .update([dependencies, ...choice].join("\n"))
    .digest("hex");
  const script = join(folder, `${name.slice(0, 16)}.py`);
  try {
    // uv starts the interpreter, and builds a package that is given as a path.
    const paths = packages.flatMap((spec) => /(?:^|@ *(?:file:\/\/)?)([./].*)/.exec(spec)?.[1] ?? []);
    const args = [...(python ? [absolute(python)] : []), ...paths].flatMap((path) => ["--from", path]);
    vetted({ command: python ? absolute(python) : "true", args, cwd: process.cwd() }, options);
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

async function runUv(args: string[], cwd: string, options: KernelOptions): Promise<string> {
  const { uv = "uv", signal } = options;
  signal?.throwIfAborted();
  const passEnv = Object.keys(process.env).filter((name) => /^(UV|XDG)_/.test(name));
  // An active virtual environment may be the workspace's.
  const own = { VIRTUAL_ENV: undefined, CONDA_PREFIX: undefined, ...options.env };
  const { env } = vetted({ command: absolute(uv), cwd: "/", env: own }, options);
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

function vetted(command: HostCommand, { sandbox }: KernelOptions): HostCommand {
  const { safe, dependsOn } = sandbox?.vet(command) ?? { safe: command };
  if (safe) return safe;
  throw new Error(
    `it would run ${dependsOn} outside the sandbox, and commands can change that. Name one outside the workspace`,
  );
}

async function collect(stream: AsyncIterable<Buffer>): Promise<string> {
  const output = new ClippedOutput(MAX_LOG_BYTES);
  for await (const chunk of stream) output.push(chunk);
  return output.read().text.trim();
}

/** A bare name is left for `PATH` to find. */
export function absolute(program: string): string {
  return program.includes("/") ? resolve(program) : program;
}
