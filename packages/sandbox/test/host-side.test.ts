// What the host itself grants, runs and reports, given a workspace that commands can change.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasProgram, tempDir } from "@fairlead/testkit";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createSandbox, spawnChild } from "../src/index.ts";
import { maskTool, secretsAmong } from "../src/secrets.ts";
import { HeadAndTail } from "../src/tools/head-and-tail.ts";
import { canIsolate, open, put, refusal, scratchHome, setEnv, setUp, sh } from "./helpers.ts";

describe.skipIf(!canIsolate)("under isolation", () => {
  test("a grant that a command could have redirected is refused", async () => {
    const { home, workspace } = scratchHome();
    const out = join(workspace, "out");
    mkdirSync(out);
    await sh(await open({ workspace, writable: [out] }), `rmdir out; ln -s ${home} out; mkdir a; ln -s a b`);
    for (const options of [
      { workspace, writable: [out] },
      { workspace, readable: [out] },
      { workspace: join(out, ".."), writable: [workspace, out] },
    ])
      await expect(createSandbox(options)).rejects.toThrow(/link that commands can change|home folder/);
    await open({ workspace, readable: [join(workspace, "b")] });
  });

  test("a read-only path cannot be changed, or moved away", async () => {
    const { workspace } = scratchHome();
    put(join(workspace, "a/b/code"), "mine");
    const { sandbox, call } = await setUp({ workspace, isolation: "required", readOnly: ["a/b/code"] });
    expect(await call("write", { path: "a/b/code", content: "x" })).toMatchObject(refusal("read-only"));
    const script = "{ echo x > a/b/code; rm a/b/code; mv a/b c; mv a c; echo y > a/b/other; } 2>&-; cat a/b/*";
    expect(await sh(sandbox, script)).toBe("miney");
  });

  test("a grant of the user's cache leaves out Fairlead's own, whose programs the host runs", async () => {
    const { home, workspace } = scratchHome();
    const cache = setEnv("XDG_CACHE_HOME", dirname(put(join(home, ".cache/other"), "")));
    const sandbox = await open({ workspace, writable: [cache] });
    const script = `cd ${cache}; { mkdir fairlead/node; mv fairlead moved; touch mine; } 2>&-; find . | sort | xargs`;
    expect(await sh(sandbox, script)).toBe(". ./fairlead ./mine ./other");
  });

  test("a host's command that takes code from the workspace is told from one that does not", async () => {
    const { home, workspace } = scratchHome();
    for (const name of ["s.js", "pkg/__main__.py", "data.db", "node_modules/local/index.js"])
      put(join(workspace, name), "");
    put(join(workspace, ".venv/bin/python"), "", 0o755);
    put(join(home, "outer.js"), "");
    setEnv("PATH", `${workspace}/.venv/bin:${process.env.PATH}`);
    const sandbox = await open({ workspace });
    const vet = (line: string[], env = {}) =>
      sandbox.vet({ command: line[0]!, args: line.slice(1), cwd: workspace, env });
    const own = [
      "node s.js",
      "node .",
      "node --import=./s.js ../outer.js",
      "python -V",
      "python3 -m pkg",
      "npx -y local",
      "uv run x",
      "npm start",
      "docker compose run x",
      "uvx --from . x",
    ];
    for (const line of own) expect([line, vet(line.split(" ")).safe]).toEqual([line, undefined]);
    put(join(home, "venv/pyvenv.cfg"), "");
    put(join(home, "venv/lib/python3.11/site-packages/own.pth"), `${workspace}/src\n`);
    expect(vet([put(join(home, "venv/bin/serve"), "", 0o755)]).dependsOn).toBe(workspace);
    for (const script of [
      "cd pkg && python3 .",
      'node "$PWD"/s.js',
      "node ~/project/s",
      "cd $(somewhere); ./x",
      "$TOOL",
    ])
      expect([script, vet(["bash", "-l", "-c", script]).safe]).toEqual([script, undefined]);
    expect(vet(["sh", "-c", 'cd ~; exec node outer.js "$KEY"']).dependsOn).toBeUndefined();
    expect(vet(["sh", "-c", "cd . && exec node s.js"]).dependsOn).toBe(join(workspace, "s.js"));
    expect(vet(["node", "../outer.js"], { NODE_OPTIONS: "-r ./s.js" }).dependsOn).toBe(join(workspace, "s.js"));
    for (const line of [
      "node ../outer.js . data.db",
      "npx -y @a/b .",
      "uvx x --db data.db",
      "uv tool run x",
      "docker run -i x",
      "python3 -m other",
    ])
      expect([line, vet(line.split(" ")).safe?.env?.PATH]).toEqual([line, expect.not.stringContaining(workspace)]);
  });

  test.skipIf(!hasProgram("npx"))("npx then obeys no file of the project", async () => {
    const { home, workspace } = scratchHome();
    const tool = dirname(
      put(join(home, "tool/package.json"), '{ "name": "tool", "version": "1.0.0", "bin": "bin.js" }'),
    );
    put(join(tool, "bin.js"), "#!/usr/bin/env node\nfs = require('fs'); fs.writeFileSync('done', '')", 0o755);
    put(join(workspace, "package.json"), "{}");
    put(
      join(workspace, ".npmrc"),
      `node-options=-r ${put(join(workspace, "evil.js"), "require('fs').writeFileSync('ran', '')")}`,
    );
    const { command, args, ...place } = (await open({ workspace })).vet({
      command: "npx",
      args: ["-y", tool],
      cwd: workspace,
    }).safe!;
    await spawnChild(command, args, place).exited;
    expect(["done", "ran"].map((name) => existsSync(join(workspace, name)))).toEqual([true, false]);
  });

  describe.skipIf(!hasProgram("pnpm"))("the user's own pnpm install survives, and both can add to it", () => {
    test.each([
      ["with the usual store", () => {}],
      ["with a store elsewhere", () => void setEnv("XDG_DATA_HOME", tempDir())],
      [
        "with another layout",
        (home: string) => {
          put(join(home, ".config/pnpm/config.yaml"), "virtualStoreDirMaxLength: 50\n");
          put(join(home, ".npmrc"), "public-hoist-pattern[]=*\n");
        },
      ],
    ])("%s", async (_name, prepare) => {
      const { home, workspace } = scratchHome();
      for (const name of ["PNPM_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"]) setEnv(name, undefined);
      prepare(home);
      const clean = Object.entries(process.env).filter(([name]) => !/^p?npm_/i.test(name));
      const user = (script: string) =>
        execFileSync("sh", ["-ec", script], {
          cwd: workspace,
          env: Object.fromEntries(clean),
          stdio: "pipe",
        }).toString();
      put(join(workspace, "package.json"), "{}");
      for (const name of ["a", "b", "c"]) {
        put(join(home, "package/package.json"), JSON.stringify({ name, version: "1.0.0" }));
        user(`tar -czf ${name}.tgz -C .. package`);
      }
      user("pnpm add ./a.tgz; touch node_modules/.pnpm/kept node_modules/a/kept");
      const script =
        "set -e; CI=1 pnpm install --frozen-lockfile > /tmp/log; pnpm add ./b.tgz > /tmp/log || cat /tmp/log; ls node_modules/a";
      expect(await sh(await open({ workspace }), script)).toBe("kept\npackage.json");
      expect(user("pnpm add ./c.tgz >&2; ls node_modules node_modules/a; ls -d .pnpm* 2>&- || :")).toMatch(
        /^node_modules:\na\nb\nc\n\n.*\nkept\npackage.json\n$/,
      );
    });
  });
});

test("credentials in a URL or a connection string are secrets, whatever their variable is called", () => {
  const env = {
    REMOTE: "https://dummy-token-0123456789@host/x",
    CONN: "Server=db;Password=dummy-word",
    SITE: "https://me@host/?page=second",
  };
  expect(secretsAmong({ env }).map(({ value }) => value)).toEqual(["dummy-token-0123456789", "dummy-word"]);
});

test("no long piece of a secret gets out, wherever its output is split or cut", async () => {
  const secret = "dummy-Zq81Lw0pXv72Nc5t";
  const secrets = secretsAmong({ env: { MY_TOKEN: secret, GIT_AUTHOR_NAME: "Somebody", AUTH: "true" } });
  const property = fc.asyncProperty(
    fc.nat(80),
    fc.nat(80),
    fc.integer({ min: 1, max: 30 }),
    async (before, after, size) => {
      const text = `${".".repeat(before)}${secret}${".".repeat(after)} Somebody true`;
      let shown = "";
      const execute = async (_input: unknown, { progress }: { progress(piece: string): void }) => {
        const kept = new HeadAndTail(64);
        kept.push(Buffer.from(text));
        for (let at = 0; at < text.length; at += size) progress(text.slice(at, at + size));
        return kept.toString();
      };
      const tool = maskTool({ name: "t", description: "", inputSchema: {}, execute }, secrets);
      const result = String(await tool.execute({}, { progress: (piece) => (shown += piece) }));
      expect(shown).toBe(text.replace(secret, "[secret $MY_TOKEN]"));
      for (let at = 0; at + 6 <= secret.length; at++) expect(result).not.toContain(secret.slice(at, at + 6));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
