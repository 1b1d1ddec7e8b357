import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { hasProgram, until } from "@fairlead/testkit";
import { parse } from "csv-parse/sync";
import { expect, onTestFinished, test } from "vitest";
import { bin, jsonl, parseLines, setUp } from "./support.ts";

const inputs = Array.from({ length: 10 }, (_, index) => `ticket ${index}`);
const echoes = inputs.map((input) => `echo: ${input}`);

test.each(["openai/gpt-6", "openai-responses/gpt-6", "anthropic/m"])(
  "%s answers in input order, on one cache write",
  async (model) => {
    const { mock, write, run } = await setUp(model);
    write("rows.jsonl", jsonl(inputs));
    mock.respond = async ({ input }) =>
      input === "ticket 1" ? until(() => mock.requests.length === 10).then(() => ({})) : {};
    const { status, lines, stderr } = await run("", "--input", "rows.jsonl", "--concurrency", "3");
    expect([status, lines.map(({ content }) => content)]).toEqual([0, echoes]);
    expect(mock.requests.filter(({ cacheWrite }) => cacheWrite > 0)).toHaveLength(1);
    expect(stderr).toMatch(
      /^Rows: 10 answered, 0 failed.*\nCache hit rate: 90% \(9 of 10\)\nTokens: 51,\d+ read.*50 output\n$/,
    );
  },
);

test.each([
  [1024, true],
  [0, false],
])("where a server caches from %i tokens, a short context is called too short: %s", async (minimum, isSaid) => {
  const { mock, write, run } = await setUp("openai/local");
  mock.minCacheTokens = minimum;
  write("handbook.md", "Billing handles refunds.");
  const { status, stderr } = await run(jsonl(["a", "b", "c"]));
  expect([status, stderr.includes("too short to cache")]).toEqual([0, isSaid]);
});

test("rows from stdin are answered as they come, and a signal ends the run while stdin is open", async () => {
  const { child, seen, done } = (await setUp()).start();
  child.stdin.write('{"ID": 12345678901234567890, "input": "first"}\n');
  await until(() => seen.stdout);
  expect(seen.stdout).toBe('{"row":1,"id":12345678901234567890,"content":"echo: first","cache":"miss"}\n');
  child.kill("SIGINT");
  expect(await done).toMatchObject({ status: 130, stderr: expect.stringContaining("1 answered") });
});

test("a failed row is an error line in its place, a rate limit is waited out, and the schema is checked", async () => {
  const { mock, write, run, asked } = await setUp();
  write("schema.json", JSON.stringify({ type: "object", properties: { ok: { type: "boolean" } }, required: ["ok"] }));
  let refusals = 2;
  mock.respond = ({ input }) => {
    if (input.startsWith("limited") && refusals-- > 0) return { status: 429, headers: { "retry-after-ms": "50" } };
    return input.startsWith("broken")
      ? { status: 500 }
      : { text: input.startsWith("odd") ? '{"ok":"\u009b1"}' : '{"ok":true}' };
  };
  const { status, lines, stdout, stderr } = await run(
    `${jsonl(["limited", "broken", "odd"])}\n{oops\n`,
    "--schema",
    "schema.json",
  );
  expect(lines).toMatchObject([
    { row: 1, value: { ok: true } },
    { row: 2, error: { reason: "native_failed" } },
    { row: 3, error: { reason: "invalid_answer", answer: '{"ok":"\u009b1"}' } },
    { row: 4, error: { reason: "invalid_row", line: 5 } },
  ]);
  expect(stdout).not.toContain("\u009b");
  expect([status, asked().length]).toEqual([1, 5]);
  expect(stderr).toMatch(/rate limited until[\s\S]*1 answered, 3 failed/);
});

test("a killed run repeats no finished row, even one that ended out of turn, and failed rows are asked again", async () => {
  const { mock, cwd, write, start, run, asked } = await setUp();
  const out = join(cwd, "out.jsonl");
  const args = ["--input", "rows.jsonl", "--out", "out.jsonl", "--concurrency", "2"];
  write("rows.jsonl", jsonl(inputs));
  mock.respond = ({ input }) => (input === "ticket 1" ? { status: 500 } : /[38]/.test(input) ? { fault: "stall" } : {});
  const { child, done } = start(...args);
  await until(() => asked().includes("ticket 8") && parseLines(readFileSync(out, "utf8")).length === 3);
  expect((await run("", ...args)).stderr).toContain("Another run is writing");
  child.kill("SIGKILL");
  await done;
  appendFileSync(out, '{"row":4,"cont');

  mock.respond = () => ({});
  mock.requests.length = 0;
  expect(await run("", ...args)).toMatchObject({
    status: 0,
    stdout: "",
    stderr: expect.stringContaining("6 of them earlier"),
  });
  expect(asked().sort()).toEqual(["ticket 1", "ticket 3", "ticket 8", "ticket 9"]);
  const finished = readFileSync(out, "utf8");
  expect(parseLines(finished).map(({ content }) => content)).toEqual(echoes);

  write("rows.jsonl", jsonl([...inputs, "added"]));
  expect((await run("", ...args)).status).toBe(0);
  expect(asked().slice(4)).toEqual(["added"]);
  expect(readFileSync(out, "utf8").startsWith(finished)).toBe(true);
  expect(readdirSync(cwd).filter((name) => name.startsWith("out"))).toEqual(["out.jsonl"]);
});

test("CSV output goes on after a kill, with the answers that ended out of turn", async () => {
  const { mock, cwd, write, start, run, asked } = await setUp();
  const out = join(cwd, "out.csv");
  const args = ["--input", "rows.csv", "--out", "out.csv", "--concurrency", "2"];
  args.push("--field", "subject", "--field", "body", "--keep", "team");
  write("rows.csv", `Subject;Body;Team\n${[1, 2, 3, 4].map((n) => `s${n};b${n};=t${n}\n`).join("")}`);
  mock.respond = ({ input }) => (/[24]/.test(input) ? { fault: "stall" } : { text: "early\né" });
  const { child, done } = start(...args);
  await until(() => asked().length === 4 && readFileSync(out, "utf8").includes("early"));
  child.kill("SIGKILL");
  await done;

  mock.respond = () => ({ text: "late" });
  expect((await run("", ...args)).status).toBe(0);
  expect(asked().slice(4).sort()).toEqual(['{"subject":"s2","body":"b2"}', '{"subject":"s4","body":"b4"}']);
  expect(parse(readFileSync(out), { bom: true, columns: true })).toMatchObject(
    [1, 2, 3, 4].map((n) => ({ row: `${n}`, team: `'=t${n}`, content: n % 2 ? "early\né" : "late" })),
  );
});

test("--max-cost starts no further row, and the same command goes on", async () => {
  const { cwd, run, asked } = await setUp();
  // An answer has five tokens, and so costs a dollar.
  const args = ["--price", "0,200000", "--max-cost", "2.5", "--concurrency", "1", "--out", "out.jsonl"];
  const rows = jsonl(["a", "b", "c", "d"]);
  expect(await run(rows, ...args)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(
      /before line 4: --max-cost 2.5 is reached[^]*3 answered, 0 failed[^]*Cost: \$3.0000,/,
    ),
  });
  expect(await run(rows, ...args, "--keep", "typo")).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/no row has "typo"[^]*Cost: \$1.0000,/),
  });
  expect([asked(), parseLines(readFileSync(join(cwd, "out.jsonl"), "utf8")).length]).toEqual([["a", "b", "c", "d"], 4]);
});

test("a known model's price comes from the catalogue, and stdout can be CSV", async () => {
  const { run } = await setUp("anthropic/claude-haiku-4-5");
  expect(await run(jsonl(["a"]), "--max-cost", "1", "--out-format", "csv")).toMatchObject({
    status: 0,
    stdout: '\ufeff"row","id","content","cache","error"\r\n"1","","echo: a","miss",""\r\n',
    stderr: expect.stringMatching(/Cost: \$0.00[1-9]\d, by the model's price/),
  });
});

test("--out never mixes runs, or overwrites what it did not write", async () => {
  const { cwd, run, asked } = await setUp();
  await run(jsonl(["a", "b"]), "--out", "out.jsonl");
  const snapshot = () => readdirSync(cwd).map((name) => readFileSync(join(cwd, name), "utf8"));
  const before = snapshot();
  for (const [rows, args, message] of [
    [["a", "b"], ["--context", "rules.md"], "another model, instructions"],
    [["a", "changed"], [], "line 2 of the input has changed"],
    [["a"], [], "the input has only 1"],
    [["a"], ["--out", "rules.md"], "not the output of this command"],
  ] as const) {
    expect(await run(jsonl([...rows]), "--out", "out.jsonl", ...args)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  }
  expect([snapshot(), asked()]).toEqual([before, ["a", "b"]]);
});

test.each([401, 402, 404, 308])("a bad key, model or address (%i) stops a long file early", async (code) => {
  const { mock, run } = await setUp();
  mock.respond = () => ({ status: code });
  const { status, lines, stderr } = await run(jsonl(Array(500).fill("x")));
  expect([status, lines.length]).toEqual([1, 25]);
  expect(stderr).toContain("Stopped after 25 rows");
});

test("a signal ends the run though the reader of its output has stalled", async () => {
  const { mock, cwd, env, common } = await setUp();
  mock.respond = () => ({ text: "x".repeat(4_000_000) });
  const child = spawn(process.execPath, [bin, ...common], { cwd, env });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.end(jsonl(["a"]));
  await once(child.stdout, "readable");
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([143, null]);
});

test.skipIf(process.platform !== "linux")("a full disk is named", async () => {
  const { cwd, env, common, write } = await setUp();
  write("rows.jsonl", jsonl(["a"]));
  const args = ["-c", '"$@" <rows.jsonl >/dev/full', "sh", process.execPath, bin, ...common];
  await expect(promisify(execFile)("sh", args, { cwd, env })).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no space left"),
  });
});

test("a quote that is not closed is reported, whatever quotes the rows that it takes in hold", async () => {
  const { lines } = await (await setUp()).run('id,input\n1,"""Hi""\nshe said"\n2,"cut\n3,"""b"""\n4,c\n');
  expect(lines).toMatchObject([{ content: 'echo: "Hi"\nshe said' }, { error: { line: 4 } }, { id: "4" }]);
});

test("a file with failures alone does not stand in the way of the corrected command", async () => {
  const { mock, cwd, run } = await setUp();
  mock.respond = ({ body }) => (body.model === "typo" ? { status: 404 } : {});
  expect((await run(jsonl(["a"]), "--out", "out.jsonl", "--model", "openai/typo")).status).toBe(1);
  expect((await run(jsonl(["a"]), "--out", "out.jsonl")).status).toBe(0);
  expect(parseLines(readFileSync(join(cwd, "out.jsonl"), "utf8"))).toMatchObject([{ content: "echo: a" }]);
});

test.each([
  [["--model", "nope/x"], "claude-cli, codex-cli"],
  [["--input", "missing.csv"], "missing.csv cannot be read"],
  [["--schema", "example.json"], 'it needs a "type"'],
  [["--schema", "typo.json"], "/properties/a"],
  [["--model", "openai/unknown", "--max-cost", "1"], "give --price"],
  [["--context", "/dev/zero"], "over the limit of 64 MiB"],
  [["--login"], "--login does not apply to openai"],
  [["--model", "claude-cli/sonnet", "--api-key-env", "UNSET"], "UNSET is not set"],
])("%j is refused in one line", async (args, message) => {
  const { write, run, asked } = await setUp();
  write("example.json", '{"team": "billing"}');
  write("typo.json", '{"properties": {"a": {"type": "text"}}}');
  const { status, stderr } = await run(jsonl(["a"]), ...args);
  expect([status, stderr.trim().split("\n"), asked()]).toEqual([2, [expect.stringContaining(message)], []]);
});

test("a gateway's key is not given to a maker's CLI", async () => {
  const { cwd, env, mock } = await setUp();
  const args = ["--model", "claude-cli/sonnet", "--command", "/missing", "--instructions", "rules.md"];
  const options = { cwd, env: { ...env, ANTHROPIC_BASE_URL: mock.url }, input: jsonl(["a"]), encoding: "utf8" };
  expect(spawnSync(process.execPath, [bin, ...args], options).stderr).toContain(
    "ANTHROPIC_BASE_URL names another server",
  );
});

test.skipIf(process.platform !== "linux" || !hasProgram("script"))("a terminal shows progress", async () => {
  const { mock, cwd, env, common, write } = await setUp();
  write("rows.jsonl", jsonl(["a", "b"]));
  let screen = "";
  mock.respond = async ({ input }) =>
    input === "b" ? until(() => screen.includes("1 answered, 0 failed")).then(() => ({})) : {};
  const command = [process.execPath, bin, ...common, "--input", "rows.jsonl"].map((word) => `'${word}'`).join(" ");
  const running = promisify(execFile)("script", ["-qec", command, "/dev/null"], { cwd, env });
  running.child.stdout!.on("data", (text) => (screen += text));
  await running;
  expect(screen).toContain('a second\u001b[1G\u001b[2K{"row":2');
});
