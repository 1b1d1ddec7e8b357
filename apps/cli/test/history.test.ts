import { mkdirSync, readdirSync, readFileSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { bash, canIsolate, newUser, submit } from "./support/user.ts";

test("a run's changes are shown, forked, undone and brought back", async () => {
  const user = await newUser([bash("echo '<b>' > notes"), bash("echo 2 > new"), submit("done"), submit("again")]);
  const cli = (...args: string[]) => user.cli(args).done;
  writeFileSync(join(user.project, "notes"), "mine\n");
  const run = await cli("run", "the task", ...user.modelFlags, "--session", "s");
  expect(run.stderr).toContain("Changed 2 files: +new ~notes\n");

  const [page, fork] = [join(user.root, "page.html"), join(user.root, "fork")];
  const [patch, list, log] = await Promise.all([
    cli("diff", "s"),
    cli("diff", "s", "--json"),
    cli("log", "s"),
    cli("log", "s", "--html", page),
  ]);
  expect(patch.stdout).toContain("-mine\n+<b>\n");
  expect(list.events).toEqual([
    { path: "new", kind: "added" },
    { path: "notes", kind: "changed" },
  ]);
  expect(readFileSync(page, "utf8")).toContain('<div class="line added" data-new="1"><code>&lt;b></code>');
  const step = /\[(\d+)\] Changed 1 file: ~notes/.exec(log.stdout)![1]!;
  expect(await cli("fork", "s", "f", "--cwd", fork, "--at", step)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Ignored folders are copied as they are now."),
  });
  expect((await cli("resume", "f", "go on", "--json")).result).toMatchObject({ reason: "completed" });
  expect(user.lastSaid()).toEqual(["the task", "", expect.any(String), "go on"]);
  expect(JSON.stringify(user.model.requests.at(-1)!.body)).toContain(canIsolate ? user.project : fork);

  writeFileSync(join(user.project, "new"), "edited");
  const refused = await cli("undo", "s");
  expect([refused.status, user.file("notes")]).toEqual([1, "<b>\n"]);
  expect(refused.stderr).toMatch(/too: new\. .*--force/);
  const undone = await cli("undo", "s", "--force");
  expect([user.file("notes"), user.file("new")]).toEqual(["mine\n", undefined]);
  expect(undone.stdout).toContain("Changed 2 files:\n  -new\n  ~notes\n");
  await cli(.../fairlead (redo .*)/.exec(undone.stdout)![1]!.split(" "));
  expect([user.file("notes"), user.file("new")]).toEqual(["<b>\n", "edited"]);
});

test("a fork's work is shown first, applied once, and taken back", async () => {
  const user = await newUser([bash("seq 1 3 > n"), submit("done"), bash("echo 4 >> n"), submit("again")]);
  const cli = (...args: string[]) => user.cli(args).done;
  await user.run("--session", "s").done;
  await cli("fork", "s", "f", "--cwd", join(user.root, "fork"));
  await cli("resume", "f", "go on");
  writeFileSync(join(user.project, "n"), "mine\n2\n3\n");
  expect((await cli("apply", "f", "--dry-run")).stdout).toContain("Would change 1 file:\n  ~n\n");
  expect(user.file("n")).toBe("mine\n2\n3\n");
  const twice = await Promise.all([cli("apply", "f"), cli("apply", "f")]);
  expect([user.file("n"), twice.filter(({ stdout }) => stdout.includes("~n")).length]).toEqual(["mine\n2\n3\n4\n", 1]);
  await cli("apply", "f", "--undo");
  expect(user.file("n")).toBe("mine\n2\n3\n");
});

test("where writes cannot be traced, undo names what changed during a command, and takes it back on a yes", async () => {
  const write = { toolCalls: [{ name: "write", arguments: { path: "sure", content: "1" } }] };
  const user = await newUser(({ turn }) => {
    if (turn === 2) writeFileSync(join(user.project, "between"), "mine");
    return [write, bash("echo 1 > unsure; mv data inputs"), bash("true")][turn] ?? submit("done");
  });
  mkdirSync(join(user.project, "data"));
  writeFileSync(join(user.project, "data/rows"), "1");
  writeFileSync(join(user.project, ".gitignore"), "data/");
  const cli = (...args: string[]) => user.cli(args, { env: { FAIRLEAD_TRACE_WRITES: "0" } }).done;
  await cli("run", "the task", ...user.modelFlags, "--session", "s");
  expect((await cli("diff", "s", "--json")).events.map(({ path, isUncertain }) => [path, isUncertain])).toEqual([
    ["data", true],
    ["inputs/rows", true],
    ["sure", undefined],
    ["unsure", true],
  ]);
  expect((await cli("undo", "s", "--dry-run")).stdout).toMatch(/not known who changed them: data, inputs, unsure/);
  expect(await cli("undo", "s")).toMatchObject({ status: 1, stderr: expect.stringMatching(/unsure.*--yes/s) });
  expect(user.file("sure")).toBe("1");
  expect((await cli("undo", "s", "--yes")).stdout).toContain("inside ignored folders stays");
  expect([readdirSync(user.project), user.file("data/rows")]).toEqual([[".gitignore", "between", "data"], "1"]);
});

test("an undo that is killed takes back both the files and the conversation", async () => {
  const user = await newUser([bash("touch $(seq 500)"), submit("done"), submit("again")]);
  await user.run("--session", "s").done;
  const undo = user.cli(["undo", "s"]);
  const watcher = watch(user.project, () => undo.child.kill("SIGKILL"));
  onTestFinished(() => watcher.close());
  await undo.done;
  await user.cli(["resume", "s", "go on"]).done;
  expect([readdirSync(user.project), user.lastSaid()]).toEqual([[], ["go on"]]);
});

test("with --no-snapshots, undo says so and can still take back the conversation", async () => {
  const user = await newUser([bash("touch a"), submit("done")]);
  await user.run("--session", "s", "--no-snapshots").done;
  expect(await user.cli(["undo", "s"]).done).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("without snapshots"),
  });
  expect([(await user.cli(["undo", "s", "--keep-files"]).done).status, user.file("a")]).toEqual([0, ""]);
});

test("--ask-later stops at each call, and approve and deny go on", async () => {
  const read = { toolCalls: [{ name: "read", arguments: { path: "a" } }] };
  const user = await newUser([bash("echo 1 >> a"), read, bash("rm a"), submit("done")]);
  const cli = (...args: string[]) => user.cli(args).done;
  const waits = [{ id: "call_1", kind: "approval", name: "bash", arguments: { command: "echo 1 >> a" } }];
  const first = await user.run("--session", "s", "--ask-later", "--trust-reads").done;
  expect([first.status, first.result, user.file("a")]).toMatchObject([3, { type: "waiting", waits }, undefined]);
  expect((await cli("sessions")).stdout).toMatch(/s +waiting .*\n +waits for approval call_1: bash/);
  expect(await cli("resume", "s", "--json")).toMatchObject({ status: 3, result: { waits } });

  expect(await cli("approve", "s", "--json")).toMatchObject({ status: 3, result: { waits: [{ id: "call_3" }] } });
  expect(await cli("deny", "s", "call_1")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("different answer"),
  });
  expect(await cli("deny", "s", "--reason", "keep it")).toMatchObject({ status: 0, stdout: "done\n" });
  expect(await cli("approve", "s", "call_1")).toMatchObject({ status: 0, stdout: "done\n" });
  expect([user.file("a"), user.lastSaid().at(-1), user.model.requests.length]).toEqual([
    "1\n",
    expect.stringContaining("keep it"),
    4,
  ]);
});

test("of several who approve at once, one goes on with the session, and none stops it", async () => {
  const release = Promise.withResolvers<string>();
  const user = await newUser(({ turn }) => (turn === 0 ? bash("echo once >> log") : release.promise));
  await user.run("--session", "s", "--ask-later").done;
  const ended: { status: number | null; stderr: string }[] = [];
  const all = [1, 2, 3].map(async () => ended.push(await user.cli(["approve", "s", "call_1", "--json"]).done));
  await until(() => ended.length === 2);
  release.resolve("done");
  await Promise.all(all);
  const handedOver = { status: 0, stdout: "", stderr: expect.stringContaining("another process runs it") };
  expect(ended).toMatchObject([handedOver, handedOver, { status: 0, result: { answer: "done" } }]);
  expect(user.file("log")).toBe("once\n");
});

test("a repeated answer does not take a session from a host that waits for another", async () => {
  const read = (path: string) => ({ name: "read", arguments: { path } });
  const user = await newUser([{ toolCalls: [read("a"), read("b")] }, submit("done")]);
  await user.run("--session", "s", "--ask-later").done;
  const host = user.cli(["resume", "s", "--ask", "--json"]);
  await until(() => host.find("session_opened"));
  await user.cli(["approve", "s", "call_1"]).done;
  await until(async () => (await user.cli(["sessions", "--waiting"]).done).stdout.includes("call_2"));
  expect(await user.cli(["approve", "s", "call_1"]).done).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("another process runs it"),
  });
  await user.cli(["approve", "s"]).done;
  expect(await host.done).toMatchObject({ status: 0, result: { reason: "completed" } });
});

test("sub-agents' approvals surface at the root, and an answer leaves a running host alone", async () => {
  const tasks = {
    toolCalls: ["touch a", "until [ -e a ]; do sleep 0.05; done"].map((prompt) => ({
      name: "task",
      arguments: { prompt },
    })),
  };
  const user = await newUser(({ history, turn }) => {
    if (turn > 0) return submit("done");
    return history[0]!.text === "the task" ? tasks : bash(history[0]!.text);
  });
  const cli = (...args: string[]) => user.cli(args).done;
  await user.run("--session", "s", "--ask-later", "--subagents", "--price", "1000,1000").done;
  expect(await cli("approve", "s")).toMatchObject({ status: 2, stderr: expect.stringContaining("or --all") });
  expect((await cli("approve", "s", "--all", "--json")).result?.waits).toHaveLength(2);

  const host = user.cli(["approve", "s", "call_1_2", "--json"]);
  await until(() => host.seen.events.some(({ event }) => (event as { type?: string })?.type === "tool_call"));
  expect(await cli("approve", "s")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("another process runs it"),
  });
  expect(await host.done).toMatchObject({ status: 0, result: { reason: "completed", files: { count: 1 } } });

  const page = join(user.root, "page.html");
  const [sessions, log] = await Promise.all([cli("sessions"), cli("log", "s"), cli("log", "s", "--html", page)]);
  const cost = `$${((await host.done).result!.usage as { cost: number }).cost.toFixed(4)}`;
  expect(sessions.stdout).toMatch(/\ns +completed .*\n└ s.call_1 +completed .*\n└ s.call_2 /);
  expect(log.stdout).toMatch(/\ns: completed.*\n {2}s.call_1: completed/);
  for (const shown of [sessions.stdout, log.stdout, readFileSync(page, "utf8")]) expect(shown).toContain(cost);
});
