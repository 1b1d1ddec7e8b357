import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { repoRoot, until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { bash, canIsolate, KEY, newUser, submit } from "./support/user.ts";

test("the demo repairs its test, says that the model is scripted, survives its kill and leaves nothing", async () => {
  const user = await newUser();
  const { status, stdout } = await user.cli(["demo"]).done;
  expect(stdout).toMatch(
    /scripted stand-in.*2 !== 9.*SIGKILL.*new runner.*test passes\. Its 5 turns took 5 model calls/s,
  );
  expect([status, readdirSync(user.tmp), readdirSync(user.home)]).toEqual([0, [], ["project"]]);
});

test.each(["openai", "openai-responses", "anthropic"])(
  "a task is done with an %s model, and the key is stored nowhere",
  async (api) => {
    const user = await newUser([bash("echo made > out.txt; env"), submit("all done")]);
    const baseUrl = api === "anthropic" ? user.model.url : user.model.baseUrl;
    const args = [
      "run",
      "the task",
      "--model",
      `${api}/org/name`,
      "--base-url",
      baseUrl,
      "--json",
      "--isolation",
      "off",
      "--state",
      "../state",
    ];
    const { status, events, result, stdout, stderr } = await user.cli(args).done;
    expect(result).toMatchObject({ type: "result", reason: "completed", answer: "all done" });
    expect([status, user.file("out.txt"), user.model.requests[0]!.body.model]).toEqual([0, "made\n", "org/name"]);
    expect(events).toHaveLength(stdout.trimEnd().split("\n").length);
    expect(stderr).toContain("Isolation is off");
    expect(user.lastSaid().at(-1)).toContain("PATH=");
    expect(stdout + readFileSync(join(user.home, "state/sessions.db"), "latin1")).not.toContain(KEY);
    expect(readdirSync(user.tmp)).toEqual([]);
  },
);

test("through npm start, paths are the caller's and stdout holds only the events", async () => {
  const user = await newUser([bash("touch here"), "done"]);
  const args = [
    "start",
    "--prefix",
    repoRoot,
    "--",
    "run",
    "go",
    ...user.modelFlags,
    "--json",
    "--cwd",
    "project",
    "--state",
    "state",
  ];
  const { stdout } = await promisify(execFile)("npm", args, {
    cwd: user.home,
    env: { ...user.env, PATH: process.env.PATH },
  });
  expect(
    stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line))
      .at(-1),
  ).toMatchObject({ reason: "completed", answer: "done" });
  expect([user.file("here"), existsSync(join(user.home, "state/sessions.db"))]).toEqual(["", true]);
});

test("without --json the answer alone goes to stdout, and no escape sequence is live", async () => {
  const user = await newUser(
    [{ text: "a\u001b[2Jb", ...bash("printf '\\033]0;title\\007'") }, submit("the\u001b[31m answer")],
    { needsKey: false },
  );
  const { stdout, stderr } = await user.cli(["run", "go", ...user.modelFlags], { env: { OPENAI_API_KEY: "" } }).done;
  expect(stdout).toBe("the\\u001b[31m answer\n");
  expect(stderr).toContain("\\u001b]0;title");
  expect(stderr).not.toContain("\u001b");
  expect(user.model.requests[0]!.headers.authorization).toBeUndefined();
});

describe("isolation", () => {
  test.skipIf(!canIsolate)("commands cannot reach the home, the state or the network, unless granted", async () => {
    const probe = () =>
      bash(
        `cat ../note; ls state/sessions.db; (echo >/dev/tcp/127.0.0.1/${new URL(user.model.url).port}) && echo CONNECTED`,
      );
    const user = await newUser([probe, "done", probe, "done"]);
    writeFileSync(join(user.home, "note"), "PRIVATE\n");
    await user.run("--state", "state", "--isolation", "required").done;
    expect(user.lastSaid().at(-1)).not.toMatch(/PRIVATE|CONNECTED|^state\/sessions.db/m);
    await user.run("--allow-read", "../note", "--network").done;
    expect(user.lastSaid().at(-1)).toMatch(/PRIVATE.*^state\/sessions.db.*CONNECTED/ms);
  });

  test("with no bubblewrap, auto warns and required refuses", async () => {
    const user = await newUser(["done"]);
    const bin = join(user.root, "bin");
    mkdirSync(bin);
    symlinkSync("/bin/sh", join(bin, "sh"));
    const run = (...flags: string[]) =>
      user.cli(["run", "go", ...user.modelFlags, ...flags], { env: { PATH: bin } }).done;
    expect(await run("--isolation", "auto")).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/no isolation.*keys/),
    });
    expect(await run("--isolation", "required")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("cannot be isolated"),
    });
  });
});

describe("flags", () => {
  test("reach the request; a known model gets the catalogue's price", async () => {
    const user = await newUser([{ text: "done", usage: { inputTokens: 1e6, outputTokens: 0 } }]);
    writeFileSync(join(user.project, "prompt.txt"), "\ufeffBe terse.");
    const flags = [
      "--system-file",
      "prompt.txt",
      "--max-output-tokens",
      "321",
      "--thinking",
      "low",
      "--header",
      "X-Team: a:b",
      "--api-key-env",
      "MINE",
    ];
    const args = ["run", "go", ...user.modelFlags, "--model", "openai/gpt-5", "--json", ...flags];
    const { result } = await user.cli(args, { env: { OPENAI_API_KEY: "wrong", MINE: KEY } }).done;
    expect(user.model.requests).toMatchObject([
      {
        system: "Be terse.",
        headers: { "x-team": "a:b" },
        body: { max_completion_tokens: 321, reasoning_effort: "low" },
      },
    ]);
    expect(result).toMatchObject({ usage: { cost: 1.25 } });
  });

  test.each([
    [["--max-turns", "2"], "turn_limit"],
    [["--max-cost", "1.5", "--price", "1000,0"], "budget"],
  ])("%j ends the run as %s", async (flags, reason) => {
    const user = await newUser(() => ({ ...bash("true"), usage: { inputTokens: 1000 } }));
    expect(await user.run(...flags).done).toMatchObject({ status: 1, result: { reason } });
    expect(user.model.requests).toHaveLength(2);
  });

  test("--ask runs only what is allowed, and nothing once nobody answers", async () => {
    const user = await newUser([bash("touch a"), bash("touch b"), bash("touch c"), "done"]);
    const { child, done } = user.run("--ask");
    child.stdin.end("y\nuse mkdir\n");
    await done;
    expect(["a", "b", "c"].map(user.file)).toEqual(["", undefined, undefined]);
    expect(user.lastSaid().join()).toMatch(/use mkdir.*nobody/);
  });

  test("a recording replays with no key and no provider, and says where a request differs", async () => {
    const user = await newUser([bash("echo line >> log"), submit("recorded")]);
    await user.run("--record", "../calls.jsonl").done;
    await user.model.close();
    const replay = (task: string, ...flags: string[]) =>
      user.cli(["run", task, "--model", "openai/scripted", "--replay", "../calls.jsonl", "--json", ...flags], {
        env: { OPENAI_API_KEY: "" },
      }).done;
    expect((await replay("the task")).result).toMatchObject({ reason: "completed", answer: "recorded" });
    expect(user.file("log")).toBe("line\nline\n");
    expect((await replay("another task")).result?.error).toMatch(/messages.*another task/);
    expect((await replay("another task", "--replay-match", "order")).result?.answer).toBe("recorded");
  });

  test("--runner takes any command", async () => {
    const user = await newUser(["done"]);
    const command = `echo started > mark; exec "${process.execPath}" "${join(repoRoot, "apps/live-runner/dist/bin.cjs")}"`;
    expect([(await user.run("--runner", command).done).status, user.file("mark")]).toEqual([0, "started\n"]);
  });
});

describe("a mistake is one line with the cause and the fix", () => {
  test.each([
    [["--model", "openai/x"], /OPENAI_API_KEY is not set: put/],
    [[], /No model.*--model API\/ID/],
    [["--model", "gpt-5"], /not a model name.*anthropic/],
    [["--model", "openai/x", "--base-url", "localhost:1"], /not a URL.*http:\/\//],
    [["--modle", "x"], /unknown option '--modle'.*--model/],
    [["--max-turns", "many"], /--max-turns.*whole number/],
    [["--max-time", "1e10"], /--max-time.*at most/],
    [["--model", "openai/x", "--api-key-env", "sk-oops"], /^fairlead: --api-key-env takes the name[^-]*$/],
  ])("%j", async (flags, message) => {
    const { status, stderr } = await (await newUser()).cli(["run", "go", ...flags], { env: { OPENAI_API_KEY: "" } })
      .done;
    expect([status, stderr.trimEnd().split("\n")]).toEqual([2, [expect.stringMatching(message)]]);
  });

  test("from a cost limit that has neither a price nor a reported cost to go by", async () => {
    const { status, result, stderr } = await (await newUser(["ok"])).run(
      "--max-cost",
      "1",
      "--model",
      "openai/openrouter/auto",
    ).done;
    expect([status, result?.reason]).toEqual([1, "budget"]);
    expect(stderr + result?.error).toContain("reports no cost");
  });

  test("from the provider, or for want of one", async () => {
    const user = await newUser();
    const error = async (flags: string[], env = {}) => {
      const { status, result } = await user.cli(["run", "go", ...user.modelFlags, "--json", ...flags], { env }).done;
      expect([status === 0, result?.reason]).toEqual([false, "error"]);
      return result?.error;
    };
    expect(await error([], { OPENAI_API_KEY: "" })).toMatch(/401.*OPENAI_API_KEY is not set/);
    expect(await error(["--base-url", user.model.url])).toMatch(/404.*base URL/);
    expect(await error(["--cwd", "absent"])).toContain("absent");
    expect(await error(["--max-cost", "1"])).toContain("--price");
    await user.model.close();
    expect(await error([])).toMatch(/127\.0\.0\.1.*refused|refused.*127\.0\.0\.1/i);
  });
});

test("a model that needs the Responses API is answered with the flag that chooses it", async () => {
  const message = "Function tools with reasoning_effort are not supported. Please use /v1/responses instead.";
  const user = await newUser([{ error: { status: 400, message } }]);
  expect((await user.run().done).result?.error).toMatch(/Function tools.*use --model openai-responses\/\S+$/);
});

test("Ctrl-C aborts the run and its command", async () => {
  const user = await newUser([bash("echo started; sleep 600")]);
  const { child, done, find } = user.run();
  await until(() => find("tool_output"));
  child.kill("SIGINT");
  expect(await done).toMatchObject({ status: 130, result: { reason: "aborted" } });
  expect(find("tool_result")).toMatchObject({ isError: true, content: "started\n[Aborted]" });
});

test("--version and --help", async () => {
  const user = await newUser();
  expect(await user.cli(["--version"]).done).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/),
  });
  expect(await user.cli(["run", "--help"]).done).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("--max-cost"),
  });
});
