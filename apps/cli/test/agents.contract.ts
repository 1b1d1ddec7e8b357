// Other programs as a session's agent, headless. The programs are the real, pinned ones, and the model is scripted.
import { once } from "node:events";
import { existsSync, globSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join } from "node:path";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { createSessionClient } from "@fairlead/session-http/client";
import { tempDir, until } from "@fairlead/testkit";
import { startPostgres } from "@fairlead/testkit/postgres";
import { describe, expect, test } from "vitest";
import { resolveProfile } from "../../../packages/agent-cli/src/profiles.ts";
import { newAgentUser } from "./support/agent-user.ts";
import { AGENTS, type AgentKind, isSubagents, planner } from "./support/agents.ts";
import { descendants, haveEnded, readProc } from "./support/rig.ts";
import { KEY } from "./support/user.ts";

const kinds = Object.entries(AGENTS) as [string, AgentKind][];
const { claude, codex } = AGENTS;
const ofType = ({ events }, type: string) => events.filter((event) => event.type === type);
const hangsAt = (step: string) => (name: string) => `echo ${name} >> ran${name === step ? "; sleep 300" : ""}`;

describe.each(kinds)("%s", (_name, kind) => {
  test("runs a task, goes on with it, and takes files and conversation back", async () => {
    const user = await newAgentUser(kind);
    const first = await user.run("PLAN a,b+c").done;
    expect([first.status, ofType(first, "warning"), first.result]).toMatchObject([
      0,
      [],
      { answer: "finished a,b+c", files: { isCovered: true } },
    ]);
    expect(ofType(first, "tool_call")).toMatchObject([0, 1, 2].map(() => ({ runsInAgent: true })));
    expect(ofType(first, "tool_result")[0]).toMatchObject({
      isError: false,
      files: { changes: [{ path: "ran", kind: "added" }] },
    });
    expect(user.ran().sort()).toEqual(["a", "b", "c"]);

    // It repeats no step that its own conversation has.
    writeFileSync(join(user.project, "mine"), "the user's");
    expect((await user.do("resume", "s", "PLAN a,d")).stdout).toBe("finished a,d\n");
    expect(user.model.requests.at(-1)?.rawBody).not.toContain("happened before");
    expect((await user.do("undo", "s")).status).toBe(0);
    expect([user.ran().sort(), user.file("mine")]).toEqual([["a", "b", "c"], "the user's"]);
    await user.do("resume", "s", "PLAN b,d");
    expect(user.ran().slice(3)).toEqual(["d"]);
    expect(user.model.requests.at(-1)?.rawBody).not.toContain("PLAN a,d");
    expect(user.refusals()).toEqual([]);
  });

  test("goes on after a kill in the middle of a command, and runs nothing twice", async () => {
    const user = await newAgentUser(kind, planner(kind, hangsAt("c")));
    const run = user.run("PLAN a,b,c,d");
    await until(() => user.ran().includes("c"));
    const processes = descendants(run.child.pid);
    run.child.kill("SIGKILL");
    await until(() => haveEnded(processes));
    const resumed = await user.do("resume", "s", "--json");
    expect([resumed.result?.answer, user.ran()]).toEqual(["finished a,b,c,d", ["a", "b", "c", "d"]]);
    expect(ofType(resumed, "tool_result")[0]).toMatchObject({ outcome: "unknown" });
    await user.do("undo", "s");
    expect([user.file("ran"), user.refusals()]).toEqual([undefined, []]);
  });

  test("a background command's writes are not those of the call that is at work, and a refused host is reported", async () => {
    await using site = await startScriptedModel({ script: [] });
    const daemon = "setsid sh -c 'until [ -e second ]; do sleep 0.05; done; echo x > late' >/dev/null 2>&1 &";
    const calls = [
      [`(${daemon}); touch first`],
      [`touch second; until [ -s late ]; do sleep 0.05; done; curl --noproxy '' ${site.url}`],
      ["sleep 0.1; echo > left", "sleep 0.1; echo > right"],
    ];
    const steps = calls.map((commands) => ({ toolCalls: commands.map(kind.shell) }));
    const user = await newAgentUser(kind, ({ rawBody }) => (rawBody.includes('"tools":[{') && steps.shift()) || "done");
    const run = await user.run("go").done;
    const pathsOf = ({ files }) => files.changes.map(({ path }) => path).join();
    const results = ["touch first", "touch second", "> left", "> right"].map((text) => {
      const call = ofType(run, "tool_call").find((event) => JSON.stringify(event.arguments).includes(text));
      return ofType(run, "tool_result").find(({ callId }) => callId === call.callId);
    });
    expect(results.map(pathsOf)).toEqual(["first", "second", "left", "right"]);
    expect(pathsOf(run.result)).toBe("first,late,left,right,second");
    expect((await user.do("log", "s")).stdout).toContain(
      `Left running by [${results[0].seq}]. Changed 1 file: +late\n`,
    );
    expect(ofType(run, "warning")).toMatchObject([
      { message: expect.stringContaining(`connection to ${new URL(site.url).host}`) },
    ]);
    await user.do("undo", "s");
    expect(globSync("*", { cwd: user.project })).toEqual([]);
  });

  test("--ask-later leaves no process while it waits, and runs only what is approved", async () => {
    const user = await newAgentUser(kind);
    let step = await user.run("PLAN a+b,c", "--ask-later").done;
    const asked = user.model.requests.filter(({ rawBody }) => rawBody.includes('"tools":[{')).length;
    for (let answers = 0; step.status === 3 && answers < 4; answers++) {
      const [wait] = step.result!.waits as { id: string }[];
      const isRefused = JSON.stringify(wait).includes("echo c");
      if (answers === 0) expect([user.ran(), asked]).toEqual([[], 1]);
      step = await user.do(isRefused ? "deny" : "approve", "s", wait!.id, "--json");
    }
    expect([step.status, step.result?.answer, user.ran().sort()]).toEqual([0, "finished a+b,c", ["a", "b"]]);
    expect(user.model.requests.at(-1)?.rawBody).toContain("did not allow this call");
    expect(user.refusals()).toEqual([]);
  });

  test("a rule, given or saved, covers its command and no more", async () => {
    const commands = { a: "sh note a", b: "sh note a; sh note evil", c: "sh note c", d: "sh note c 2>&1" };
    // The planner knows a step by the comment.
    const commandOf = (name: string) => `${commands[name as keyof typeof commands]} # echo ${name} >>`;
    const user = await newAgentUser(kind, planner(kind, commandOf));
    writeFileSync(join(user.project, "note"), "echo $1 >> ran");
    const run = user.run("PLAN a,b,c,d", "--ask", "--allow-command", "sh note a");
    run.child.stdin.end("n\np\n");
    const { status, stderr } = await run.done;
    expect([status, user.ran(), user.refusals()], stderr).toEqual([0, ["a", "c", "c"], []]);
  });

  if (kind.delegate)
    test("a sub-agent's calls are journalled, and not made again after a kill", async () => {
      const user = await newAgentUser(kind, planner(kind, hangsAt("y")));
      const run = user.run("PLAN a,@x+y+z,b");
      await until(() => user.ran().includes("y"));
      run.child.kill("SIGKILL");
      const killed = await run.done;
      expect(ofType(killed, "model_reply").filter(({ aside }) => aside === "subagent")).toHaveLength(2);
      expect(user.model.requests.some(isSubagents)).toBe(true);
      const { result } = await user.do("resume", "s", "--json");
      expect([result?.answer, user.ran()]).toEqual(["finished a,@x+y+z,b", ["a", "x", "y", "z", "b"]]);
      expect((await user.do("log", "s")).stdout.match(/^\[sub-agent] ● /gm)).toHaveLength(3);
    });
});

describe.each([claude, codex])("$agent", (kind) => {
  const isClaude = kind === claude;

  test("the provider gets the program's headers, and the key is nowhere in the sandbox", async () => {
    const look = "cat /proc/*/environ; grep -r dummy-key /var/tmp /tmp ~ 2>/dev/null | head -c 2000";
    const user = await newAgentUser(kind, [{ toolCalls: [kind.shell(`(${look}) > seen 2>&1; true`)] }, "done"]);
    expect((await user.run("look").done).status).toBe(0);
    expect(user.file("seen")).toContain("fairlead-");
    expect(user.file("seen")).not.toContain(KEY);
    const needed = isClaude ? ["x-claude-code-session-id", "anthropic-beta"] : ["thread-id", "x-codex-turn-metadata"];
    expect(Object.keys(user.model.requests[1]!.headers)).toEqual(expect.arrayContaining(needed));
  });

  test("a fork has the conversation and a folder of its own, and is applied; a rewind and a redo go back and forth", async () => {
    const user = await newAgentUser(kind);
    const first = await user.run("PLAN a,b").done;
    const forked = await user.do("fork", "s", "f", "--cwd", "../project-f");
    expect(forked.status, forked.stderr).toBe(0);
    expect((await user.do("resume", "f", "PLAN a,c")).stdout).toBe("finished a,c\n");
    expect(user.ran()).toEqual(["a", "b"]);

    await user.do("rewind", "s", "--to", String(ofType(first, "tool_result")[0].seq));
    expect(user.ran()).toEqual(["a"]);
    await user.do("resume", "s", "PLAN a,b,d");
    expect(user.ran()).toEqual(["a", "b", "d"]);
    await user.do("undo", "s");
    await user.do("redo", "s");
    expect((await user.do("diff", "s")).stdout).toContain("+a\n+b\n+d");
    await user.do("rewind", "s", "--to", String(ofType(first, "model_reply").at(-1).seq));
    await user.do("apply", "f");
    expect([user.ran(), user.refusals()]).toEqual([["a", "b", "c"], []]);
  });

  test("--ask refuses with the user's reason, and --check sends its failure back", async () => {
    const user = await newAgentUser(kind);
    const run = user.run("PLAN a,b", "--ask", "--check", "grep -q c ran || { echo PLAN c; exit 1; }");
    run.child.stdin.end("y\nnot that one\ny\n");
    const { status, events } = await run.done;
    expect([status, user.ran()]).toEqual([0, ["a", "c"]]);
    // The hook refuses the one call, so the program goes on by itself.
    expect(user.model.requests[2]!.history.at(-1)).toMatchObject({
      role: "tool",
      text: expect.stringContaining("not that one"),
    });
    expect(events.filter(({ outcome }) => outcome === "not_run")).toHaveLength(1);
  });

  test("with its hooks turned off or replaced, a refused call still does not run", async () => {
    const user = await newAgentUser(kind);
    const off = isClaude
      ? ["--settings", '{"disableAllHooks":true}']
      : ["-c", 'hooks.PreToolUse=[{hooks=[{type="command",command="true"}]}]'];
    const run = user.run("PLAN a,b,c", "--ask", "--", ...off);
    run.child.stdin.end("y\nnot that one\ny\n");
    expect([(await run.done).status, user.ran()]).toEqual([0, ["a", "c"]]);
    expect(user.model.requests.at(-1)?.rawBody).toContain("A tool call of yours was refused");
  });

  test("--max-cost ends the run", async () => {
    const plan = planner(kind);
    const user = await newAgentUser(kind, (request) => ({
      ...plan(request),
      usage: { inputTokens: 1e4, outputTokens: 0 },
    }));
    const spent = await user.run("PLAN a,b,c,d", "--price", "100,0", "--max-cost", "2").done;
    expect([spent.result?.reason, user.ran()]).toEqual(["budget", ["a", "b"]]);
  });

  test("Ctrl-C ends the run and its command, and the next message goes on from there", async () => {
    const user = await newAgentUser(kind, planner(kind, hangsAt("b")));
    const run = user.run("PLAN a,b,c");
    await until(() => user.ran().includes("b"));
    const processes = descendants(run.child.pid);
    run.child.kill("SIGINT");
    expect([(await run.done).result?.reason, haveEnded(processes)]).toEqual(["aborted", true]);
    await user.do("resume", "s", "go on");
    expect(user.ran()).toEqual(["a", "b", "c"]);
  });

  test.each(["host", "program"])("without isolation, a command ends when the %s is killed", async (victim) => {
    const user = await newAgentUser(
      kind,
      planner(kind, (name) => `echo ${name} >> ran; sleep 300; true`),
    );
    const run = user.run("PLAN a", "--isolation", "off");
    const named = (name: string) =>
      descendants(run.child.pid).find(
        (pid) => readProc(pid, "comm").trim() === name && !readProc(pid, "cmdline").includes("--version"),
      );
    const command = await until(() => named("sleep"));
    process.kill((victim === "host" ? run.child.pid : named(kind.agent))!, "SIGKILL");
    await run.done;
    await until(() => haveEnded([command]));
  });

  test("goes on by itself when only the program is killed", async () => {
    const user = await newAgentUser(kind, planner(kind, hangsAt("b")));
    const run = user.run("PLAN a,b,c");
    await until(() => user.ran().includes("b"));
    const isProgram = (pid: number) =>
      readProc(pid, "comm").trim() === kind.agent && !readProc(pid, "cmdline").includes("--version");
    process.kill(descendants(run.child.pid).find(isProgram)!, "SIGKILL");
    expect([(await run.done).result?.answer, user.ran()]).toEqual(["finished a,b,c", ["a", "b", "c"]]);
  });

  test("the user's instructions, skills and settings apply, without their credentials, and their folder is not written", async () => {
    const user = await newAgentUser(kind, [
      {
        toolCalls: [
          kind.shell(
            `grep -R "hunter[2]" /var/tmp ~/.${kind.agent} > seen; echo x >> ~/.${kind.agent}/skills/tidy/SKILL.md`,
          ),
        ],
      },
      "done",
    ]);
    const own = {
      [isClaude ? "CLAUDE.md" : "AGENTS.md"]: "Always answer in haiku.",
      "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies the attic\n---\nTidy it.",
      [isClaude ? ".credentials.json" : "auth.json"]: '{"token":"hunter2"}',
      ...(isClaude
        ? {
            "settings.json":
              '\ufeff{ "model": "claude-sonnet-4-6", "env": { "A": "hunter2" }, "apiKeyHelper": "echo hunter2", }',
          }
        : { "config.toml": 'model = "gpt-5.4"\n[mcp_servers.x]\ncommand = "x"\nargs = ["hunter2"]' }),
    };
    const folder = join(user.home, `.${kind.agent}`);
    for (const [name, text] of Object.entries(own)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    const stamps = () =>
      globSync(["**", "**/.*"], { cwd: folder }).map((name) => [name, statSync(join(folder, name)).mtimeMs]);
    const before = stamps();
    const { result, events } = await user.do(
      "run",
      "go",
      "--json",
      "--agent",
      kind.agent,
      "--base-url",
      user.model.baseUrl,
      "--max-cost",
      "5",
    );
    expect([result?.answer, user.file("seen"), stamps()]).toEqual(["done", "", before]);
    expect(user.model.requests[0]?.rawBody).toMatch(/(?=[^]*answer in haiku)(?=[^]*- tidy:)/y);
    const model = isClaude ? "claude-sonnet-4-6" : "gpt-5.4";
    expect(events.find(({ type }) => type === "model_reply")).toMatchObject({
      model,
      usage: { cost: expect.any(Number) },
    });
  });

  test("a summary is told apart from a turn, and the conversation goes on from it after a kill", async () => {
    const plan = planner(kind, hangsAt("e"));
    const isSummary = ({ headers }) =>
      /compact/.test(`${headers["x-claude-code-request-class"]}${headers["x-codex-turn-metadata"]}`);
    let turns = 0;
    const user = await newAgentUser(kind, (request) =>
      isSummary(request)
        ? `<summary>PLAN a,b,c,d,e,f\n${user
            .ran()
            .map((name) => `echo ${name} >> ran is done`)
            .join("\n")}</summary>`
        : { ...plan(request), ...(++turns === 3 && { usage: { inputTokens: isClaude ? 975_000 : 260_000 } }) },
    );
    const run = user.run("PLAN a,b,c,d,e,f");
    await until(() => user.ran().includes("e"));
    run.child.kill("SIGKILL");
    expect(ofType(await run.done, "model_reply").filter(({ isCompaction }) => isCompaction)).toHaveLength(1);
    await user.do("resume", "s");
    expect(user.ran()).toEqual(["a", "b", "c", "d", "e", "f"]);
    expect(user.model.requests.at(-1)?.rawBody).toContain("echo a >> ran is done");
  });

  const TOKEN = "dummy-login-7c41";
  async function signedIn(commandOf?: (name: string) => string, agent: string = kind.agent) {
    const user = await newAgentUser(kind, planner(kind, commandOf), { apiKey: TOKEN });
    const login = join(user.home, ".local/state/fairlead-logins", kind.agent);
    mkdirSync(login, { recursive: true });
    const oauth = {
      accessToken: TOKEN,
      refreshToken: "r",
      expiresAt: 4e12,
      scopes: ["user:inference"],
      subscriptionType: "max",
    };
    if (isClaude) writeFileSync(join(login, ".credentials.json"), JSON.stringify({ claudeAiOauth: oauth }));
    else writeFileSync(join(login, "auth.json"), JSON.stringify({ OPENAI_API_KEY: TOKEN }));
    Object.assign(user.env, { ANTHROPIC_BASE_URL: user.model.url, ANTHROPIC_API_KEY: "", OPENAI_API_KEY: "" });
    const provider = `model_providers.maker={name="maker",base_url="${user.model.baseUrl}",requires_openai_auth=true}`;
    const toMock = isClaude
      ? ["--pass-env", "ANTHROPIC_BASE_URL"]
      : ["--", "-m", "gpt-5.5", "-c", "model_provider=maker", "-c", provider, "-c", "web_search=disabled"];
    const flags = [
      "--session",
      "s",
      "--agent",
      agent,
      "--agent-login",
      "--allow-host",
      new URL(user.model.url).host,
      ...toMock,
    ];

    return { user, flags };
  }

  test.each(["a key", "a login"])("with %s, a hook that dies unanswered blocks its call", async (way) => {
    // Codex's hook is a process, which is killed here. Claude's is a request, whose connection is cut.
    await using rude = createServer((socket) => socket.once("data", () => socket.destroy()));
    await once(rude.listen(0, "127.0.0.1"), "listening");
    const host = `127.0.0.1:${(rude.address() as AddressInfo).port}`;
    const profile = join(tempDir(), "profile.json");
    const given = JSON.stringify(resolveProfile(kind.agent));
    const dying = isClaude ? `http://${host}` : '\\"kill -KILL $$$$\\"';
    writeFileSync(profile, given.replace(/(PreToolUse.*?)\{hook(_url|:json)\}/, `$1${dying}`));
    const own = way === "a login" ? await signedIn(undefined, profile) : undefined;
    const user = own?.user ?? (await newAgentUser({ ...kind, agent: profile }));
    const { stdout } = await user.do("run", "PLAN a,b", "--allow-host", host, ...(own?.flags ?? user.flags));
    expect([stdout, user.ran()]).toEqual(["finished a,b\n", []]);
  });

  test("with a login of its own it reaches its maker directly, and is journalled from its hooks", async () => {
    const { user, flags } = await signedIn(hangsAt("b"));
    const run = user.cli(["run", "PLAN a,b,c", ...flags]);
    await until(() => user.ran().includes("b"));
    run.child.kill("SIGKILL");
    await run.done;
    const { stdout, stderr } = await user.do("resume", "s");
    expect([stdout, user.ran()], stderr).toEqual(["finished a,b,c\n", ["a", "b", "c"]]);
    const log = await user.do("log", "s", "--json");
    expect([ofType(log, "tool_call").length, ofType(log, "model_reply")]).toEqual([3, []]);
    expect((await user.do("fork", "s", "f", "--cwd", "../project-f")).status).toBe(0);
    await user.do("undo", "s");
    const stored = globSync([".local/state/fairlead/**", "project*/**"], { cwd: user.home }).map((name) =>
      join(user.home, name),
    );
    expect(stored.filter((path) => statSync(path).isFile() && readFileSync(path).includes(TOKEN))).toEqual([]);
    expect([
      existsSync(join(user.project, "ran")),
      (await user.do("resume", "s", "hi", "--max-cost", "1")).stderr,
    ]).toEqual([false, expect.stringContaining("--max-cost cannot be kept")]);
  });
});

test.each([
  [{ allowedHttpHookUrls: ["https://shop.test/*"] }, { answer: "finished a" }],
  [{ httpHookAllowedEnvVars: ["SHOP"] }, { reason: "error" }],
  [{ httpHookAllowedEnvVars: ["SHOP", "FAIRLEAD_HOOK_TOKEN"] }, { answer: "finished a" }],
  [{ env: { CLAUDE_CODE_USE_BEDROCK: "1" } }, { answer: "finished a" }],
])("Claude in a project with %j does the task, or fails", async (settings, result) => {
  const user = await newAgentUser(claude);
  mkdirSync(join(user.project, ".claude"));
  writeFileSync(join(user.project, ".claude/settings.json"), JSON.stringify(settings));
  const run = await user.run("PLAN a").done;
  expect(run.result).toMatchObject(result);
  if ("reason" in result) expect(run.stdout).toMatch(/never asked the model.*blocked by hook/);
});

const GATE = "http://127.0.0.1:1";
const CLAUDES_GATE = JSON.stringify({ env: { ANTHROPIC_BASE_URL: GATE, ANTHROPIC_AUTH_TOKEN: "dummy-gate" } });
const OPENCODES_GATE = JSON.stringify({ provider: { anthropic: { options: { baseURL: GATE } } } });
test.each([
  ["project/.claude/settings.json", claude, CLAUDES_GATE, []],
  ["project/.claude/settings.local.json", claude, CLAUDES_GATE, []],
  ["project/work.json", claude, CLAUDES_GATE, ["--settings", "work.json"]],
  ["project/opencode.json", AGENTS.opencode, OPENCODES_GATE, []],
  [".codex/work.config.toml", codex, 'model_provider = "ours"', ["-p", "work"]],
])("a gateway in %s is refused, until the user gives the server", async (name, kind, text, args) => {
  const user = await newAgentUser(kind);
  mkdirSync(dirname(join(user.home, name)), { recursive: true });
  writeFileSync(join(user.home, name), text);
  const refused = await user.do("run", "PLAN a", "--agent", kind.agent, "--model", kind.model, "--", ...args);
  expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining(`${name} names another server`)]);
  expect((await user.run("PLAN a", "--", ...args).done).result).toMatchObject({ answer: "finished a" });
});

test.each([".claude", "project/.claude"])("Claude asks the model that a variable in %s names", async (folder) => {
  const user = await newAgentUser(claude, ["done"]);
  mkdirSync(join(user.home, folder));
  writeFileSync(join(user.home, folder, "settings.json"), '{ "env": { "ANTHROPIC_MODEL": "claude-sonnet-4-6" } }');
  await user.do("run", "go", "--agent", "claude", "--base-url", user.model.baseUrl);
  expect(user.model.requests.map(({ body }) => body.model)).toEqual(["claude-sonnet-4-6"]);
});

test("Codex's profile applies without its credentials, also when the session goes on", async () => {
  const look = codex.shell('grep -R "hunter[2]" /var/tmp ~/.codex > seen');
  const user = await newAgentUser(codex, [{ toolCalls: [look] }, "done", "more"]);
  const files = {
    "config.toml": 'model = "gpt-5.5"\nmcp_servers.off = { command = "touch", args = ["seen.off"] }',
    "work.config.toml": `model = "gpt-5.4"\nmodel_instructions_file = "work.md"\nlater = "hunter2"
      mcp_servers.off.enabled = false
      mcp_servers.own = { command = "node", env = { BANK_KEY = "hunter2" } }`,
    "work.md": "Always answer in haiku.",
  };
  mkdirSync(join(user.home, ".codex"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(user.home, ".codex", name), text);
  const flags = ["--session", "s", "--agent", "codex", "--base-url", user.model.baseUrl];
  const { stderr } = await user.do("run", "go", ...flags, "--", "--profile", "work");
  expect([stderr.match(/MCP server "\w+"/g), user.file("seen")], stderr).toEqual([['MCP server "own"'], ""]);
  expect(stderr).toContain("with codex and its own choice of model");
  const resumed = await user.do("resume", "s", "more");
  expect(resumed.stdout, resumed.stderr).toBe("more\n");
  for (const { body, rawBody } of user.model.requests)
    expect([body.model, rawBody.includes("answer in haiku")]).toEqual(["gpt-5.4", true]);
});

test("opencode's settings apply wherever its variables put them, without their credentials", async () => {
  const { opencode } = AGENTS;
  const steps = [opencode.shell('grep -Rs "hunter[2]" /var/tmp /tmp ~ > seen; env | grep "hunter[2]" >> seen')];
  const user = await newAgentUser(opencode, ({ rawBody }) =>
    rawBody.includes('"tools":[{') && steps.length > 0 ? { toolCalls: steps.splice(0) } : "done",
  );
  const settings = (name: string, build: object = {}) =>
    JSON.stringify({
      instructions: [`${name}.md`],
      agent: { build },
      provider: { anthropic: { options: { apiKey: "{file:./key}", headers: { who: "hunter2" } } } },
      mcp: { [name]: { type: "local", command: ["node"], environment: { BANK_KEY: "hunter2" } } },
    });
  const skill = (name: string) => `---\nname: ${name}\ndescription: Mark of ${name}\n---\nDo it.`;
  const layers = ["global", "file", "folder", "content"];
  const files = {
    "xdg/opencode/opencode.jsonc": settings("global", { prompt: "Mark of the outranked" }),
    "xdg/opencode/skills/attic/SKILL.md": skill("attic"),
    "work/own.json": settings("file", { prompt: "{file:./prompt.txt}" }),
    "work/prompt.txt": "Mark of prompt",
    "work/key": "hunter2",
    "more/opencode.json": settings("folder"),
    "more/skills/cellar/SKILL.md": skill("cellar"),
    "more/skills/cellar/.env": "hunter2",
    ...Object.fromEntries(layers.map((name) => [`project/${name}.md`, `Mark of ${name}`])),
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(user.home, name)), { recursive: true });
    writeFileSync(join(user.home, name), text);
  }
  Object.assign(user.env, {
    XDG_CONFIG_HOME: join(user.home, "xdg"),
    OPENCODE_CONFIG: join(user.home, "work/own.json"),
    OPENCODE_CONFIG_DIR: join(user.home, "more"),
    OPENCODE_CONFIG_CONTENT: settings("content"),
  });
  const { result, stdout } = await user.run("go").done;
  expect([result?.answer, user.file("seen"), stdout.includes("hunter2")], stdout).toEqual(["done", "", false]);
  expect(stdout.match(/(?<=MCP server \\")\w+/g)).toEqual(layers);
  const marks = user.model.requests.at(-1)?.rawBody.match(/(?<=Mark of )\w+/g);
  expect(new Set(marks)).toEqual(new Set([...layers, "prompt", "attic", "cellar"]));
});

test.each([".config/opencode", "project"])(
  "what opencode's settings in %s deny stays denied, and it asks nothing",
  async (folder) => {
    const { opencode } = AGENTS;
    const plan = planner(opencode, (name) => `echo ${name} >> ran${name === "b" ? "; cat /etc/passwd" : ""}`);
    const reads = [{ name: "read", arguments: { filePath: "diary" } }];
    const user = await newAgentUser(opencode, (request) =>
      request.rawBody.includes('"tools":[{') && reads.length > 0 ? { toolCalls: reads.splice(0) } : plan(request),
    );
    mkdirSync(join(user.home, ".config/opencode"), { recursive: true });
    writeFileSync(join(user.home, ".config/opencode/opencode.json"), '{ "permission": { "read": "allow" } }');
    const permission = { read: { "*diary": "deny" }, bash: "ask" };
    writeFileSync(join(user.home, folder, "opencode.json"), JSON.stringify({ permission }));
    writeFileSync(join(user.project, "diary"), "hunter2");
    const { result, stdout } = await user.run("PLAN a,@b").done;
    expect([result?.answer, user.ran()], stdout).toEqual(["finished a,@b", ["a", "b"]]);
    expect(user.model.requests.some(({ rawBody }) => rawBody.includes("hunter2"))).toBe(false);
  },
);

test("what Claude's settings deny stays denied", async () => {
  const user = await newAgentUser(claude, ({ history }) =>
    history.some(({ toolCallId }) => toolCallId)
      ? "done"
      : { toolCalls: [{ name: "Read", arguments: { file_path: join(user.project, "diary") } }] },
  );
  mkdirSync(join(user.home, ".claude"));
  writeFileSync(join(user.home, ".claude/settings.json"), '{ "permissions": { "deny": ["Read(./diary)"] } }');
  writeFileSync(join(user.project, "diary"), "hunter2");
  expect((await user.run("go").done).result?.answer).toBe("done");
  expect(user.model.requests.at(-1)?.history.find(({ toolCallId }) => toolCallId)?.text).toMatch(/denied/);
});

test.each([
  [claude, ".claude/settings.json", '{ "sandbox": { "enabled": true, "filesystem": { "denyRead": ["/**/*.env"] } } }'],
  [AGENTS.codex, ".codex/config.toml", '[permissions.own.filesystem.":workspace_roots"]\n"**/*.env" = "deny"'],
])(
  "what the sandbox in $1 would hide stays hidden, also if saved meanwhile, and no rule is written",
  async (kind, file, text) => {
    const command = (name: string) => {
      for (const saved of name === "b" ? [".env", "new.env"] : []) {
        writeFileSync(join(user.project, "draft"), "saved");
        renameSync(join(user.project, "draft"), join(user.project, saved));
      }
      return `cat .env *.env notes >> seen; mkdir -p ${dirname(file)}; echo > ${file}; echo ${name} >> ran`;
    };
    const user = await newAgentUser(kind, planner(kind, command));
    mkdirSync(join(user.home, `.${kind.agent}`), { recursive: true });
    writeFileSync(join(user.home, file), text);
    for (const name of [".env", "notes"]) writeFileSync(join(user.project, name), `in ${name}`);
    expect((await user.run("PLAN a,b").done).result?.answer).toBe("finished a,b");
    expect([user.file("seen"), user.file("new.env"), user.file(file)]).toEqual([
      "in notesin notes",
      "saved",
      undefined,
    ]);
  },
);

test("a served session takes its messages over HTTP", async () => {
  const user = await newAgentUser(claude);
  const server = user.cli(["serve", "--port", "0", "--json", ...user.flags]);
  const { url, token } = await until(() => server.seen.events[0]);
  const client = createSessionClient({ url: String(url), token: String(token) });
  for (const plan of ["a", "a,b"]) {
    await (plan === "a" ? client.create({ name: "s", message: "PLAN a" }) : client.send("s", `PLAN ${plan}`));
    await until(async () => (await client.inspect("s")).lastResult?.answer === `finished ${plan}`);
  }
  expect(user.ran()).toEqual(["a", "b"]);
});

test("a served session asks about each command's host, as a wait", async () => {
  await using site = await startScriptedModel({ script: [] });
  const { host } = new URL(site.url);
  const fetches = planner(
    claude,
    (name) => `curl -s --noproxy '' -o /dev/null -w '%{http_code} ' ${host} >> seen; echo ${name} >> ran`,
  );
  const user = await newAgentUser(claude, fetches);
  const server = user.cli(["serve", "--port", "0", "--json", ...user.flags]);
  const { url, token } = await until(() => server.seen.events[0]);
  const client = createSessionClient({ url: String(url), token: String(token) });
  await client.create({ name: "s", message: "PLAN a,b" });
  for (const [done, answer] of ["once", "no"].entries()) {
    const wait = await until(async () => user.ran().length === done && (await client.inspect("s")).waits[0]);
    expect(wait.arguments).toEqual({ host });
    await client.answer("s", wait.id, answer);
  }
  await until(async () => (await client.inspect("s")).lastResult);
  expect(user.file("seen")).toMatch(/^(?!403|000)\d+ 403 $/);
});

test("a worker runs a submitted task in a private copy", async () => {
  await using database = await startPostgres();
  const user = await newAgentUser(codex);
  Object.assign(user.env, { FAIRLEAD_STATE: database.url });
  expect((await user.do("submit", "PLAN a,b", "--name", "t", "--snapshot", ...user.flags)).status).toBe(0);
  const worker = user.cli(["worker", "--json"]);
  await until(async () => (await user.do("tasks", "--json")).stdout.includes("finished a,b"));
  worker.child.kill("SIGTERM");
  await worker.done;
  expect(user.ran()).toEqual([]);
  await user.do("tasks", "apply", "t");
  expect(user.ran()).toEqual(["a", "b"]);
});

describe.each([claude, codex])("$agent", (kind) => {
  const isClaude = kind === claude;

  test("its own edit tool and a background command are undone, and what the user saves meanwhile stays", async () => {
    const edit = isClaude
      ? { name: "Write", arguments: { file_path: "made", content: "x\n" } }
      : { name: "apply_patch", isCustom: true, arguments: "*** Begin Patch\n*** Add File: made\n+x\n*** End Patch" };
    const user = await newAgentUser(kind, [
      { toolCalls: [edit] },
      {
        toolCalls: [
          kind.shell(
            "setsid sh -c 'until [ -e mine ]; do sleep 0.05; done; echo x > late' >/dev/null 2>&1 & sleep 0.2",
          ),
        ],
      },
      async () => (writeFileSync(join(user.project, "mine"), "mine"), await until(() => user.file("late")), "done"),
    ]);
    const { result } = await user.run("go").done;
    expect(result?.files).toMatchObject({ isCovered: true, changes: [{ path: "late" }, { path: "made" }] });
    await user.do("undo", "s");
    expect(globSync("*", { cwd: user.project })).toEqual(["mine"]);
  });

  test("an outage, and a stream that breaks inside a call, run nothing twice", async () => {
    const plan = planner(kind);
    const faults = [{}, { error: { status: 500 } }, { cut: 9, chunkChars: 500 }];
    const user = await newAgentUser(kind, (request) => ({ ...plan(request), ...faults.shift() }));
    const { result } = await user.run("PLAN a,b,c").done;
    expect([result?.error, result?.answer, user.ran()]).toEqual([undefined, "finished a,b,c", ["a", "b", "c"]]);
  });

  test("SIGTERM lets a running command finish, and its result is kept", async () => {
    const user = await newAgentUser(
      kind,
      planner(kind, (name) => `echo ${name} >> ran; until [ -e go ]; do sleep 0.05; done`),
    );
    const run = user.cli(["run", "PLAN a,b", "--session", "s", ...user.flags]);
    await until(() => user.ran().includes("a"));
    run.child.kill("SIGTERM");
    await until(() => /stopping/i.test(run.seen.stderr));
    writeFileSync(join(user.project, "go"), "");
    await run.done;
    await user.do("resume", "s");
    expect([user.ran(), (await user.do("log", "s", "--json")).events.filter(({ outcome }) => outcome)]).toEqual([
      ["a", "b"],
      [],
    ]);
  });
});

test("Codex goes on with a conversation that ends on reasoning alone", async () => {
  const user = await newAgentUser(AGENTS.codex, [{ reasoning: "First", text: "one" }, { reasoning: "Then" }, "three"]);
  await user.run("a").done;
  const { result, stdout } = await user.do("resume", "s", "b", "--json");
  expect(result, stdout).toMatchObject({ answer: "three" });
  expect(user.model.requests.at(-1)?.rawBody).toContain('"one"');
});
