// Each tarball, in an empty folder, with only what it declares. pnpm installs it: with nothing hoisted, an import of
// anything undeclared fails. In a second folder, the README's own command installs it for the first example.
import { copyFileSync, existsSync, globSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { repoRoot } from "@fairlead/testkit";
import { startPostgres } from "@fairlead/testkit/postgres";
import { expect, test } from "vitest";
import { startScriptedModel } from "../../../packages/llm-sse-bridge/dist/testing.js";
import { packagesFor } from "../../api/install-commands.ts";
import { CHECKER_ENV, isApp, Project, tool } from "./project.ts";
import { attempt, installAsReadmeSays, run, tarballs } from "./stranger.ts";

const PI_UI = "@earendil-works/pi-coding-agent";
/** pi loads this one, and supplies what it imports. */
const NOT_FOR_NODE = "@fairlead/machine/pi-extension";

test.concurrent.each(Object.keys(tarballs))("%s", async (name) => {
  const project = new Project(name);
  await project.install([name]);
  const manifest = JSON.parse(project.read("package.json"));
  const readme = project.read("README.md");
  await checkContents(project, manifest);

  const entries = Object.keys(manifest.exports)
    .map((subpath) => name + subpath.slice(1))
    .filter((entry) => !entry.endsWith(".json") && entry !== NOT_FOR_NODE);
  const faults = await project.load(entries);
  for (const fault of faults) expect(fault).toMatch(/^@fairlead\/\S+ needs .+\. Run: npm install \S/);
  for (const bin of Object.keys(manifest.bin ?? {})) await project.run(`node_modules/.bin/${bin}`, ["--help"]);

  const blocks = Array.from(readme.matchAll(/^```ts\n(.*?)^```/gms), ([, code]) => code!);
  const examples = blocks.filter((code) => !code.startsWith("// Fragment"));
  if (!isApp(name)) expect(examples[0] ?? "no example").toBe(blocks[0]);
  const files = examples.map((code, index) => project.write(`example-${index}.ts`, code));
  if (name === "@fairlead/machine") faults.push(await openMachine(project));

  const { siblings, others } = packagesFor(name, readme);
  const imported = siblings.filter((sibling) => new RegExp(` from "${sibling}["/]`).test(readme));
  await project.install([...imported, ...others, ...installsIn([readme, ...faults].join("\n"))]);
  expect(await project.load(entries)).toEqual([]);
  const imports = entries.map((entry, index) => `export * as entry${index} from "${entry}";\n`);
  if (imports.length > 0) await project.typeCheck([project.write("entries.ts", imports.join("")), ...files]);
  if (name === "@fairlead/machine") expect(await openMachine(project)).toBe("Lima\n");

  const place = { cwd: await installAsReadmeSays(name, readme), env: project.env };
  for (const bin of Object.keys(manifest.bin ?? {})) await run(`node_modules/.bin/${bin}`, ["--help"], place);
  if (examples[0]) {
    copyFileSync(join(project.cwd, "example-0.js"), join(place.cwd, "example-0.js"));
    await runExample(place, examples[0]);
  }
});

async function checkContents(project: Project, manifest: Record<string, object>) {
  const files = globSync("**/*.*", { cwd: project.folder, exclude: ["node_modules"] });
  for (const file of ["LICENSE", "api.md", "CHANGELOG.md"])
    expect(existsSync(join(project.folder, file)), file).toBe(true);
  const isJunk = (file: string) =>
    /(^|\/)(tests?|bench|chaos|src|__pycache__)\/|\.(test\.\w+|cache|map|tsbuildinfo)$/.test(file) &&
    !file.startsWith("dist/demo-project/");
  expect(files.filter(isJunk)).toEqual([]);
  const isPrivate = (name: string) => name.startsWith("@fairlead/") && !tarballs[name];
  expect(Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(isPrivate)).toEqual([]);
  for (const file of files) {
    const text = project.read(file);
    expect(text.includes(`${repoRoot}/packages`) || text.includes(`${repoRoot}/apps`), `a path in ${file}`).toBe(false);
    if (file.endsWith(".d.ts")) expect((text.match(/@fairlead\/[\w-]+/g) ?? []).filter(isPrivate), file).toEqual([]);
  }
  expect(manifest).toMatchObject({
    description: expect.any(String),
    keywords: expect.arrayContaining(["fairlead"]),
    engines: { node: "^22.22.3 || ^24.15.0 || >=25.9.0" },
    exports: { "./package.json": "./package.json" },
  });
  await project.run(tool("publint"), ["--strict", tarballs[project.name]!], CHECKER_ENV);
  if (files.some((file) => file.endsWith(".d.ts"))) {
    const flags = ["--profile", "esm-only", "--no-definitely-typed", "--exclude-entrypoints", "pi-extension"];
    await project.run(tool("attw"), [tarballs[project.name]!, ...flags], CHECKER_ENV);
  }
}

/** The packages that a sentence or an error says to install by name. */
function installsIn(text: string): string[] {
  return [...text.matchAll(/npm install ([@a-z][^`"#\n]*)/g)].flatMap(([, specs]) => specs!.trim().split(" "));
}

function startModel() {
  return startScriptedModel({ script: ({ api }) => (api === "anthropic-messages" ? '{"team":"billing"}' : "Lima") });
}

/** A comment after `console.log(…);` is what that line prints. */
async function runExample({ cwd, env }: { cwd: string; env: NodeJS.ProcessEnv }, code: string) {
  await using model = await startModel();
  await using postgres = code.includes("DATABASE_URL") ? await startPostgres() : undefined;
  const guard = join(import.meta.dirname, "loopback-only.mjs");
  const services = {
    OPENAI_BASE_URL: model.baseUrl,
    OPENAI_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: "dummy",
    DATABASE_URL: postgres?.url,
  };
  const { stdout } = await run("node", ["--import", guard, "example-0.js"], { cwd, env: { ...env, ...services } });
  const promised = Array.from(code.matchAll(/console\.log\(.*\); \/\/ (.+)/g), ([, text]) => text!);
  expect(promised).not.toEqual([]);
  for (const text of promised) expect(stdout).toContain(text);
}

/** Gives the answer, or without pi's terminal UI the refusal. */
async function openMachine(project: Project): Promise<string> {
  await using model = await startModel();
  const cwd = join(project.cwd, "work");
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, "m.yaml"), "name: m\nintent: Capitals\ninstructions: Answer.\nmodel: openai/any\n");
  const args = ["m.yaml", "--base-url", model.baseUrl, "-p", "Peru"];
  const env = { ...project.env, OPENAI_API_KEY: "dummy" };
  const { status, stdout, stderr } = await attempt("../node_modules/.bin/fairlead-machine", args, { cwd, env });
  if (status === 0) return stdout;
  expect(stderr).toContain(`npm install ${PI_UI}@`);
  return stderr;
}
