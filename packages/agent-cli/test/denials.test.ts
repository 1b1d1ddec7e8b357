import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { createSandbox, probeIsolation, probeTracing } from "@fairlead/sandbox";
import { tempDir } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { applyDenials } from "../src/denied-files.ts";
import { resolveProfile } from "../src/index.ts";
import { UserFolder } from "../src/user-folder.ts";

const FILES = [".env", "app/.env", "app/key.pem", "etc/a", "secrets/a", "...", "node_modules/a/.env", "../data/b.pem"];
const claudeRules = (denyRead: string[], deny: string[] = [], enabled = true) =>
  JSON.stringify({ sandbox: { enabled, filesystem: { denyRead } }, permissions: { deny } });

async function sandboxFor(agent: string, file: string, text: string, { within = ".", readable = [] as string[] } = {}) {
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
  const sandbox = await createSandbox({ workspace: join(project, within), readable: granted });
  onTestFinished(() => sandbox.close());
  const hide = await applyDenials(sandbox, new UserFolder(resolveProfile(agent).user!), granted);
  return { project, sandbox, hide };
}

async function deniedBy(...given: Parameters<typeof sandboxFor>) {
  const { project, sandbox } = await sandboxFor(...given);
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
      ":workspace_roots" = { "." = "write", "**/*.{key,pem}" = "deny", ".env" = "read" }`;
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

describe.skipIf(!(await probeIsolation()).available || !(await probeTracing()).available)(
  "its limits on writing",
  () => {
    const allowedOf = (commands: string[]) => commands.map((line) => `(${line}) 2>&- && echo '${line}'`).join("\n");
    const ORDINARY = [
      "touch app/new .git/index.lock node_modules/a.lock",
      "mkdir -p etc .claude/skills",
      "mv secrets s",
    ];
    const DENIED = ["echo > etc/a", "touch etc/new", "rm etc/a", "mv etc e", "ln etc/a b", "touch app/a.lock"];
    const claude = (enabled: boolean) =>
      JSON.stringify({
        sandbox: { enabled, filesystem: { denyWrite: ["./etc"] } },
        permissions: { deny: ["Edit(*.lock)"] },
      });
    const codex =
      '[permissions.p.filesystem]\n":root" = "read"\n":workspace_roots" = { etc = "read", "app/a.lock" = "read" }';

    test.each([
      ["claude", ".claude/settings.json", claude(true), [...DENIED, "touch .mcp.json"], ORDINARY],
      ["claude", "project/.claude/settings.json", claude(true), ["rm .claude/settings.json", "mv .claude c"], []],
      ["claude", ".claude/settings.json", claude(false), [], ["touch .mcp.json etc/a"]],
      ["codex", ".codex/config.toml", codex, DENIED, ORDINARY],
      ["codex", ".codex/config.toml", "", ["mkdir .codex", "ln -s app .codex", "mv app .codex"], ["touch etc/a"]],
    ])("hold for %s, by %s: %s", async (agent, file, rules, denied, allowed) => {
      const { sandbox } = await sandboxFor(agent, file, rules);
      const { stdout } = sandbox.spawn("sh", ["-c", allowedOf([...denied, ...allowed])]);
      expect((await readAll(stdout)).split("\n").slice(0, -1)).toEqual(allowed);
    });

    test("a file that was hidden late cannot be moved out of its rule's reach", async () => {
      const { project, sandbox, hide } = await sandboxFor(
        "claude",
        ".claude/settings.json",
        claudeRules(["./app/late"]),
      );
      const child = sandbox.spawn("sh", ["-c", `echo >&2; read x; ${allowedOf(["mv app b", "mv etc e"])}`]);
      await once(child.stderr, "data");
      writeFileSync(join(project, "app/late"), "dummy-secret");
      await hide();
      child.stdin.end();
      expect(await readAll(child.stdout)).toBe("mv etc e\n");
    });
  },
);
