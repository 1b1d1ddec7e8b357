import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { findDenied } from "../src/denials.ts";
import { resolveProfile } from "../src/index.ts";
import { UserFolder } from "../src/user-folder.ts";

const FILES = [".env", "app/.env", "app/key.pem", "etc/a", "secrets/a", "...", "node_modules/a/.env"];

function deniedBy(agent: string, file: string, text: string) {
  const home = tempDir();
  const project = join(home, "project");
  vi.stubEnv("HOME", home).stubEnv("CLAUDE_CONFIG_DIR", "").stubEnv("CODEX_HOME", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const path of [...FILES.map((name) => join(project, name)), join(home, file)]) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text.replaceAll("PROJECT", project));
  }
  symlinkSync("/usr", join(project, "etc/.env"));
  return findDenied(new UserFolder(resolveProfile(agent).user!), project, project).then((paths) => paths.sort());
}

test.each([
  ["./.env", [".env"]],
  [".env", [".env", "app/.env"]],
  ["**/*.env", [".env", "app/.env"]],
  ["/**/*.pem", ["app/key.pem"]],
  ["./secrets/**", ["secrets/"]],
  ["/secrets", ["secrets/"]],
  ["~/project/app/*.pem", ["app/key.pem"]],
  ["/PROJECT/.env", [".env"]],
  ["PROJECT/secrets/", ["secrets/"]],
  ...["~", "~/", "~/**", "//**", "/", "/etc", "~/.ssh", ".", "../other"].map((around) => [around, []]),
] as [string, string[]][])("Claude's rule for %s hides %j", async (pattern, hidden) => {
  const denyRead = { sandbox: { enabled: true, filesystem: { denyRead: [pattern] } } };
  expect(await deniedBy("claude", ".claude/settings.json", JSON.stringify(denyRead))).toEqual(hidden);
  const permissions = { deny: [`Read(${pattern})`, "Edit(./app)"] };
  const inProject = (enabled: boolean) =>
    deniedBy("claude", "project/.claude/settings.json", JSON.stringify({ sandbox: { enabled }, permissions }));
  expect([await inProject(true), await inProject(false)]).toEqual([hidden, []]);
});

test("Codex's rules hide only what they deny", async () => {
  const rules = `[permissions.own.filesystem]\n"PROJECT/secrets" = "none"\n":workspace_roots" = { "." = "write", "**/*.pem" = "deny" }`;
  expect(await deniedBy("codex", ".codex/config.toml", rules)).toEqual(["app/key.pem", "secrets/"]);
});
