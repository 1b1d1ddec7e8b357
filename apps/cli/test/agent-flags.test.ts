// What `--agent` does before and around the program. The real programs are driven in `agents.contract.ts`.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { canIsolate, newUser } from "./support/user.ts";

/** For Fairlead's own agent, the empty message and the long id would be repaired. */
const ODD_ID = "id ".repeat(30);
const ODD_HISTORY = [
  { role: "assistant", content: "" },
  {
    role: "assistant",
    content: null,
    tool_calls: [{ id: ODD_ID, type: "function", function: { name: "t", arguments: "{" } }],
  },
  { role: "tool", tool_call_id: ODD_ID, content: "" },
];
/** A program that makes one request with what it was given, and fails if it is told to. */
const PROGRAM = `const fs = require("node:fs"), args = process.argv.slice(2);
if (args[0] === "--version") console.log("toy 2.0.0");
else if (args.includes("--fail")) (console.error("\\x1b[31mno such flag"), process.exit(7));
else {
  const content = fs.readFileSync(0, "utf8"), image = /The image is in (\\S+)]/.exec(content)?.[1];
  const body = { model: "m", messages: [{ role: "user", content }, ...(args.includes("--odd") ? ${JSON.stringify(ODD_HISTORY)} : [])], args, size: image && fs.statSync(image).size, tools: [{ type: "function", function: { name: "t" } }] };
  fetch(process.env.URL + "/v1/chat/completions", { method: "POST", headers: { authorization: "Bearer " + process.env.TOKEN }, body: JSON.stringify(body) }).then((reply) => reply.text());
}`;
const PICTURE = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

async function toyUser() {
  const user = await newUser(() => "done");
  const profile = {
    name: "toy",
    command: join(user.project, "toy.cjs"),
    testedVersions: ["1.0.0"],
    headless: { start: ["{options}"], resume: ["again", "{options}"] },
    apis: { "openai-chat": { env: { URL: "{url}", TOKEN: "{token}" } } },
    model: {},
    conversation: ["none"],
  };
  writeFileSync(profile.command, `#!/usr/bin/env node\n${PROGRAM}`, { mode: 0o755 });
  writeFileSync(join(user.project, "toy.json"), JSON.stringify(profile));
  return { ...user, profile, toy: ["--agent", "toy.json", "--session", "s"] };
}

test.skipIf(!canIsolate)(
  "a profile's program gets the message, its image and what follows --, and its version is checked",
  async () => {
    const user = await toyUser();
    writeFileSync(join(user.project, "a.png"), PICTURE);
    const { result, stderr } = await user.run(
      ...user.toy,
      "--attach",
      "a.png",
      "--append-system",
      "Be brief.",
      "--",
      "--json",
      "a b",
    ).done;
    expect([result?.answer, stderr]).toEqual([
      "done",
      expect.stringContaining("This is toy 2.0.0, and Fairlead was tested with 1.0.0"),
    ]);
    expect(user.model.requests[0]).toMatchObject({ body: { args: ["--json", "a b"], size: PICTURE.length } });
    expect(user.lastSaid()[0]).toMatch(/^Be brief\.[^]*the task/);

    // The session has the profile itself, so a change to its file does nothing.
    writeFileSync(
      join(user.project, "toy.json"),
      JSON.stringify({ ...user.profile, name: "other", headless: { start: ["{options}"], resume: ["{options}"] } }),
    );
    await user.cli(["resume", "s", "more"]).done;
    expect([user.model.requests[1]?.body.args, user.lastSaid()]).toEqual([["again", "--json", "a b"], ["more"]]);
    const other = await user.cli(["resume", "s", "more", "--agent", "toy.json"]).done;
    expect([other.status, other.stderr]).toEqual([2, expect.stringContaining('Session "s" was begun with toy')]);
  },
);

test.skipIf(!canIsolate)("a program that fails gives its own words", async () => {
  const user = await toyUser();
  const { status, result } = await user.run(...user.toy, "--", "--fail").done;
  expect([status, result?.error]).toEqual([1, "toy exited with status 7: no such flag"]);
});

test.each([
  ["run x --agent claude", 'needs the program "claude", which is not on PATH. Install it with: npm install'],
  ["run x --agent claud", 'There is no agent named "claud": give claude, codex, opencode or a profile'],
  [
    "run x --agent codex -m openai/gpt-5.5",
    "agent, codex, cannot use openai/gpt-5.5: give --model openai-responses/gpt-5.5",
  ],
  ["run x --agent opencode", "No model is given"],
  ["run x --agent claude --python", "--python does not go with --agent"],
  ["run x --agent claude --subagents", "--subagents does not apply to claude"],
  ["run x --agent claude --agent-login --max-cost 1", "--max-cost cannot be kept with --agent-login"],
  ["run x --agent claude --agent-login -- --settings {}", "claude would lose its hooks with --settings"],
  ["run x --agent codex --agent-login -- -c hooks.Stop=[]", "codex would lose its hooks with hooks.Stop"],
  ["run x --agent codex -- --oss", "codex cannot be given --oss: its requests would go past the session"],
  ["run x --agent codex -- -c permissions.p.filesystem={}", "codex cannot be given permissions: its rules for files"],
  ["run x --agent codex -- --ephemeral", "codex cannot be given --ephemeral: the session keeps its conversation"],
  ["run x --agent claude --agent-login -- --no-session-persistence", "cannot be given --no-session-persistence"],
  ["run x --agent claude -- --session-id=1", "cannot be given --session-id:"],
  ["run x --agent opencode -m anthropic/m -- -m other/x", "cannot be given -m: it reaches only the session's provider"],
  ["run x --agent opencode -m anthropic/m -- --model=other/x", "cannot be given --model:"],
  ["run x --agent opencode -m anthropic/m -- -m anthropic/x", 'needs the program "opencode"'],
  ...["-c model_provider=ours", "-cmodel_provider=ours", "--config=model_provider=ours"].map((words) => [
    `run x --agent codex --base-url http://127.0.0.1:1 -- ${words}`,
    "cannot be given model_provider: its requests",
  ]),
  ["run x -m openai/m --agent-login", "--agent-login needs --agent"],
  ["chat --agent toy.json -m openai/m", "toy has no terminal UI"],
])("fairlead %s is refused", async (command, message) => {
  const user = await toyUser();
  const { status, stderr } = await user.cli(command.split(" "), { env: { PATH: "/nowhere" } }).done;
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test.skipIf(!canIsolate)("the provider gets a program's history as it was written", async () => {
  const user = await toyUser();
  await user.run(...user.toy, "--", "--odd").done;
  expect((user.model.requests[0]!.body.messages as object[]).slice(1)).toEqual(ODD_HISTORY);
});

test.skipIf(!canIsolate)("a gateway in the agent's own settings is not passed over in silence", async () => {
  const { home, project, profile, toy, cli } = await toyUser();
  const gateways = { "openai-chat": { files: ["toy.json"], keys: ["server.url"], maker: "^$" } };
  writeFileSync(
    join(project, "toy.json"),
    JSON.stringify({ ...profile, user: { folder: "toy", shown: [], gateways } }),
  );
  mkdirSync(join(home, "toy"));
  writeFileSync(join(home, "toy/toy.json"), '{ "server": { "url": "http://127.0.0.1:1" } }');
  const run = (...flags: string[]) => cli(["run", "go", ...toy, "-m", "openai/m", ...flags, "--", "--fail"]).done;
  expect((await run()).stderr).toMatch(/server\.url in .*toy\.json names another server.*--base-url/);
  expect((await run("--base-url", "http://127.0.0.1:1")).stderr).toContain("no such flag");
});
