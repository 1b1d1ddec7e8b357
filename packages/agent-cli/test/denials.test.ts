import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { createSandbox, probeIsolation } from "@fairlead/sandbox";
import { tempDir } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { hideDenied } from "../src/denied-files.ts";
import { resolveProfile } from "../src/index.ts";
import { UserFolder } from "../src/user-folder.ts";

const FILES = [".env", "app/.env", "app/key.pem", "etc/a", "secrets/a", "...", "node_modules/a/.env", "../data/b.pem"];
const claudeRules = (denyRead: string[], deny: string[] = [], enabled = true) =>
  JSON.stringify({ sandbox: { enabled, filesystem: { denyRead } }, permissions: { deny } });

async function deniedBy(agent: string, file: string, text: string, { within = ".", readable = [] as string[] } = {}) {
  const home = tempDir();
  const project = join(home, "project");
  vi.stubEnv("HOME", home).stubEnv("CLAUDE_CONFIG_DIR", "").stubEnv("CODEX_HOME", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const path of [...FILES.map((name) => join(project, name)), join(home, file)]) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text.replaceAll("PROJECT", project));
  }
  mkdirSync(join(project, ".git"));
  symlinkSync("/usr", join(project, "etc/.env"));
  symlinkSync("secrets", join(project, "vault"));
  const granted = readable.map((path) => join(project, path));
  await using sandbox = await createSandbox({ workspace: join(project, within), readable: granted });
  await hideDenied(sandbox, new UserFolder(resolveProfile(agent).user!), granted);
  return sandbox.hidden.map((path) => relative(project, path)).sort();
}

describe.skipIf(!(await probeIsolation()).available)("the rules of an agent's own sandbox", () => {
  test.each([
    ["./.env", [".env"]],
    [".env", [".env", "app/.env"]],
    ["**/*.env", [".env", "app/.env"]],
    ["./*/*.pem", ["app/key.pem"]],
    ["//**/*.pem", ["app/key.pem"]],
    ["./secrets/**", ["secrets"]],
    ["./vault/a", ["secrets/a"]],
    ["v*", ["secrets"]],
    ["./node_modules/**/.env", ["node_modules/a/.env"]],
    ["~/project/app/*.pem", ["app/key.pem"]],
    ["../project/...", ["..."]],
    ["/PROJECT/.env", [".env"]],
    ["/PROJECT/secrets/", ["secrets"]],
    ...["~", "~/", "~/**", "~/*", "//**", "/", "~/.ssh", ".", "..", "../data", "./absent"].map((other) => [other, []]),
  ] as [string, string[]][])("Claude's rule for %s hides %j", async (pattern, hidden) => {
    expect(await deniedBy("claude", ".claude/settings.json", claudeRules([pattern]))).toEqual(hidden);
    const rules = claudeRules([], [`Read(${pattern})`, "Edit(./app)"]);
    expect(await deniedBy("claude", "project/.claude/settings.json", rules)).toEqual(hidden);
  });

  test("one slash is the project in a permission, and the root in a sandbox's rule; none counts with the sandbox off", async () => {
    const denied = (rules: string) => deniedBy("claude", "project/.claude/settings.json", rules);
    expect(await denied(claudeRules([], ["Read(/etc/**)"]))).toEqual(["etc"]);
    expect(await denied(claudeRules(["/etc"]))).toEqual([]);
    expect(await denied(claudeRules([".env"], ["Read(/etc/**)"], false))).toEqual([]);
  });

  test("Codex's rules hide only what they deny", async () => {
    const rules = `[permissions.own.filesystem]\n"PROJECT/secrets" = "none"\n"~/project/etc" = { a = "deny" }
      ":workspace_roots" = { "." = "write", "**/*.pem" = "deny" }`;
    expect(await deniedBy("codex", ".codex/config.toml", rules)).toEqual(["app/key.pem", "etc/a", "secrets"]);
  });

  test.each([
    ["claude", "project/.claude/settings.local.json", claudeRules(["./app/.env"], ["Read(./key.pem)"])],
    ["codex", "project/.codex/config.toml", '[permissions.p.filesystem]\n"**/.env" = "deny"\n"app/*.pem" = "deny"'],
  ])("those of the repository's top hold in a subfolder, for %s", async (agent, file, rules) => {
    expect(await deniedBy(agent, file, rules, { within: "app" })).toEqual(["app/.env", "app/key.pem"]);
  });

  test("they hold in the other folders that commands were given", async () => {
    const rules = claudeRules(["./.env", "~/data/*.pem"]);
    const options = { within: "app", readable: [".", "../data"] };
    const hidden = ["../data/b.pem", ".env", "app/.env"];
    expect(await deniedBy("claude", "project/.claude/settings.json", rules, options)).toEqual(hidden);
  });
});
