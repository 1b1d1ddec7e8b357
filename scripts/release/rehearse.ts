// A whole release, in a copy of the checkout, to a registry that this script starts on loopback. It takes no arguments.
import { execFileSync } from "node:child_process";
import { globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { exitOnSetupError, runStep, SetupError } from "../../packages/launcher/src/processes.mjs";
import { PASSED_SIGNALS } from "../../packages/launcher/src/tether.mjs";
import { root } from "../lib/toolchain.mjs";
import { publishedMembers } from "../lib/workspace.mjs";
import { startRegistry } from "./registry.ts";
import { snapshot } from "./snapshot.ts";

const manifestSchema = z.object({ name: z.string(), version: z.string(), publishConfig: z.unknown().optional() });
type Manifest = z.infer<typeof manifestSchema>;

const scratch = mkdtempSync(join(tmpdir(), "fairlead-release-"));
const copy = join(scratch, "checkout");
const tool = (name: string): string => join(copy, "node_modules/.bin", name);

function manifests(): Manifest[] {
  return publishedMembers().map((member) =>
    manifestSchema.parse(JSON.parse(readFileSync(join(copy, member, "package.json"), "utf8"))),
  );
}

async function versionAndBuild(): Promise<void> {
  const place = { cwd: copy, env: { ...process.env, CI: "true" } };
  await runStep("pnpm", ["install", "--frozen-lockfile", "--loglevel=warn"], place);
  if (globSync(".changeset/*.md", { cwd: copy }).length > 0) await runStep(tool("changeset"), ["version"], place);
  await runStep(tool("turbo"), ["run", "build", "--output-logs=errors-only", "--concurrency=100%"], place);
}

/** The publisher has none of the user's settings, tokens or proxies, and the one registry that it knows is ours. */
async function publish(url: string): Promise<void> {
  const stray = manifests().find(({ name, publishConfig }) => publishConfig || !name.startsWith("@fairlead/"));
  if (stray) throw new SetupError(`${stray.name} has a publishConfig or another scope, which could send it elsewhere`);
  const home = join(scratch, "home");
  mkdirSync(home);
  for (const file of globSync("{.,*/*}/.npmrc", { cwd: copy })) rmSync(join(copy, file));
  const settings = `registry=${url}\n@fairlead:registry=${url}\n${url.slice("http:".length)}:_authToken=dummy\n`;
  for (const folder of [home, copy]) writeFileSync(join(folder, ".npmrc"), settings);

  const place = { cwd: copy, env: { PATH: process.env.PATH, HOME: home, TMPDIR: scratch, CI: "true" } };
  for (const key of ["registry", "@fairlead:registry"]) {
    const value = execFileSync("pnpm", ["config", "get", key], { ...place, encoding: "utf8" }).trim();
    if (value !== url)
      throw new SetupError(`pnpm's ${key} is ${value}, not the loopback registry; nothing was published`);
  }
  await runStep(tool("changeset"), ["publish", "--no-git-tag"], place);
}

async function tryAsUser(url: string): Promise<void> {
  const published = z.object({ "dist-tags": z.object({ latest: z.string() }) });
  for (const { name, version } of manifests()) {
    const { data } = published.safeParse(await (await fetch(url + name)).json());
    if (data?.["dist-tags"].latest !== version) throw new SetupError(`${name}@${version} is not in the registry`);
  }

  const cwd = join(scratch, "user");
  mkdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), "{}");
  const flags = [`--@fairlead:registry=${url}`, "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"];
  await runStep("npm", ["install", ...flags, "@fairlead/cli"], { cwd, env: process.env });
  const fairlead = join(cwd, "node_modules/.bin/fairlead");
  const place = { cwd, env: { ...process.env, XDG_CACHE_HOME: join(scratch, "cache") } };
  const version = execFileSync(fairlead, ["--version"], { ...place, encoding: "utf8" }).trim();
  if (version !== manifests().find(({ name }) => name === "@fairlead/cli")?.version)
    throw new SetupError(`the installed command gives its version as ${version}`);
  await runStep(fairlead, ["demo"], place);
}

process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
for (const signal of PASSED_SIGNALS) process.on(signal, () => process.exit(1));
await exitOnSetupError(async () => {
  if (process.argv.length > 2) throw new SetupError("the rehearsal takes no arguments");
  snapshot(copy);
  await versionAndBuild();
  const registry = await startRegistry(join(scratch, "registry"));
  try {
    await publish(registry.url);
    await tryAsUser(registry.url);
  } finally {
    await registry.close();
  }
  for (const { name, version } of manifests()) console.log(`${name}@${version}`);
  console.error(`fairlead: the rehearsal passed, and ${root} is unchanged`);
});
