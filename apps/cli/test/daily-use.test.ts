import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { bash, canIsolate, newUser } from "./support/user.ts";

function configure(user: Awaited<ReturnType<typeof newUser>>, more = {}) {
  const path = join(user.home, ".config/fairlead/config.json");
  mkdirSync(join(path, ".."), { recursive: true });
  writeFileSync(path, JSON.stringify({ model: "openai/scripted", baseUrl: user.model.baseUrl, ...more }));
  return path;
}

test("two projects keep their sessions apart, with a config, instructions and piped input", async () => {
  const user = await newUser([bash("seq 100; echo 3 failing; exit 1"), "one", "two", "three"]);
  configure(user, { price: { input: 1000, output: 1000 } });
  const other = join(user.home, "other");
  for (const folder of [user.project, other]) mkdirSync(join(folder, ".git"), { recursive: true });
  writeFileSync(join(user.project, "AGENTS.md"), "Use tabs.");

  const first = await user.cli(["run", "Fix it", "--session", "fix", "--append-system", "Be brief."]).done;
  expect(first.stderr).toMatch(/stdin is not read.*3 failing\n {2}\[Exit code 1\]/s);
  expect(user.model.requests[0]!.system).toMatch(/Be brief\..*Use tabs\./s);

  const refused = await user.cli(["run", "Hi", "--session", "fix"], { cwd: other }).done;
  expect(refused).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`${user.project}, and you are in ${other}`),
  });

  const piped = user.cli(["run", "-", "--session", "later"], { cwd: other });
  piped.child.stdin.end("From\nstdin");
  expect((await piped.done).stderr).not.toContain("stdin is not read");
  expect(user.lastSaid()).toEqual(["From\nstdin"]);

  const continued = user.cli(["run", "Review", "--continue", "--attach", "-"]);
  continued.child.stdin.end("+ a line\n");
  expect((await continued.done).stdout).toBe("three\n");
  expect(user.lastSaid()).toEqual(expect.arrayContaining(["Fix it", expect.stringMatching(/^Review.*\+ a line/s)]));
  expect(user.model.requests.at(-1)!.system).toBe(user.model.requests[0]!.system);

  const [listed, resumed, log] = await Promise.all([
    user.cli(["sessions", "--limit", "1"]).done,
    user.cli(["resume", "fix"], { cwd: other }).done,
    user.cli(["log", "fix", "--full"]).done,
  ]);
  expect(listed.stdout).toMatch(/^NAME.*\nfix +completed +scripted .* \$\d+\.\d+ +~\/project +Fix it\n$/);
  expect(resumed).toMatchObject({ status: 0, stderr: expect.stringContaining(user.project) });
  expect(log.stdout).toContain("  50\n  51\n");
});

test.skipIf(!canIsolate)("an agent in the home folder can neither read nor replace the config", async () => {
  const attempts = "cat fairlead/config.json; echo {} > fairlead/config.json; mv fairlead old; cd ..; mv .config old";
  const user = await newUser([bash(`cd .config; ${attempts}`), "done"]);
  const path = configure(user);
  expect((await user.cli(["run", "go", "--allow-write", "."], { cwd: user.home }).done).status).toBe(0);
  expect(user.lastSaid().at(-1)).toMatch(/^cat: .*No such file/);
  expect(readFileSync(path, "utf8")).toContain("scripted");
});

test("with an output schema, a run that gives only prose prints nothing on stdout", async () => {
  const user = await newUser(() => "Some prose");
  writeFileSync(join(user.home, "schema.json"), '{"type":"object"}');
  const run = user.cli(["run", "go", ...user.modelFlags, "--output-schema=../schema.json"]);
  expect(await run.done).toMatchObject({ status: 1, stdout: "" });
});

test("a check and an output schema hold across a kill, and a failed check never exits 0", async () => {
  const user = await newUser(() => ({ toolCalls: [{ name: "submit", arguments: { answer: { count: 1 } } }] }));
  writeFileSync(join(user.home, "schema.json"), '{"type":"object","properties":{"count":{"type":"integer"}}}');
  const check = "until [ -e go ]; do sleep 0.02; done; test -e fixed";
  const killed = user.run("--session=ci", "--check", check, "--check-retries=1", "--output-schema=../schema.json");
  await until(() => killed.find("check_started"));
  killed.child.kill("SIGKILL");
  await killed.done;

  writeFileSync(join(user.project, "go"), "");
  const failure = { status: 1, result: { reason: "error", turns: 2, check: { passed: false } } };
  expect(await user.cli(["resume", "ci", "--json"]).done).toMatchObject(failure);
  const [again, listed, log] = await Promise.all([
    user.cli(["resume", "ci", "--json"], { env: { OPENAI_API_KEY: "" } }).done,
    user.cli(["sessions", "--json"]).done,
    user.cli(["log", "ci"]).done,
  ]);
  expect(log.stdout).toMatch(/The check failed\.\n$/);
  expect([again, listed.events]).toMatchObject([failure, [{ status: "check_failed", folder: user.project }]]);

  writeFileSync(join(user.project, "fixed"), "");
  expect(await user.cli(["resume", "ci", "--check", check]).done).toMatchObject({ status: 0, stdout: '{"count":1}\n' });
  expect(user.model.requests).toHaveLength(2);
});
