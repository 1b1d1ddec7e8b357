import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { basename, dirname, join } from "node:path";
import { openState } from "@fairlead/harness";
import { forkSession } from "@fairlead/live-session/host";
import { createSessionClient } from "@fairlead/session-http/client";
import { tempDir, until } from "@fairlead/testkit";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import { expect, test } from "vitest";
import { checkFlags } from "../src/serve/flags.ts";
import { listen } from "../src/serve/listen.ts";
import { listening, serve } from "./support/serve.ts";
import { bash, canIsolate, newUser, submit } from "./support/user.ts";

/** For a server with `--origin https://agent.test`. */
async function expectGuarded(server: Awaited<ReturnType<typeof serve>>) {
  const { url, token, port } = server;
  expect(server.seen.events[0]).toMatchObject({ type: "listening", url: `http://127.0.0.1:${port}` });
  async function status(path: string, headers: Record<string, string>) {
    const [response] = await once(get(url + path, { headers, agent: false }), "response");
    return response.resume().statusCode;
  }
  const authorization = `Bearer ${token}`;
  const cases: [string, Record<string, string>, number][] = [
    ["/", {}, 200],
    ["/", { host: "rebound.test" }, 403],
    ["/sessions", {}, 401],
    ["/sessions", { authorization: `${authorization}x` }, 401],
    ["/sessions", { authorization }, 200],
    ["/sessions", { authorization, origin: url }, 200],
    ["/sessions", { authorization, host: "localhost:9" }, 200],
    ["/sessions", { authorization, host: "agent.test", origin: "https://agent.test" }, 200],
    ["/sessions", { authorization, host: `localhost.rebound.test:${port}` }, 403],
    ["/sessions", { authorization, origin: "http://127.0.0.1:9" }, 403],
    ["/sessions", { authorization, origin: "null" }, 403],
  ];
  for (const [path, headers, wanted] of cases)
    expect(await status(path, headers), JSON.stringify(headers)).toBe(wanted);
  expect(await (await fetch(url)).text()).not.toContain(token);
}

test("it refuses flags that cannot work", async () => {
  const idle = () => new Response();
  await using taken = await listen(idle, { port: 0, maxStreams: 1 });
  await expect(listen(idle, { port: Number(new URL(taken.url).port), maxStreams: 1 })).rejects.toThrow(
    "Give another --port",
  );
  expect(() => checkFlags({ ignoresConfig: true })).toThrow("--model");
  expect(() => checkFlags({ ignoresConfig: true, record: "calls" })).toThrow("--record");
});

test("it checks token, Host and Origin, follows a live `run` without taking it, and only shows another folder's or the fleet's", async () => {
  const reply = Promise.withResolvers<string>();
  const user = await newUser([() => reply.promise.then(submit)]);
  const run = user.run("--session", "s");
  await until(() => user.model.requests.length === 1);
  const server = await serve(user, "--origin", "https://agent.test");
  await expectGuarded(server);
  const { client } = server;
  await expect(client.send("s", "mine")).rejects.toMatchObject({ code: "busy" });
  reply.resolve("its own");
  for await (const event of client.events("s")) if (event.type === "result") break;
  expect(await run.done).toMatchObject({ status: 0, result: { answer: "its own" } });

  const other = join(user.home, "other");
  mkdirSync(other);
  await using state = await openState(join(user.home, ".local/state/fairlead"));
  await forkSession(state.store, "s", "other", { metadata: { label: other } });
  expect((await client.inspect("other")).lastResult?.answer).toBe("its own");
  await expect(client.send("other", "hi")).rejects.toMatchObject({ code: "forbidden" });

  await using log = await state.store.openLog("session/task");
  const metadata = { label: user.project, task: "shared" };
  await log.append({
    type: "session_opened",
    at: 1,
    format: 3,
    name: "task",
    api: "openai-chat",
    model: "m",
    metadata,
  });
  await expect(client.send("task", "hi")).rejects.toThrow("see --fleet");
});

test("with --ask-later, `approve` leaves the session to the server, and --check sends a failure back and outlives a restart", async () => {
  const user = await newUser([submit("early"), bash("touch made"), submit("done")]);
  const flags = ["--ask-later", "--check", "test -e made && { test -e begun || { touch begun; sleep 600; }; }"];
  const server = await serve(user, ...flags);
  await server.client.create({ name: "s", message: "go" });
  const { waits } = await server.reaches("waiting");
  expect((await user.cli(["approve", "s"]).done).status).toBe(0);
  await until(() => user.file("begun") !== undefined);
  expect((await user.cli(["approve", "s", waits[0]!.id]).done).stderr).toContain("another process runs it");
  const { events } = await server.client.history("s");
  expect(events.filter(({ type }) => type === "session_opened")).toHaveLength(1);
  server.child.kill("SIGTERM");
  expect((await server.done).status).toBe(0);

  const next = await serve(user, ...flags);
  await until(() => next.seen.stderr.includes("s: The check passes"));
});

test("an undo that is refused, or only previewed, leaves the session's jobs running", async () => {
  const command = "until [ -e go ]; do sleep 0.05; done; touch late";
  const job = { toolCalls: [{ name: "bash", arguments: { command, background: true } }] };
  const user = await newUser([job, bash("echo own > note"), "done"]);
  const { client, reaches } = await serve(user);
  await client.create({ name: "s", message: "go" });
  await reaches("idle");
  writeFileSync(join(user.project, "note"), "mine\n");
  expect((await client.undo("s", { isPreview: true })).obstacles?.conflicts).toEqual(["note"]);
  for (const refused of [client.undo, client.takeBack])
    await expect(refused("s", {})).rejects.toMatchObject({ code: "conflict" });
  await expect(client.redo("s")).rejects.toMatchObject({ code: "not_found" });
  writeFileSync(join(user.project, "go"), "");
  await until(() => user.file("late") !== undefined);
});

test.skipIf(!canIsolate)("what the user installs between two messages shows to the second", async () => {
  const user = await newUser(({ history }) => (history.at(-1)!.role === "user" ? bash(history.at(-1)!.text) : "done"));
  const jar = join(user.home, ".m2/repository/g/a-SNAPSHOT.jar");
  mkdirSync(dirname(jar), { recursive: true });
  writeFileSync(jar, "old ");
  const { client, reaches } = await serve(user);
  await client.create({ name: "s", message: `cat ${jar} > seen` });
  await reaches("idle");
  rmSync(jar);
  writeFileSync(jar, "new");
  await client.send("s", `cat ${jar} >> seen`);
  await reaches("idle");
  expect(user.file("seen")).toBe("old new");
});

test("an apply does no more than its preview showed, and a copy whose session cannot open is removed", async () => {
  const user = await newUser(({ history }) => (history.at(-1)!.role === "user" ? bash(history.at(-1)!.text) : "done"));
  const forks = join(user.root, "forks");
  const { client, reaches, url, token } = await serve(user, "--forks", forks, "--max-sessions", "1");
  const run = (message: string) => client.send("s", message).then(() => reaches("idle"));
  const first = { name: "s", message: "echo 1 > note; until [ -e go ]; do sleep 0.05; done; rm go", inCopy: true };
  await Promise.all([client.create(first), client.create(first)]);
  const { label } = await reaches("running");
  const refused = createSessionClient({ url, token, retryMs: 0 }).create({ ...first, name: "t" });
  await expect(refused).rejects.toMatchObject({ status: 429 });
  expect(readdirSync(dirname(label!))).toEqual([basename(label!)]);
  writeFileSync(join(label!, "go"), "");
  await reaches("idle");

  const stale = await client.apply("s", { isPreview: true });
  await run("echo 2 >> note");
  await expect(client.apply("s", { version: stale.version })).rejects.toMatchObject({ code: "moved_on" });
  await client.apply("s", { version: (await client.apply("s", { isPreview: true })).version });
  await run("echo 3 >> note");
  await client.apply("s");
  const back = { isBack: true, version: (await client.apply("s", { isBack: true, isPreview: true })).version };
  await client.apply("s", back);
  await expect(client.apply("s", back)).rejects.toMatchObject({ code: "moved_on" });
  expect(user.file("note")).toBe("1\n2\n");
});

test.skipIf(process.platform !== "linux")("a file whose name is not UTF-8 is reviewed and taken back", async () => {
  const user = await newUser([bash(String.raw`echo text > "$(printf 'caf\351')"`), "done"]);
  const { client, reaches } = await serve(user);
  await client.create({ name: "s", message: "go" });
  await reaches("idle");
  const { path } = (await client.review("s")).files[0]!;
  expect((await client.review("s", { path })).files).toMatchObject([{ path, added: 1 }]);
  await client.takeBack("s", { paths: [path] });
  expect(readdirSync(user.project)).toEqual([]);
});

test("after SIGTERM the next server has the port while the last command finishes, and goes on with its run", async () => {
  const user = await newUser([bash("echo began >> out; until [ -e go ]; do sleep 0.05; done"), submit("done")]);
  const old = await serve(user, "--token", "dummy-token");
  await old.client.create({ name: "s", message: "go" });
  await until(() => user.file("out"));
  old.child.kill("SIGTERM");
  await until(() => old.seen.stderr.includes("Stopping"));
  // Frozen, so that its grace cannot run out on a busy machine before the next one listens.
  old.child.kill("SIGSTOP");
  await serve(user, "--token", "dummy-token", "--port", old.port);
  writeFileSync(join(user.project, "go"), "");
  old.child.kill("SIGCONT");
  expect([(await old.done).status, (await old.reaches("idle")).lastResult?.answer]).toEqual([0, "done"]);
  expect(user.file("out")).toBe("began\n");
});

test.skipIf(!hasPostgres()).each([
  ["a shared folder", []],
  ["private copies", ["--snapshot"]],
])("with --fleet and %s, a session is diffed, forked, undone and deleted", async (_kind, flags) => {
  await using postgres = await startPostgres();
  const user = await newUser(({ history }) =>
    history.at(-1)!.role === "user" ? bash(`echo ${history.at(-1)!.text} >> notes`) : submit("done"),
  );
  const isShared = flags.length === 0;
  writeFileSync(join(user.project, "notes"), "mine\n");
  // Private copies need no common disk.
  user.cli(["worker", "--state", postgres.url], { env: isShared ? {} : { XDG_STATE_HOME: tempDir() } });
  const { client, reaches } = await serve(user, "--fleet", "--state", postgres.url, ...flags);
  const added = async (name: string) => (await client.diff(name)).patch.match(/^\+\w+/gm);
  await client.create({ name: "s", message: "one" });
  await reaches("idle");
  expect([await added("s"), user.file("notes")]).toEqual([["+one"], isShared ? "mine\none\n" : "mine\n"]);
  const run = (await client.history("s")).events.find(({ type }) => type === "result")!.seq;
  for (const scope of [{}, { run }])
    expect((await client.review("s", scope)).files).toMatchObject([{ path: "notes", added: 1 }]);
  expect((await client.undo("s", { isPreview: true })).changes).toMatchObject([{ path: "notes" }]);
  await client.fork("s", { name: "fork" });
  await client.undo("s");
  await client.send("fork", "two");
  const { label } = await reaches("idle", "fork");
  expect([await added("s"), await added("fork"), user.file("notes")]).toEqual([null, ["+one", "+two"], "mine\n"]);
  expect(existsSync(label!)).toBe(isShared);
  for (const name of ["s", "fork"]) await client.delete(name);
  expect([(await client.list()).sessions, existsSync(label!), user.file("notes")]).toEqual([[], false, "mine\n"]);
});

test.skipIf(!hasPostgres())(
  "a shared folder's session moves between machines, and its history is refused",
  async () => {
    await using postgres = await startPostgres();
    const user = await newUser([bash("echo one >> notes"), bash("echo two >> notes"), submit("done")]);
    const { client, reaches } = await serve(user, "--fleet", "--state", postgres.url, "--ask");
    const worker = () => user.cli(["worker", "--state", postgres.url], { env: { XDG_STATE_HOME: tempDir() } });
    const first = worker();
    await client.create({ name: "s", message: "go" });
    await client.answer("s", (await reaches("waiting")).waits[0]!.id, true);
    await until(() => user.model.requests.length === 2);
    const { waits } = await reaches("waiting");
    first.child.kill("SIGTERM");
    await first.done;
    worker();
    await client.answer("s", waits[0]!.id, true);
    expect((await reaches("idle")).lastResult?.answer).toBe("done");
    for (const refused of [client.diff, client.undo, client.fork])
      await expect(refused("s")).rejects.toMatchObject({ code: "conflict" });
    expect([user.file("notes"), (await client.list()).sessions.length]).toEqual(["one\ntwo\n", 1]);
  },
);

test.skipIf(!hasPostgres())("with --fleet, another folder's task is only shown, also while it is queued", async () => {
  await using postgres = await startPostgres();
  const user = await newUser();
  const state = ["--state", postgres.url];
  await user.cli(["submit", "go", "--name", "other", "--cwd", tempDir(), ...state, ...user.modelFlags]).done;
  const { client } = await serve(user, "--fleet", ...state);
  for (const change of [() => client.send("other", "x"), () => client.abort("other"), () => client.delete("other")])
    await expect(change()).rejects.toThrow("only shows it");
  await client.create({ name: "own", message: "go" });
  await client.delete("own");
  expect((await client.list()).sessions).toMatchObject([{ name: "other", status: "queued" }]);
});

test("the demo waits at its edit, finishes when that is approved, and leaves no file", async () => {
  const user = await newUser();
  const demo = await listening(user.cli(["demo", "--serve", "--port", "0", "--json"]));
  const { waits, label } = await demo.reaches("waiting", "demo");
  expect(waits).toMatchObject([{ name: "edit" }]);
  await demo.client.answer("demo", waits[0]!.id, true);
  expect((await demo.reaches("idle", "demo")).lastResult?.answer).toContain("median()");
  demo.child.kill("SIGINT");
  expect([(await demo.done).status, existsSync(label!)]).toEqual([0, false]);
});
