// The guide's own install command, files and console sessions. A block's first line names its file.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { repoRoot } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { tool } from "./project.ts";
import { attempt, emptyProject, installAsReadmeSays, run, scratch } from "./stranger.ts";

const page = readFileSync(join(repoRoot, "docs/own-harness.md"), "utf8");
const blocks = (language: string) =>
  Array.from(page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms")), ([, text]) => text!);

const CONTRACT = `import { adapterContract } from "@fairlead/live-session/testing";
import { agent } from "./agent.mts";
for (const { run } of adapterContract) await run(agent, { api: "openai-chat" });`;

test("the guide for your own harness does what it shows", async () => {
  const cwd = await installAsReadmeSays("own-harness", page);
  const NODE_OPTIONS = `--import ${join(import.meta.dirname, "loopback-only.mjs")}`;
  const env = { PATH: process.env.PATH, HOME: emptyProject("home"), TMPDIR: join(scratch, "tmp") };
  const place = { cwd, env: { ...env, NODE_OPTIONS } };

  const files = blocks("ts").map((code) => {
    const file = /^\/\/ (\S+)\n/.exec(code)![1]!;
    writeFileSync(join(cwd, file), code);
    return file;
  });
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--allowImportingTsExtensions"];
  const types = ["--types", "node", "--typeRoots", join(repoRoot, "node_modules/@types")];
  await run(tool("tsc"), [...flags, ...types, ...files], { cwd, env });

  const steps = blocks("console").flatMap((block) => block.split(/^\$ /m).slice(1));
  expect(steps).toHaveLength(3);
  for (const step of steps) {
    const [command = "", ...shown] = step.trimEnd().split("\n");
    const { status, stdout, stderr } = await attempt("bash", ["-c", command], place);
    expect(status, stderr).toBe(command.startsWith("CRASH=") ? "SIGKILL" : 0);
    expect(stdout.trimEnd()).toBe(shown.join("\n"));
  }

  writeFileSync(join(cwd, "contract.mts"), CONTRACT);
  await run("node", ["contract.mts"], place);
});
