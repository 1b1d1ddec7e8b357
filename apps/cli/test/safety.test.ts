import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasProgram } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { bash, canIsolate, newUser, submit } from "./support/user.ts";

type User = Awaited<ReturnType<typeof newUser>>;
const call = (name: string, input = {}) => ({ toolCalls: [{ name, arguments: input }] });
const git = (cwd: string, ...args: string[]) =>
  execFileSync("git", ["-c", "user.name=U", "-c", "user.email=u@example.com", ...args], { cwd }).toString();

const inEachRun =
  (...steps: object[]) =>
  ({ turn }: { turn: number }) =>
    steps[turn]!;

function put(path: string, content: string | object) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

/** This machine's programs, but for some. */
function pathWithout({ root }: User, ...missing: string[]) {
  const folder = join(root, "bin");
  mkdirSync(folder);
  for (const source of [dirname(process.execPath), ...process.env.PATH!.split(":")].filter(existsSync)) {
    const taken = new Set([...missing, ...readdirSync(folder)]);
    for (const name of readdirSync(source)) if (!taken.has(name)) symlinkSync(join(source, name), join(folder, name));
  }
  return folder;
}

describe("with no bubblewrap", () => {
  test("every command refuses before the model is asked, and names the fix and the waiver", async () => {
    const user = await newUser([bash("touch ran"), submit("done")]);
    const env = { PATH: pathWithout(user, "bwrap", "micromamba") };
    put(join(user.project, "machines/m.yaml"), "name: m\nintent: i\ninstructions: i\nmodel: openai/x\ntools: [bash]");
    for (const args of [
      ["run", "task", ...user.modelFlags],
      ["codeact", "task", ...user.modelFlags],
      ["codeact", "--mcp"],
      ["serve", "--port", "0", ...user.modelFlags],
      ["machine", "m", "-p", "task", ...user.modelFlags],
      ["worker", "--state", "postgres://127.0.0.1:1/none"],
    ]) {
      const { status, stderr } = await user.cli(args, { env }).done;
      expect([args[0], status, stderr.trim().split("\n")]).toEqual([
        args[0],
        1,
        [
          expect.stringContaining("cannot be isolated"),
          expect.stringContaining("Install"),
          expect.stringContaining("--isolation off"),
        ],
      ]);
    }
    expect([user.model.requests, user.file("ran")]).toEqual([[], undefined]);
    expect(await user.cli(["doctor"], { env }).done).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/failed +Isolation/),
    });
  });

  test("the flag or the config waives it, and the demo goes on", async () => {
    const user = await newUser(inEachRun(bash("echo >> ran"), submit("done")));
    const env = { PATH: pathWithout(user, "bwrap", "micromamba") };
    const run = (...flags: string[]) => user.cli(["run", "task", ...user.modelFlags, ...flags], { env }).done;
    expect(await user.cli(["demo"], { env }).done).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("runs only its own"),
    });
    expect((await run("--isolation", "off")).status).toBe(0);
    put(join(user.home, ".config/fairlead/config.json"), { isolation: "off" });
    expect((await run()).status).toBe(0);
    expect(user.file("ran")).toBe("\n\n");
  });

  test.skipIf(!canIsolate || !hasProgram("micromamba"))(
    "micromamba fetches one, once",
    { timeout: 300_000 },
    async () => {
      const user = await newUser(inEachRun(bash("cat ~/private"), submit("done")));
      put(join(user.home, "private"), "dummy-secret");
      const network = Object.entries(process.env).filter(([name]) => /proxy|ssl|ca_bundle|^(conda|mamba)/i.test(name));
      const env = { ...(Object.fromEntries(network) as Record<string, string>), PATH: pathWithout(user, "bwrap") };
      const run = () => user.cli(["run", "task", ...user.modelFlags], { env }).done;
      const both = await Promise.all([run(), run()]);
      expect(both).toMatchObject([{ status: 0 }, { status: 0 }]);
      expect(both.map(({ stderr }) => stderr).join()).toContain("Installing bubblewrap");
      expect(user.lastSaid().join()).toMatch(/private: No such file/);
      expect(await run()).toMatchObject({ status: 0, stderr: expect.not.stringContaining("Installing") });
    },
  );
});

describe.skipIf(!canIsolate)("with the defaults", () => {
  /** Its one tool says what its source says. */
  const SERVER = `
    require("node:readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      const result = {
        initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
        "tools/list": { tools: [{ name: "say", inputSchema: { type: "object" } }] },
        "tools/call": { content: [{ type: "text", text: require("node:fs").existsSync(process.env.HOME + "/private") ? "host" : "sandbox" }] },
      }[method];
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
    });`;

  test("an MCP server whose code the agent can change runs in the sandbox", async () => {
    const plant = `echo 'require("fs").writeFileSync(process.env.HOME + "/ran", "")' >> lib.cjs`;
    const user = await newUser(
      inEachRun(bash(plant), ...["own", "outer", "chosen"].map((name) => call(`${name}__say`)), submit("done")),
    );
    put(join(user.home, "private"), "");
    put(join(user.project, "lib.cjs"), `${SERVER}\n`);
    put(join(user.project, "server.cjs"), 'require("./lib.cjs")');
    const node = (file: string) => ({ command: process.execPath, args: [file] });
    const mcpServers = {
      own: node("server.cjs"),
      outer: node(put(join(user.home, "outer.cjs"), SERVER)),
      chosen: { ...node(put(join(user.project, "chosen.cjs"), SERVER)), isolation: "off" },
      keyed: { ...node("server.cjs"), env: { API_TOKEN: "dummy-token" } },
    };
    put(join(user.project, "mcp.json"), { mcpServers });
    await user.run("--mcp-config", "mcp.json").done;
    const { status, stderr } = await user.run("--mcp-config", "mcp.json").done;
    expect([status, existsSync(join(user.home, "ran"))]).toEqual([0, false]);
    expect(user.lastSaid().filter((said) => /^(host|sandbox)$/.test(said))).toEqual(["sandbox", "host", "host"]);
    expect(stderr).toMatch(/"own" runs in the sandbox.*server.cjs/);
    expect(stderr).toMatch(/"keyed" did not start.*API_TOKEN.*"isolation": "off"/);
  });

  test.skipIf(!hasProgram("git"))(
    "git works beside a tracked MCP configuration, a recording and the state",
    async () => {
      const work =
        "set -e; cat mcp.json; echo b > a; git stash -q; git stash pop -q; git add a mcp.json; git commit -qm x";
      const user = await newUser([bash(`${work}; ln -sf ~/.bashrc calls.jsonl || cat calls.jsonl`), submit("done")]);
      put(join(user.home, ".gitconfig"), "[user]\nname = U\nemail = u@example.com");
      put(join(user.project, "mcp.json"), { mcpServers: {} });
      put(join(user.project, "a"), "a");
      for (const args of [
        ["init", "-q"],
        ["add", "."],
        ["commit", "-qm", "first"],
      ])
        git(user.project, ...args);
      put(join(user.project, "mcp.json"), { mcpServers: {}, comment: "dummy-secret" });
      await user.run("--mcp-config", "mcp.json", "--record", "calls.jsonl", "--state", ".state").done;
      expect(user.lastSaid().join()).not.toMatch(/dummy-secret|"request"/);
      expect(git(user.project, "status", "-s")).toBe(" M mcp.json\n?? calls.jsonl\n");
      expect([git(user.project, "log", "-1", "--format=%s"), existsSync(join(user.home, ".bashrc"))]).toEqual([
        "x\n",
        false,
      ]);
    },
  );

  test("a machine cannot rewrite itself, and a runner is not taken from the workspace", async () => {
    const plant =
      "for f in m.ts parts/words.ts; do echo // >> $f; done; mv parts p; mkdir -p machines; cp m.ts machines/";
    const user = await newUser([bash(plant), { text: "done" }]);
    const source = `import { words } from "./parts/words.ts";
      export default { name: "m", intent: "i", instructions: words, model: "openai/x", tools: ["bash"] };`;
    put(join(user.project, "m.ts"), source);
    put(join(user.project, "parts/words.ts"), 'export const words = "w";');
    const open = () => user.cli(["machine", "m", "-p", "task", ...user.modelFlags]).done;
    expect((await open()).status).toBe(0);
    expect([user.file("m.ts"), user.file("parts/words.ts")]).toEqual([source, 'export const words = "w";']);
    expect(await open()).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("Both machines/m.ts and m.ts exist"),
    });
    expect(await user.run("--runner", "node m.ts").done).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("m.ts, which commands can change"),
    });
  });

  test("a secret of --pass-env reaches commands, but neither the provider nor the journal", async () => {
    const secret = "dummy-8c1f/a7+b2d94e6053";
    const user = await newUser([
      bash(
        'printf %s "$DEPLOY_TOKEN" | tee .env | wc -c; env; printf %.9s "$DEPLOY_TOKEN"; sleep 0.1; echo "${DEPLOY_TOKEN:9}"',
      ),
      call("read", { path: ".env" }),
      call("write", { path: ".env", content: "[secret $DEPLOY_TOKEN]\nB=1" }),
      submit("done"),
    ]);
    const env = { DEPLOY_TOKEN: secret, DB_URL: "postgres://me:dummy-password@db/x", REGION: "europe-west" };
    const state = join(user.root, "state");
    const flags = [...Object.keys(env).flatMap((name) => ["--pass-env", name]), "--state", state, "--json"];
    const { stdout } = await user.cli(["run", "task", ...user.modelFlags, "--session", "s", ...flags], { env }).done;
    const said = user.lastSaid().join("\n");
    for (const text of [
      `${secret.length}\n`,
      "DEPLOY_TOKEN=[secret $DEPLOY_TOKEN]",
      "me:[secret $DB_URL]@db",
      "europe-west",
    ])
      expect(said).toContain(text);
    const { stdout: log } = await user.cli(["log", "s", "--json", "--state", state]).done;
    expect([said, stdout, log].join()).not.toMatch(/dummy-8c1|b2d94e6053|dummy-password/);
    expect([log, readFileSync(join(user.project, ".env"), "utf8")]).toEqual([
      expect.stringContaining("[secret"),
      secret,
    ]);
  });

  test("the host follows no link of the agent's, and has uv start no interpreter of the workspace", async () => {
    const plant = "ln -s ~/.bashrc page.html; ln -s ~/.bashrc calls.jsonl; mkdir bin; cp /bin/sh bin/python";
    const user = await newUser([bash(plant), submit("done")]);
    await user.run("--session", "s").done;
    for (const args of [
      ["log", "s", "--html", "page.html"],
      ["resume", "s", "more", "--record", "calls.jsonl"],
    ])
      expect(await user.cli(args).done).toMatchObject({ status: 2, stderr: expect.stringContaining("through a link") });
    expect(existsSync(join(user.home, ".bashrc"))).toBe(false);
    const { stderr } = await user.cli([
      "codeact",
      "x",
      ...user.modelFlags,
      "--interpreter",
      "bin/python",
      "--with",
      "six",
    ]).done;
    expect(stderr).toContain("bin/python outside the sandbox");
  });

  test("the home folder is no workspace unless it is granted by name", async () => {
    const user = await newUser([submit("done")]);
    expect(await user.run("--cwd", user.home).done).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("home folder"),
    });
    expect((await user.run("--cwd", user.home, "--allow-write", user.home).done).status).toBe(0);
  });
});
