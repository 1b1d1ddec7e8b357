import { existsSync, readFileSync, rmSync } from "node:fs";
import { Server } from "node:net";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { commandRunner, openSession, type SessionEvent, type SessionOptions } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { createSandbox } from "@fairlead/sandbox";
import { isAlive, tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { liveRunnerCommand } from "../dist/index.js";

/** Each session calls `work` with each word of its first message, and then answers with all that its request holds. */
async function newHost() {
  const model = await startScriptedModel({
    script: ({ history }) =>
      history.at(-1)!.role === "user"
        ? {
            toolCalls: history
              .at(-1)!
              .text.split(" ")
              .map((text) => ({ name: "work", arguments: { text } })),
          }
        : history.flatMap(({ role, text }) => (role === "assistant" ? [] : text)).join(),
  });
  onTestFinished(() => model.close());
  const gate = Promise.withResolvers<void>();
  const calls: string[] = [];
  async function open(options: Partial<SessionOptions> = {}, command = {}) {
    const events: SessionEvent[] = [];
    const session = await openSession({
      runner: commandRunner({ ...liveRunnerCommand(), ...command }),
      upstream: httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }),
      model: "m",
      tools: [
        {
          name: "work",
          description: "Works",
          inputSchema: { type: "object", properties: { text: { type: "string", pattern: "^(\\w+)+$" } } },
          execute: ({ text }: { text: string }) => (calls.push(text), gate.promise.then(() => `did ${text}`)),
        },
      ],
      onEvent: (event) => events.push(event),
      ...options,
    });
    onTestFinished(() => session.close());
    const pids = () => events.flatMap((event) => (event.type === "runner_started" ? event.pid! : []));
    return { session, events, pids };
  }
  const openMany = (count: number, options = {}) => Promise.all(Array.from({ length: count }, () => open(options)));
  return { open, openMany, calls, finish: gate.resolve };
}

/** Gives the paths at which this host has listened since. */
function watchSockets(): () => string[] {
  const listen = vi.spyOn(Server.prototype, "listen");
  onTestFinished(() => listen.mockRestore());
  return () => listen.mock.calls.flatMap(([options]) => (options as { path?: string }).path ?? []);
}

test("sessions that start at once share one process, see only their own words, and the last to close ends it", async () => {
  const host = await newHost();
  host.finish();
  const all = await host.openMany(150);
  const results = await Promise.all(all.map(({ session }, at) => session.prompt(`s${at}`)));
  expect(results.map(({ answer }) => answer)).toEqual(all.map((_, at) => `s${at},did s${at}`));
  const [last, ...others] = all;
  const pid = last!.pids()[0]!;
  expect(new Set(all.flatMap(({ pids }) => pids()))).toEqual(new Set([pid]));
  await Promise.all(others.map(({ session }) => session.close()));
  expect((await last!.session.prompt("more")).reason).toBe("completed");
  expect(last!.pids()).toEqual([pid]);
  await last!.session.close();
  expect(isAlive(pid)).toBe(false);
});

test("a prepared process serves the first session, and ends by itself if none comes", async () => {
  const [host, sockets] = [await newHost(), watchSockets()];
  host.finish();
  const runner = commandRunner(liveRunnerCommand());
  const unused = runner.prepare!()!;
  await until(() => sockets().length === 1);
  await unused[Symbol.asyncDispose]();
  expect(existsSync(dirname(sockets()[0]!))).toBe(false);

  const prepared = runner.prepare!()!;
  expect(runner.prepare!()).toBeUndefined();
  await until(() => sockets().length === 2);
  const { session, pids } = await host.open();
  expect((await session.prompt("a")).answer).toBe("a,did a");
  await prepared[Symbol.asyncDispose]();
  expect((await session.prompt("b")).reason).toBe("completed");
  expect([sockets().length, pids().length]).toEqual([2, 1]);
  await session.close();
  expect(isAlive(pids()[0]!)).toBe(false);
});

test("a session with files of its own, or with shared off, has its own process", async () => {
  const host = await newHost();
  host.finish();
  const all = [await host.open(), await host.open({ files: { "a.txt": "a" } }), await host.open({}, { shared: false })];
  for (const { session } of all) expect((await session.prompt("go")).reason).toBe("completed");
  expect(new Set(all.flatMap(({ pids }) => pids())).size).toBe(3);
});

test("the session that keeps killing its runner fails alone, and the losses count against no other", async () => {
  const host = await newHost();
  const others = await host.openMany(17, { maxRunnerLosses: 1 });
  const results = others.map(({ session }, at) => session.prompt(`s${at}`));
  await until(() => host.calls.length === 17);
  const killer = await host.open({
    maxRunnerLosses: 2,
    onEvent: (event) => event.type === "runner_started" && process.kill(event.pid!, "SIGKILL"),
  });
  expect(await killer.session.prompt("kill")).toMatchObject({ error: expect.stringContaining("lost 2 times") });
  host.finish();
  expect((await Promise.all(results)).map(({ answer }) => answer)).toEqual(others.map((_, at) => `s${at},did s${at}`));
  expect(host.calls).toHaveLength(17);
  for (const { pids } of others) expect([2, 3]).toContain(pids().length);
});

test("a session whose work would hang the process leaves it, and the others lose nothing", async () => {
  const host = await newHost();
  const other = await host.open();
  const result = other.session.prompt("fine");
  await until(() => host.calls.length === 1);
  // pi checks each argument against its pattern, which takes for ever.
  const words = Array(120)
    .fill(`${"a".repeat(60)}!`)
    .join(" ");
  const hanger = await host.open({ runnerSilenceMs: 2000, maxRunnerLosses: 1 });
  expect((await hanger.session.prompt(words)).reason).toBe("error");
  expect(hanger.pids()[0]).toBe(other.pids()[0]);
  // Trying each of the calls would take 12 s.
  const timeOf = (type: string) => (hanger.events.find((event) => event.type === type) as { at: number }).at;
  expect(timeOf("runner_lost") - timeOf("runner_started")).toBeLessThan(8000);
  host.finish();
  expect((await result).answer).toBe("fine,did fine");
  expect([other.pids().length, host.calls]).toEqual([1, ["fine"]]);
});

test("a process that stops answering is replaced for all its sessions", async () => {
  const host = await newHost();
  const pair = await host.openMany(2, { maxRunnerLosses: 1 });
  const results = pair.map(({ session }) => session.prompt("fine"));
  await until(() => host.calls.length === 2);
  const [pid] = pair[0]!.pids();
  const deepest = (parent: number): number => {
    const child = Number(readFileSync(`/proc/${parent}/task/${parent}/children`, "utf8"));
    return child ? deepest(child) : parent;
  };
  process.kill(deepest(pid!), "SIGSTOP");
  await until(() => pair[0]!.events.some(({ type }) => type === "runner_lost"));
  host.finish();
  for (const { answer } of await Promise.all(results)) expect(answer).toBe("fine,did fine");
  expect(pair[0]!.events).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining("answered nothing") }),
  );
  expect(isAlive(pid!)).toBe(false);
});

test("a command that fails tells each session why, and closing during a start leaves nothing", async () => {
  const sockets = watchSockets();
  const host = await newHost();
  host.finish();
  const broken = { args: ["-c", "echo no such runner >&2; exit 3"] };
  const failing = [await host.open({ maxRunnerLosses: 1 }, broken), await host.open({ maxRunnerLosses: 1 }, broken)];
  for (const { error } of await Promise.all(failing.map(({ session }) => session.prompt("go"))))
    expect(error).toMatch(/status 3.*no such runner/);

  const [leaver, stayer] = await host.openMany(2);
  void leaver!.session.prompt("go").catch(() => {});
  const result = stayer!.session.prompt("stay");
  await until(() => leaver!.pids()[0]);
  await leaver!.session.close();
  expect((await result).answer).toBe("stay,did stay");
  await stayer!.session.close();
  expect(isAlive(stayer!.pids()[0]!)).toBe(false);
  expect(new Set(sockets().map((path) => existsSync(dirname(path))))).toEqual(new Set([false]));
});

test("sessions can close while their runner never gets ready, and the last one ends it", async () => {
  const host = await newHost();
  const mute = { args: ["-c", "exec sleep 600"] };
  const all = [await host.open({}, mute), await host.open({}, mute), await host.open({}, mute)];
  for (const { session } of all) void session.prompt("go").catch(() => {});
  await until(() => all.every(({ pids }) => pids().length > 0));
  const [first, ...others] = all;
  await first!.session.close();
  expect(isAlive(first!.pids()[0]!)).toBe(true);
  await Promise.all(others.map(({ session }) => session.close()));
  expect(isAlive(first!.pids()[0]!)).toBe(false);
});

test("a runner that one session has timed out on holds up no session, then or later", async () => {
  const host = await newHost();
  const mute = { args: ["-c", "exec sleep 600"] };
  const start = async (options = {}) => {
    const opened = await host.open(options, mute);
    const result = opened.session.prompt("go").catch(() => undefined);
    return { result, pid: await until(() => opened.pids()[0]) };
  };
  const patient = await start();
  const hasty = await host.open({ startTimeoutMs: 200, maxRunnerLosses: 1 }, mute);
  expect((await hasty.session.prompt("go")).error).toContain("not ready within 200 ms");
  expect((await start()).pid).not.toBe(patient.pid);
});

test("a runner whose socket was cleaned away is replaced at once", async () => {
  const sockets = watchSockets();
  const host = await newHost();
  const early = await host.open({ maxRunnerLosses: 1 });
  const result = early.session.prompt("early");
  await until(() => host.calls.length === 1);
  rmSync(sockets()[0]!);
  host.finish();
  const late = await host.open({ maxRunnerLosses: 1, startTimeoutMs: 600_000 });
  expect([(await late.session.prompt("late")).answer, (await result).answer]).toEqual([
    "late,did late",
    "early,did early",
  ]);
});

test("closing does not wait for a runner that answers nothing", async () => {
  const host = await newHost();
  host.finish();
  const [leaver, stayer] = [await host.open({}, { isolation: "off" }), await host.open({}, { isolation: "off" })];
  await Promise.all([leaver.session.prompt("go"), stayer.session.prompt("go")]);
  const [pid] = stayer.pids();
  process.kill(pid!, "SIGSTOP");
  await leaver.session.close();
  expect(isAlive(pid!)).toBe(true);
  await stayer.session.close();
  expect(isAlive(pid!)).toBe(false);
});

test("a workspace that holds the temporary folder does not hold the host's socket", async () => {
  const workspace = tempDir();
  vi.stubEnv("TMPDIR", workspace);
  onTestFinished(() => void vi.unstubAllEnvs());
  const sockets = watchSockets();
  const host = await newHost();
  host.finish();
  await (await host.open()).session.prompt("go");
  const [path] = sockets();
  await using sandbox = await createSandbox({ workspace });
  const seen = await text(sandbox.spawn("sh", ["-c", 'test -e "$0"; echo $?', path!]).stdout);
  expect([existsSync(path!), seen]).toEqual([true, "1\n"]);
});
