import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { repoRoot } from "@fairlead/testkit";
import { expect } from "vitest";
import { attempt, emptyProject, installerEnv, run, scratch, tarballs } from "./stranger.ts";

export const isApp = (name: string) => existsSync(join(repoRoot, name.replace("@fairlead", "apps")));
export const tool = (name: string) => join(repoRoot, "node_modules/.bin", name);
/** The checkers start once or twice for each package. They share Node's compiled code, and tsc collects less often. */
export const CHECKER_ENV = { NODE_COMPILE_CACHE: join(scratch, "compiled"), GOGC: "400" };

/** An empty folder, into which pnpm installs tarballs with nothing hoisted. */
export class Project {
  readonly cwd: string;
  readonly name: string;
  readonly env: NodeJS.ProcessEnv;
  readonly #installed = new Set<string>();

  constructor(name: string) {
    this.name = name;
    this.cwd = emptyProject(name);
    const home = emptyProject("home");
    this.env = { PATH: process.env.PATH, HOME: home, TMPDIR: join(scratch, "tmp") };
    const overrides = Object.fromEntries(Object.entries(tarballs).map(([sibling, path]) => [sibling, `file:${path}`]));
    const settings = { overrides, hoist: false, ignoreScripts: true, preferOffline: true, minimumReleaseAge: 0 };
    this.write("pnpm-workspace.yaml", JSON.stringify(settings));
  }

  get folder() {
    return join(this.cwd, "node_modules", this.name);
  }

  read(file: string) {
    return readFileSync(join(this.folder, file), "utf8");
  }

  write(file: string, text: string) {
    writeFileSync(join(this.cwd, file), text);
    return file;
  }

  run(command: string, args: string[], env?: NodeJS.ProcessEnv) {
    return run(command, args, { cwd: this.cwd, env: { ...this.env, ...env } });
  }

  async install(specs: string[]) {
    const fresh = [...new Set(specs)].filter((spec) => !this.#installed.has(spec));
    for (const spec of fresh) this.#installed.add(spec);
    const args = fresh.map((spec) => (spec.startsWith("@fairlead/") ? `${spec}@file:${tarballs[spec]}` : spec));
    if (args.length > 0) await run("pnpm", ["add", ...args], { cwd: this.cwd, env: installerEnv });
  }

  /** The errors of importing and requiring each entry. An app, which may use a guarded subpath, is only imported. */
  async load(entries: string[]): Promise<string[]> {
    const script = `(async () => {
      const faults = [];
      for (const entry of process.argv.slice(1)) {
        await import(entry).catch((error) => faults.push(error.message));
        try { if (${!isApp(this.name)}) require(entry); } catch (error) { faults.push(error.message); }
      }
      console.log(JSON.stringify(faults));
    })()`;
    return JSON.parse((await this.run("node", ["-e", script, ...entries])).stdout);
  }

  /** Strictly, declarations included. Faults inside other people's declarations are theirs. */
  async typeCheck(files: string[]) {
    const compilerOptions = {
      strict: true,
      skipLibCheck: false,
      module: "nodenext",
      target: "es2024",
      lib: ["esnext"],
      types: ["node"],
      typeRoots: [join(repoRoot, "node_modules/@types")],
    };
    this.write("tsconfig.json", JSON.stringify({ compilerOptions, files }));
    const place = { cwd: this.cwd, env: { ...this.env, ...CHECKER_ENV } };
    const { status, stdout } = await attempt(tool("tsc"), ["--pretty", "false", "--singleThreaded"], place);
    const errors = stdout.split("\n").filter((line) => /\berror TS/.test(line));
    expect(errors.filter((line) => !/^\S*\/node_modules\/(?!@fairlead\/|\.pnpm\/)/.test(line))).toEqual([]);
    if (errors.length === 0) expect(status).toBe(0);
  }
}
