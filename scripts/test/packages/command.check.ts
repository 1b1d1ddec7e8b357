// The installed command, on the Node that the machine came with. Only the model is a stand-in.
import { execFileSync } from "node:child_process";
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { repoRoot } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { isSupported } from "../../../packages/launcher/src/supported.mjs";
import { startScriptedModel } from "../../../packages/llm-sse-bridge/dist/testing.js";
import { snapshot } from "../../release/snapshot.ts";
import { attempt, emptyProject, installerEnv, run, scratch, tarballs } from "./stranger.ts";

// npm puts the checkout's tools on the PATH of a script.
const PATH = (process.env.FAIRLEAD_USER_PATH ?? "")
  .split(delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(delimiter);
const isOldNode = !isSupported(
  JSON.parse(execFileSync("node", ["-p", "JSON.stringify(process.versions)"], { env: { PATH }, encoding: "utf8" })),
);
const NPM_INSTALL = ["install", "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"];

const newUser = () => ({ ...installerEnv, PATH, XDG_CACHE_HOME: emptyProject("cache") });

test.concurrent("installed from git", async () => {
  const [cwd, repository, env] = [emptyProject("git"), join(scratch, "repository"), newUser()];
  snapshot(repository);
  await run("npm", [...NPM_INSTALL, `git+file://${repository}`], { cwd, env });
  await importAllDependencies(join(cwd, "node_modules/fairlead/dist/node_modules/@fairlead"));
  await useCommand(join(cwd, "node_modules/.bin"), env);
});

test.concurrent("installed from tarballs, with install scripts off", async () => {
  const [cwd, env] = [emptyProject("tarballs"), newUser()];
  await run("npm", [...NPM_INSTALL, "--ignore-scripts", ...Object.values(tarballs)], { cwd, env });
  await useCommand(join(cwd, "node_modules/.bin"), env);
  for (const app of ["decide", "live-runner", "machine"]) {
    const { stdout } = await run(join(cwd, `node_modules/.bin/fairlead-${app}`), ["--help"], { cwd, env });
    expect(stdout).toContain("Usage:");
  }
});

test.concurrent("installed from tarballs, globally", async () => {
  const [cwd, env] = [emptyProject("global"), newUser()];
  await run("npm", [...NPM_INSTALL, "--global", "--prefix", cwd, ...Object.values(tarballs)], { cwd, env });
  await useCommand(join(cwd, "bin"), env);
});

/** That install leaves files out, so each import of a dependency must still load, also those that only one command makes. */
async function importAllDependencies(scope: string) {
  for (const folder of globSync(join(scope, "*"))) {
    const { dependencies = {} } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const code = globSync(join(folder, "dist/*.js")).map((file) => readFileSync(file, "utf8"));
    const imported = Array.from(code.join().matchAll(/(?:from |import\()"((@[\w-]+\/)?[\w-]+)([^"]*)"/g))
      .filter(([, name]) => !name!.startsWith("@fairlead/") && (name! in dependencies || /pi-(ai|agent)/.test(name!)))
      .map(([, name, , subpath]) => `import "${name}${subpath}";`);
    const script = [...new Set(imported)].join("");
    if (script) await run(process.execPath, ["--input-type=module", "-e", script], { cwd: folder, env: {} });
  }
}

async function useCommand(bin: string, user: NodeJS.ProcessEnv) {
  const fairlead = join(bin, "fairlead");
  const place = { cwd: emptyProject("work"), env: { ...user, OPENAI_API_KEY: "dummy" } };
  const { version } = JSON.parse(readFileSync(join(repoRoot, "apps/cli/package.json"), "utf8"));
  expect(await run(fairlead, ["--version"], place)).toMatchObject({
    stdout: `${version}\n`,
    stderr: isOldNode ? expect.stringMatching(/^fairlead: Node \S+ is not supported; .*\n$/) : "",
  });
  expect((await attempt(fairlead, ["--no-such-flag"], place)).status).toBe(2);
  expect((await run(fairlead, ["demo"], place)).stdout).toContain("the project's test passes");
  expect(globSync("fairlead/*/runner-*.cache", { cwd: user.XDG_CACHE_HOME })).toHaveLength(1);

  const calls = [
    { name: "bash", arguments: { command: "echo shell >made" } },
    { name: "python", arguments: { code: "with open('made', 'a') as file: file.write('python')" } },
    { name: "submit", arguments: { answer: "done" } },
  ];
  await using model = await startScriptedModel({ script: calls.map((call) => ({ toolCalls: [call] })) });
  const flags = ["--model", "openai/any", "--base-url", model.baseUrl, "--state", emptyProject("state"), "--json"];
  const { stdout } = await run(fairlead, ["run", "Make a file", "--python", ...flags], place);
  const events = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.at(-1)).toMatchObject({ type: "result", reason: "completed", answer: "done" });
  expect(readFileSync(join(place.cwd, "made"), "utf8")).toBe("shell\npython");

  // A mounted app, whose library needs a peer that only the app brings.
  await using judge = await startScriptedModel({ script: () => "yes" });
  writeFileSync(join(place.cwd, "rows.jsonl"), '{"input":"a"}\n');
  const decide = ["decide", "--model", "openai/any", "--base-url", judge.baseUrl, "--instructions", "made"];
  expect((await run(fairlead, [...decide, "--input", "rows.jsonl"], place)).stdout).toContain('"content":"yes"');
}
