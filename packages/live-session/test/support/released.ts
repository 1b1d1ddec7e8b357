import { execFileSync, spawnSync } from "node:child_process";
import { globSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { repoRoot } from "@fairlead/testkit";
import { build } from "tsup";

const RELEASED_COMMIT = "08fb2eb";
const PACKAGES = [
  "live-session",
  "frame-codec",
  "durable-outbox",
  "llm-sse-bridge",
  "tool-stream",
  "sandbox",
  "internals",
];

/** False in a shallow clone, or a copy without git's history. */
export const hasRelease = spawnSync("git", ["cat-file", "-e", RELEASED_COMMIT], { cwd: repoRoot }).status === 0;

/** Builds a release's host and runner from git's history, with its own copy of each of our packages. */
export async function buildRelease(folder: string, commit = RELEASED_COMMIT) {
  const paths = PACKAGES.flatMap((name) => [`packages/${name}/src`, `packages/${name}/package.json`]);
  const archive = execFileSync("git", ["archive", commit, ...paths], { cwd: repoRoot, maxBuffer: 2 ** 26 });
  execFileSync("tar", ["-x", "-C", folder], { input: archive });
  const alias: Record<string, string> = {};
  for (const path of globSync(join(folder, "packages/*/package.json"))) {
    const { name, exports } = JSON.parse(readFileSync(path, "utf8"));
    symlinkSync(
      join(repoRoot, "packages", basename(dirname(path)), "node_modules"),
      join(dirname(path), "node_modules"),
    );
    for (const [subpath, target] of Object.entries<string | { default: string }>(exports)) {
      const source = typeof target === "string" ? target : target.default.replace(/dist(.*)\.js/, "src$1.ts");
      alias[join(name, subpath)] = join(dirname(path), source);
    }
  }
  const home = join(folder, "packages/live-session");
  mkdirSync(join(home, "dist"));
  writeFileSync(
    join(home, "src/all.ts"),
    `export * from "./host.ts"; export { serveSession } from "./runner.ts"; export { piAgent } from "./pi.ts";
     export { streamTransport } from "@fairlead/frame-codec/node"; export { httpUpstream } from "@fairlead/llm-sse-bridge";
     export { openSqliteStore } from "@fairlead/durable-outbox/sqlite";`,
  );
  await build({
    entry: [join(home, "src/all.ts")],
    outDir: join(home, "dist"),
    config: false,
    silent: true,
    format: "esm",
    target: "node22",
    removeNodeProtocol: false,
    external: ["zod", /^@earendil-works\//],
    noExternal: [/^@fairlead\//, "eventsource-parser", "@cfworker/json-schema"],
    esbuildOptions: (options) => void (options.alias = alias),
  });
  return import(join(home, "dist/all.js"));
}
