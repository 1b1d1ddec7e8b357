import { mkdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Script, ScriptedRequest } from "@fairlead/llm-sse-bridge/testing";
import { until } from "@fairlead/testkit";
import { hasPostgres, type Postgres, startPostgres } from "@fairlead/testkit/postgres";
import { processesUsing } from "@fairlead/testkit/processes";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { bash, KEY, newUser, submit } from "./support/user.ts";

const said = ({ history }: ScriptedRequest) => history.filter(({ role }) => role === "user").map(({ text }) => text);

describe.skipIf(!hasPostgres())("submit, worker and tasks", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.close());

  async function newFleet(script?: Script) {
    const user = await newUser(script);
    const env = { FAIRLEAD_STATE: await server.createDatabase() };
    const start = (...args: string[]) => user.cli(args, { env });
    const run = (...args: string[]) => start(...args).done;
    return {
      ...user,
      stateEnv: env,
      start,
      run,
      submit: (...args: string[]) => run("submit", ...user.modelFlags, ...args),
      worker: (...args: string[]) => start("worker", "--json", ...args),
    };
  }

  test("a task keeps the limits of its submitter's config, and none of its grants", async () => {
    const fleet = await newFleet(() => bash("echo >> ran; cat ../private"));
    mkdirSync(join(fleet.home, ".config/fairlead"), { recursive: true });
    writeFileSync(join(fleet.home, "private"), "dummy-secret");
    const config = { maxTurns: 2, allowRead: ["~/private"], isolation: "off" };
    writeFileSync(join(fleet.home, ".config/fairlead/config.json"), JSON.stringify(config));
    await fleet.submit("task", "--owner", "ada");
    const worker = fleet.worker("--isolation", "required", "--max-per-owner", "1");
    await until(() => worker.find("task_ended"));
    expect((await fleet.run("tasks", "--json")).events).toMatchObject([{ owner: "ada", status: "turn_limit" }]);
    expect([fleet.file("ran"), fleet.lastSaid().join()]).toEqual(["\n\n", expect.not.stringContaining("dummy-secret")]);
  });

  test("a worker that is started in an outage waits, and can be stopped meanwhile", async () => {
    const fleet = await newFleet([submit("done")]);
    await server.stop();
    const [worker, other] = [fleet.worker(), fleet.worker()];
    try {
      await until(() => worker.find("warning") && other.find("warning"));
      other.child.kill("SIGTERM");
      expect(await other.done).toMatchObject({
        status: 0,
        stdout: expect.stringContaining("Waiting for the database"),
      });
    } finally {
      await server.start();
    }
    await until(() => worker.find("worker_started"));
    const wrongPassword = server.url.replace(/:\w+@/, ":dummy-wrong@");
    expect((await fleet.worker("--state", wrongPassword).done).status).toBe(1);
  });

  test("a file of tasks runs once, each in its folder, as sessions that the other commands know", async () => {
    const fleet = await newFleet((request) =>
      request.turn === 0 ? bash(`echo ${said(request)[0]} >> out; env > env`) : submit(said(request).join()),
    );
    for (const folder of ["a", "b"]) mkdirSync(join(fleet.project, folder));
    const lines = ['{"name":"a","task":"one","cwd":"a","expected":1}', "", '{"name":2,"task":"two","cwd":"b"}'];
    writeFileSync(join(fleet.project, "tasks.jsonl"), `\ufeff${lines.join("\r\n")}`);
    const worker = fleet.worker("--concurrency", "2");
    expect(await fleet.submit("--file", "tasks.jsonl")).toMatchObject({ status: 0, stdout: "a\n2\n" });
    expect(await fleet.run("tasks", "follow", "a")).toMatchObject({ status: 0, stdout: "one\n" });
    expect((await fleet.submit("--file", "tasks.jsonl")).stderr).toContain("Queued 0; 2 had been submitted before");
    await until(() => worker.seen.events.filter(({ type }) => type === "task_ended").length === 2);

    expect((await fleet.run("tasks", "--json")).events).toMatchObject([
      { name: "2", status: "completed", result: { answer: "two" } },
      { name: "a", status: "completed", result: { answer: "one" } },
    ]);
    expect([fleet.file("a/out"), fleet.file("b/out")]).toEqual(["one\n", "two\n"]);
    expect((await fleet.run("sessions")).stdout).toMatch(/^a +completed/m);
    expect((await fleet.run("resume", "a", "more")).stdout).toBe("one,more\n");
    const log = await fleet.run("log", "a", "--json");
    worker.child.kill("SIGTERM");
    const everything = JSON.stringify([await worker.done, log, fleet.file("a/env")]);
    for (const secret of [KEY, new URL(server.url).password]) expect(everything).not.toContain(secret);
  });

  test("SIGTERM lets a command finish and hands the task back, and steer and abort reach the next worker", async () => {
    const command = "echo began >> out; until [ -e go ]; do sleep 0.05; done; echo ended >> out";
    const fleet = await newFleet(({ turn }) =>
      turn === 0 ? bash(command) : { text: "thinking", delayMs: 300, ...bash("true") },
    );
    await fleet.submit("the task", "--name", "t");
    const following = fleet.start("tasks", "follow", "t", "--json");
    const first = fleet.worker("--grace", "60");
    await until(() => fleet.file("out"));
    first.child.kill("SIGTERM");
    await fleet.run("tasks", "steer", "t", "also this");
    writeFileSync(join(fleet.project, "go"), "");
    expect(await first.done).toMatchObject({ status: 0, result: { type: "task_requeued", name: "t" } });
    expect(fleet.file("out")).toBe("began\nended\n");

    fleet.worker();
    await until(() => fleet.model.requests.some((request) => said(request).includes("also this")));
    await fleet.run("tasks", "abort", "t");
    const { status, events } = await following.done;
    expect(status).toBe(130);
    expect(events.filter(({ type }) => type === "user_message").map(({ text }) => text)).toEqual([
      "the task",
      "also this",
    ]);
    expect(events.find(({ type }) => type === "tool_result")).toMatchObject({ isError: false });
  });

  test("the tasks of a killed and a frozen worker are taken over, and the woken one ends its children", async () => {
    const fleet = await newFleet(({ turn, history }) =>
      turn === 0 ? bash("echo ran >> out; sleep 600") : submit(history.at(-1)!.text),
    );
    const holders = [];
    for (const name of ["killed", "frozen"]) {
      mkdirSync(join(fleet.project, name));
      holders.push(fleet.worker("--concurrency", "1"));
      await fleet.submit("the task", "--name", name, "--cwd", name, "--lease", "10");
      await until(() => fleet.file(`${name}/out`));
    }
    const [killed, frozen] = holders;
    killed.child.kill("SIGKILL");
    frozen.child.kill("SIGSTOP");
    const heir = fleet.worker();
    await until(() => heir.seen.events.filter(({ status }) => status === "completed").length === 2);
    expect(heir.find("task_started")).toMatchObject({ isTakeover: true });
    const before = await fleet.run("log", "frozen", "--json");
    expect(before.result?.answer).toMatch(/outcome unknown/i);
    expect(processesUsing(join(fleet.project, "frozen"))).not.toEqual([]);

    frozen.child.kill("SIGCONT");
    await until(() => frozen.find("task_lost"));
    await until(() => readFileSync(`/proc/${frozen.child.pid}/task/${frozen.child.pid}/children`, "utf8") === "");
    for (const name of ["killed", "frozen"]) {
      expect(processesUsing(join(fleet.project, name))).toEqual([]);
      expect(fleet.file(`${name}/out`)).toBe("ran\n");
    }
    expect((await fleet.run("log", "frozen", "--json")).stdout).toBe(before.stdout);
  });

  test("an empty folder in place of the workspace is not run on: the task is parked, and runs once it is back", async () => {
    const fleet = await newFleet(["done"]);
    const mount = join(fleet.project, "mount");
    mkdirSync(mount);
    await fleet.submit("the task", "--name", "t", "--cwd", mount, "--max-failures", "2");
    renameSync(mount, `${mount}-elsewhere`);
    mkdirSync(mount);
    const worker = fleet.start("worker");
    expect(await fleet.run("tasks", "follow", "t")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/parked: The workspace .* cannot be seen/),
    });
    expect(worker.seen.stderr).toMatch(/t: handed back. The workspace .* cannot be seen/);
    expect(fleet.model.requests).toEqual([]);

    rmdirSync(mount);
    renameSync(`${mount}-elsewhere`, mount);
    await fleet.run("tasks", "retry", "t");
    expect(await fleet.run("tasks", "follow", "t")).toMatchObject({ status: 0, stdout: "done\n" });
  });

  test("a --snapshot task is set up, waits, moves to a worker with another disk, and is brought home", {
    timeout: 180_000,
  }, async () => {
    const fleet = await newFleet(({ turn, history }) => {
      if (turn === 0) return bash("echo agent >> lock; cat deps/made > seen; pwd");
      const firstCopy = history.find(({ role }) => role === "tool")!.text.trim();
      if (turn === 1) return bash(`cat deps/made lock > ${firstCopy}/second; ls -A > listing`);
      return turn === 2 ? bash("touch refused") : submit(history.at(-1)!.text);
    });
    for (const folder of [".git", "deps"]) mkdirSync(join(fleet.project, folder));
    writeFileSync(join(fleet.project, ".gitignore"), "deps/\n.env\n");
    writeFileSync(join(fleet.project, ".env"), "KEY=dummy");
    writeFileSync(join(fleet.project, "lock"), "user\n");
    const setup = "mkdir deps; echo made > deps/made; echo user > lock; touch litter";
    const submitted = await fleet.submit("the task", "--name", "t", "--snapshot", "--setup", setup, "--ask-later");
    expect(submitted.stderr).toContain("Left out of the copy: .env, .git, deps");
    const first = fleet.worker();
    expect(await fleet.run("tasks", "follow", "t", "--json")).toMatchObject({
      status: 3,
      result: { type: "waiting" },
      stderr: expect.stringContaining("fairlead approve t call_1"),
    });
    expect((await fleet.run("tasks")).stdout).toMatch(/^t +waiting .* approval \S+ bash .*echo agent/m);
    expect(await fleet.run("approve", "t")).toMatchObject({ status: 0, stdout: "" });
    const waited = (worker: typeof first) => worker.seen.events.filter(({ type }) => type === "task_waiting").length;
    await until(() => waited(first) === 2);
    first.child.kill("SIGKILL");

    const env = { ...fleet.stateEnv, XDG_STATE_HOME: join(fleet.root, "other-disk") };
    const second = fleet.cli(["worker", "--json"], { env });
    expect((await fleet.run("approve", "t", "call_1")).stderr).toContain("already approved");
    expect((await fleet.run("tasks", "approve", "t")).stderr).toContain('Approved call_2: bash {"command":"cat deps');
    await until(() => waited(second) === 1);
    await fleet.run("deny", "t", "--reason", "--not that");
    expect((await fleet.run("tasks", "follow", "t")).stdout).toContain("--not that");

    for (const refused of await Promise.all([fleet.run("resume", "t", "more"), fleet.run("undo", "t")]))
      expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("files are in the database") });
    expect(fleet.file("lock")).toBe("user\n");
    expect((await fleet.run("tasks", "diff", "t")).stdout).toContain(" user\n+agent\n");
    writeFileSync(join(fleet.project, "seen"), "mine");
    expect(await fleet.run("tasks", "apply", "t")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/Nothing was applied.*: seen\./),
    });
    rmSync(join(fleet.project, "seen"));
    expect((await fleet.run("tasks", "apply", "t")).status).toBe(0);
    expect(["second", "listing", "litter", "refused"].map(fleet.file)).toEqual([
      "made\nuser\nagent\n",
      ".gitignore\ndeps\nlisting\nlitter\nlock\nsecond\nseen\n",
      undefined,
      undefined,
    ]);

    // The commands for a fork take a task too.
    expect((await fleet.run("diff", "t")).stdout).toContain(" user\n+agent\n");
    expect((await fleet.run("apply", "t", "--yes")).stdout).toContain("No file was changed");
    expect(await fleet.run("apply", "t", "--force")).toMatchObject({ status: 2 });
    writeFileSync(join(fleet.project, "lock"), "first\nuser\nagent\n");
    expect((await fleet.run("apply", "t", "--undo")).status).toBe(0);
    expect(["lock", "second"].map(fleet.file)).toEqual(["first\nuser\n", undefined]);
    expect((await fleet.run("apply", "t", "--undo")).stderr).toContain("has not been applied");
  });

  test("a --setup that fails parks a new task, but not one whose own work broke it", async () => {
    const fleet = await newFleet(({ turn, system }) =>
      turn === 0 ? bash("rm manifest") : submit(/set-up command failed.*cat manifest/.test(system) ? "told" : "untold"),
    );
    writeFileSync(join(fleet.project, "manifest"), "");
    const flags = ["--snapshot", "--max-failures", "1", "--setup"];
    await fleet.submit("x", "--name", "t", ...flags, "cat manifest");
    await fleet.submit("x", "--name", "new", ...flags, "cat missing");
    fleet.worker();
    expect((await fleet.run("tasks", "follow", "new")).stderr).toMatch(/is parked: Its --setup failed.*missing/);
    expect((await fleet.run("tasks", "follow", "t")).stdout).toBe("untold\n");
    await fleet.run("tasks", "steer", "t", "more");
    expect(await fleet.run("tasks", "follow", "t")).toMatchObject({ status: 0, stdout: "told\n" });
  });

  test("bad input is refused in one line, and queues nothing", async () => {
    const fleet = await newFleet();
    writeFileSync(join(fleet.project, "bad.jsonl"), '{"name":"a","task":"x"}\n{"name":"b"}');
    const refusals = [
      [["--file", "bad.jsonl"], /Line 2 .*task: /],
      [[" "], /must not be empty/],
      [["x", "--cwd", "missing"], /cannot be a workspace/],
      [["x", "--allow-host", "https://a.test"], /Give --allow-host as HOST/],
      [["x", "--ask"], /--ask does not work on a worker/],
      [["x", "--setup", "true"], /need --snapshot/],
      [["x", "--snapshot", "--cwd", "missing"], /cannot be a workspace/],
      [["x", "--header", "Authorization: Bearer dummy"], /give it to "fairlead worker"/],
      [["x", "--state", "folder"], /--state postgres:/],
    ] as const;
    await Promise.all(
      refusals.map(async ([args, message]) => {
        const { status, stderr } = await fleet.submit(...args);
        expect([status, stderr.trimEnd().split("\n")]).toEqual([2, [expect.stringMatching(message)]]);
      }),
    );
    expect((await fleet.run("tasks")).stderr).toBe("There are no tasks.\n");
  });
});
