import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "@fairlead/testkit";
import { processesUsing } from "@fairlead/testkit/processes";
import { expect, test } from "vitest";
import { bash, canIsolate, newUser, submit } from "./support/user.ts";

const waitForGo = bash("echo once >> log; echo started; until [ -e go ]; do sleep 0.02; done");
const isLinux = process.platform === "linux";

test.each(["stdio", "socket"])(
  "a killed runner whose folder is wiped is replaced, and its tool is not disturbed (%s)",
  async (transport) => {
    const user = await newUser([waitForGo, submit("done")]);
    const { done, find } = user.run("--transport", transport, "--isolation", "off");
    await until(() => find("tool_output"));
    for (const name of readdirSync(user.tmp)) rmSync(join(user.tmp, name, "home"), { recursive: true });
    process.kill(find("runner_started")!.pid!, "SIGKILL");
    await until(() => find("runner_started")?.isRestart);
    writeFileSync(join(user.project, "go"), "");
    expect(await done).toMatchObject({ status: 0, result: { answer: "done" } });
    expect([user.file("log"), user.model.requests.length]).toEqual(["once\n", 2]);
  },
);

test.for(["off", "required"])(
  "a killed host leaves no process, and resume goes on from anywhere (isolation %s)",
  async (isolation, { skip }) => {
    skip(!isLinux || (isolation === "required" && !canIsolate));
    const both = { toolCalls: [...waitForGo.toolCalls, ...bash("echo second >> log").toolCalls] };
    const user = await newUser([both, submit("done")]);
    const { child, find } = user.run("--session", "job", "--isolation", isolation);
    await until(() => find("tool_output"));
    expect(processesUsing(user.root).length).toBeGreaterThan(2);
    expect((await user.cli(["sessions"]).done).stdout).toMatch(/job +running +scripted/);
    child.kill("SIGKILL");
    await until(() => processesUsing(user.root).length === 0 && readdirSync(user.tmp).length === 0);

    expect((await user.cli(["sessions"]).done).stdout).toMatch(/job +interrupted +scripted/);
    expect(JSON.parse((await user.cli(["sessions", "--json"]).done).stdout)).toMatchObject({ isHosted: false });
    expect(await user.cli(["resume", "job", "--json"], { cwd: user.root }).done).toMatchObject({
      status: 0,
      result: { answer: "done" },
    });
    expect(user.lastSaid()[2]).toContain("outcome unknown");
    expect([user.file("log"), user.model.requests.length]).toEqual(["once\nsecond\n", 2]);
  },
);

test("SIGTERM leaves the run; of two resumes one goes on and the other says why it stops", async () => {
  const release = Promise.withResolvers<string>();
  const user = await newUser(() => release.promise);
  const first = user.run("--session", "job");
  await until(() => user.model.requests[0]);
  first.child.kill("SIGTERM");
  expect((await first.done).result).toMatchObject({
    reason: "aborted",
    error: expect.stringContaining("fairlead resume job"),
  });

  const rivals = [1, 2].map(() => user.cli(["resume", "job", "--json"]).done);
  expect(await Promise.race(rivals)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("is open in another process"),
  });
  release.resolve("done");
  expect(new Set((await Promise.all(rivals)).map(({ status }) => status))).toEqual(new Set([0, 1]));
});

test("a run that is left reports what it has cost so far", async () => {
  const user = await newUser([{ ...bash("true"), usage: { inputTokens: 70, outputTokens: 5 } }, { hang: true }]);
  const { child, done } = user.run();
  await until(() => user.model.requests[1]);
  child.kill("SIGTERM");
  // The abandoned call adds its estimate.
  const inputTokens = expect.toSatisfy((count) => count >= 70);
  expect((await done).result).toMatchObject({ reason: "aborted", turns: 1, usage: { inputTokens } });
});

test("a finished session prints its result with no key, takes a new message, and can be followed and removed", async () => {
  const user = await newUser([submit("first"), "second"]);
  await user.run("--session", "job").done;
  expect(await user.cli(["resume", "job"], { env: { OPENAI_API_KEY: "" } }).done).toMatchObject({
    status: 0,
    stdout: "first\n",
  });
  const follower = user.cli(["log", "job", "--follow", "--json"]);
  await until(() => follower.find("result"));
  expect((await user.cli(["resume", "job", "and more"]).done).stdout).toBe("second\n");
  expect(user.lastSaid()).toEqual(["the task", "", "submitted", "and more"]);
  await until(() => follower.find("result")?.answer === "second");
  follower.child.kill("SIGINT");
  expect((await follower.done).status).toBe(0);

  expect((await user.cli(["log", "job"]).done).stdout).toMatch(/> the task.*submit first.*> and more\nsecond/s);
  expect((await user.cli(["sessions", "remove", "job"]).done).status).toBe(0);
  expect((await user.cli(["resume", "job", "--json"]).done).result).toMatchObject({
    reason: "error",
    error: expect.stringContaining('no session named "job"'),
  });
});

test("no file of the state holds a word of a session that was removed", async () => {
  const user = await newUser(({ history }) =>
    history.at(-1).role === "user"
      ? bash(`echo ${history.at(-1).text} > note; rm note; echo ${history.at(-1).text} > kept`)
      : "done",
  );
  const state = ["--state", "../state"];
  for (const name of ["stays", "gone"]) {
    await user.cli(["run", `WORD-${name}`, "--session", name, ...state, ...user.modelFlags]).done;
    rmSync(join(user.project, "kept"));
  }
  const holders = (word: string) =>
    readdirSync(join(user.home, "state"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(word))
      .map(({ name }) => name);
  expect(holders("WORD-gone")).toEqual(expect.arrayContaining(["sessions.db", "snapshots.db"]));
  await user.cli(["sessions", "remove", "gone", ...state]).done;
  expect(holders("WORD-gone")).toEqual([]);
  expect(holders("WORD-stays")).not.toEqual([]);
});

test("a header that looks secret is not stored, and is asked for again", async () => {
  const user = await newUser(["one", "two"]);
  const header = ["--header", "X-Api-Token: dummy-gateway-token"];
  await user.run("--session", "job", "--state", "../state", ...header).done;
  expect(readFileSync(join(user.home, "state/sessions.db"), "latin1")).not.toContain("dummy-gateway-token");
  const resume = (...flags: string[]) => user.cli(["resume", "job", "more", "--state", "../state", ...flags]).done;
  expect((await resume()).stderr).toContain("--header may hold a secret");
  expect((await resume(...header)).stdout).toBe("two\n");
});

// Each fixture was left by a SIGKILL during the second turn's tool call, with a steer queued. Never regenerate one.
test.each([1, 2, 3, 4])("a session stored in journal format %i opens and goes on", async (format) => {
  const user = await newUser([submit("done")]);
  cpSync(join(import.meta.dirname, `fixtures/state-format-${format}`), join(user.home, "state"), { recursive: true });
  const { result } = await user.cli([
    "resume",
    "old",
    "--state",
    "../state",
    "--cwd",
    ".",
    "--base-url",
    user.model.baseUrl,
    "--json",
  ]).done;
  expect(result).toMatchObject({ reason: "completed", answer: "done", turns: 3 });
  expect(user.lastSaid()).toEqual([
    "the task",
    "First I look.",
    expect.stringContaining("déjà vu"),
    "",
    expect.stringContaining("outcome unknown"),
    "a steer",
  ]);
});
