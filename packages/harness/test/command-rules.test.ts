import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { type ApprovalContext, chooseApprove } from "../src/approvals.ts";
import { isCovered, isRule, rulesFor } from "../src/command-rules.ts";
import { projectRules } from "../src/project-rules.ts";

const RULES = ["npm test", "git diff *", "cd app", "tail -5", "ls src/*.ts"];

test.each([
  "npm test",
  " 'npm'  \"test\" # all of them\n",
  "cd app && npm test 2>&1 | tail -5",
  "npm test >/dev/null; git diff",
  "git diff --stat 'a; b' src/*",
  "ls src/*.ts",
])("%j is covered", (command) => expect(isCovered(command, RULES)).toBe(true));

test.each([
  "",
  "npm test; rm -rf x",
  "npm test\nrm -rf x",
  "npm test & rm -rf x",
  "npm test || rm -rf x",
  "npm test | sh",
  "npm test --script-shell x",
  "npm tests",
  "npm test > package.json",
  "npm test >& package.json",
  "NODE_OPTIONS=x npm test",
  "npm test <<< x",
  "npm test '",
  "npm() { rm x; }; npm test",
  "(npm test; rm x)",
  "git diff $(rm x)",
  'git diff "`rm x`"',
  "git diff <(rm x)",
  "git diff ${x:=y}",
  "git diff [$(rm x)]",
  "git diff # \\\nrm x",
  "git diffs",
  "ls 'src/*.ts'",
])("%j is not", (command) => expect(isCovered(command, RULES)).toBe(false));

test("a rule is one plain command, and one that is made from a command covers no more than that", () => {
  expect(["a b", "a  'b c' *", "*", "a; b", "a > b", "a 2>&1", "a $B", ""].filter(isRule)).toEqual([
    "a b",
    "a  'b c' *",
  ]);
  expect(rulesFor("cd app && npm  test 2>&1")).toEqual(["cd app", "npm test"]);
  expect(["rm *", "echo 'a\nb'", "a $B"].map(rulesFor)).toEqual([undefined, undefined, undefined]);
});

test("for a command that is covered, bash runs nothing else and writes no file", async () => {
  const piece = fc.constantFrom(
    ..."; & | && ' \" ` \\ $ $( ( ) { } [ ] < > # ! * = , 2>&1 time".split(" "),
    " ",
    "\n",
    "ok ",
    " ok",
    "bad",
  );
  const command = fc.array(piece, { maxLength: 7 }).map((pieces) => `ok ${pieces.join("")}`);
  const covered = [...new Set(await fc.sample(command, { numRuns: 10_000 }))].filter((text) =>
    isCovered(text, ["ok *"]),
  );
  expect(covered.length).toBeGreaterThan(300);
  const script = `PATH=/nowhere; ok() { :; }; command_not_found_handle() { echo "ran $1" >&3; }
    while IFS= read -r -d '' text; do (eval "$text"; wait) 3>&1 </dev/null | { read -r ran && echo "$ran: $text"; }; done`;
  const cwd = tempDir();
  const { stdout } = spawnSync("bash", ["-c", script], { cwd, input: `${covered.slice(0, 600).join("\0")}\0` });
  expect([stdout.toString(), readdirSync(cwd)]).toEqual(["", []]);
});

test("Codex's shell tool follows the rules for commands, unless the call names a shell", async () => {
  const offers: (string | undefined)[] = [];
  const approve = await chooseApprove(
    { ask: true, allowCommands: ["npm test"] },
    {
      rules: projectRules(join(tempDir(), "rules"), () => {}),
      approve: (_call, { offer }: ApprovalContext) => (offers.push(offer?.what), false),
    },
  );
  const calls = [{ cmd: "npm test" }, { cmd: "npm run x" }, { cmd: "npm test", shell: "./x" }, { command: "npm test" }];
  const context = { signal: new AbortController().signal };
  const verdicts = calls.map(async (input) =>
    approve!({ callId: "1", name: "exec_command", arguments: input }, context),
  );
  expect(await Promise.all(verdicts)).toEqual([true, false, false, false]);
  expect(offers).toEqual(['"npm run x"', undefined, undefined]);

  const run = (fields: string) => `await tools.exec_command({${fields}})`;
  const scripts = {
    [`text(${run('"cmd":"npm test"')});`]: true,
    [`const r = ${run(' cmd: "npm test", yield_time_ms: 1000,\n')};\ntext(r.output)\n`]: true,
    [`text(${run('cmd: "npm test", cmd: "rm x"')})`]: false,
    [`text(${run('cmd: "npm test" + "; rm x"')})`]: false,
    [`text(${run('cmd: "npm test", shell: "./x"')})`]: false,
    [`text(${run('cmd: "npm test", shell: "\\x41"')})`]: false,
    [`text(${run('cmd: "npm test"')});\ntext(${run('cmd: "rm x"')})`]: false,
  };
  for (const [input, verdict] of Object.entries(scripts))
    expect(await approve!({ callId: "1", name: "exec", arguments: { input } }, context), input).toBe(verdict);
  expect(offers.slice(3)).toEqual(['"rm x"', undefined, undefined, undefined, undefined]);
});
