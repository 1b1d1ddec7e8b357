import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { openState } from "@fairlead/harness";
import { forkSession } from "@fairlead/live-session/host";
import { createSessionClient } from "@fairlead/session-http/client";
import { hasProgram, tempDir, until } from "@fairlead/testkit";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import { expect, onTestFinished, test } from "vitest";
import { checkFlags } from "../src/serve/flags.ts";
import { listen } from "../src/serve/listen.ts";
import { launchChromium } from "./support/browser.ts";
import { bash, newUser, submit } from "./support/user.ts";

type User = Awaited<ReturnType<typeof newUser>>;
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const never = (_request: unknown, { signal }: { signal: AbortSignal }) => once(signal, "abort").then(() => "");

async function listening(command: ReturnType<User["cli"]>) {
  const exited = command.done.then(({ stderr }) => Promise.reject(new Error(stderr)));
  exited.catch(() => {});
  const first = await Promise.race([until(() => command.seen.events[0]), exited]);
  const { url, token, page } = first as unknown as { url: string; token: string; page: string };
  const client = createSessionClient({ url, token });
  const reaches = (status: string, name = "s") =>
    until(() => client.inspect(name).then((session) => session.status === status && session));
  return { ...command, url, token, page, client, reaches, port: new URL(url).port };
}

const serve = (user: User, ...flags: string[]) =>
  listening(user.cli(["serve", ...user.modelFlags, "--port", "0", "--json", ...flags]));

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

test.skipIf(!hasProgram("chromium"))(
  "in Chromium, typed text outlives a reload and a new token",
  async () => {
    const user = await newUser(["one", never]);
    const first = await serve(user);
    const browser = await launchChromium(tempDir());
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(first.page);
    await page.getByLabel("Task", { exact: true }).fill("the task\nin two lines");
    await page.reload();
    await page.getByLabel("Name").fill("s");
    await page.getByRole("button", { name: "Start" }).click();
    await page.getByLabel("Message").waitFor();
    await first.reaches("idle");
    first.child.kill("SIGKILL");
    await first.done;
    await page.getByLabel("Message").fill("more");
    await page.keyboard.press("Enter");
    const second = await serve(user, "--port", first.port);
    await page.getByLabel("Token").fill(second.token);
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Send" }).click();
    await until(() => user.model.requests.length === 2);
    expect(user.lastSaid()).toEqual(["the task\nin two lines", "one", "more"]);

    const aborts: string[] = [];
    page.on("request", (request) => request.url().endsWith("/abort") && aborts.push(request.url()));
    await page.getByRole("button", { name: "Stop" }).evaluate((stop) => {
      stop.dispatchEvent(new MouseEvent("click", { detail: 2 }));
    });
    await page.reload();
    expect([await page.getByLabel("Message").inputValue(), aborts]).toEqual(["", []]);
    expect((await second.client.inspect("s")).status).toBe("running");
  },
  120_000,
);

test.skipIf(!hasProgram("chromium"))(
  "in Chromium, a task outlives a SIGKILL, is approved, read and undone, and each event is shown once",
  async () => {
    let markup = "";
    const user = await newUser([
      { toolCalls: [{ name: "read", arguments: { path: "dot.png" } }] },
      never,
      () => ({ text: `I will **write** it.\n\n${markup}`, ...bash("cat markup; echo fixed > note") }),
      submit("All done"),
      bash("echo more >> note"),
      submit("The fork is done"),
    ]);
    const flags = ["--ask", "--trust-reads", "--images", "--token", "dummy-token", "--cwd", user.project];
    const first = await serve(user, ...flags);
    const bait = `${first.url}/bait`;
    markup = `![x](${bait}) <img src="${bait}"> [x](javascript:alert(1))\n\n<script>fetch("${bait}")</script><style>@import "${bait}";</style>`;
    writeFileSync(join(user.project, "markup"), markup);
    writeFileSync(join(user.project, "dot.png"), Buffer.from(PIXEL, "base64"));
    const browser = await launchChromium(tempDir());
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    page.setDefaultTimeout(45_000);
    const [requests, faults] = [[] as string[], [] as unknown[]];
    page.on("request", (request) => requests.push(request.url()));
    page.on("pageerror", (error) => faults.push(error));
    const press = (name: string, within = page.locator("body")) =>
      within.getByRole("button", { name, exact: true }).press("Enter");

    await page.goto(first.page);
    await page.getByLabel("Name").fill("s");
    await page.getByLabel("Task", { exact: true }).fill("Fix the note");
    await page.keyboard.press("Enter");
    await page.getByAltText("A figure from read").waitFor();
    expect(page.url()).not.toContain("dummy-token");
    await until(() => user.model.requests.length === 2);
    first.child.kill("SIGKILL");
    await page.getByText("Disconnected").waitFor();
    const { client } = await serve(user, ...flags, "--port", first.port);

    await press("Approve");
    await page.getByText("All done").last().waitFor();
    await page.getByText("Disconnected").waitFor({ state: "hidden" });
    await page.getByText("Changed 1 file").click();
    await page.getByRole("log").getByText("+fixed").waitFor();
    await press("Changes");
    await page.getByRole("dialog").getByText("+fixed").waitFor();
    await page.keyboard.press("Escape");
    expect(user.file("note")).toBe("fixed\n");
    await page.getByRole("button", { name: "Undo", exact: true }).click();
    writeFileSync(join(user.project, "note"), "mine\n");
    await press("Undo", page.getByRole("dialog"));
    await page.getByText(/^Changed by someone else too: note$/).waitFor();
    await press("Undo anyway");
    await page.getByText("Taken back to event").waitFor();
    expect(user.file("note")).toBeUndefined();

    const { events } = await client.history("s", { limit: 1000 });
    const unshown = ["session_opened", "runner_started", "tool_result", "waiting"];
    const restart = events.findLast(({ type }) => type === "session_opened")!;
    const expected = events.flatMap((event) =>
      // A restart is told as a fault and a recovery.
      event === restart ? [event.seq, event.seq] : unshown.includes(event.type) && !event.isRestart ? [] : event.seq,
    );
    const shown = () =>
      page.locator("#entries article").evaluateAll((all) => all.map(({ dataset }) => Number(dataset.seq)));
    expect(await shown()).toEqual(expected);
    expect(await page.locator("#entries .output").count()).toBe(
      events.filter(({ type }) => type === "tool_result").length,
    );
    expect(await page.locator("#entries article:not(.undone)").count()).toBe(1);
    await until(async () => (await page.locator(".track a").count()) === expected.length);
    expect(await page.locator("#entries strong").allTextContents()).toEqual(["write"]);
    expect(await page.locator("#entries :is(script, style, a, img:not([src^='data:']))").count()).toBe(0);
    expect([requests.filter((url) => !url.startsWith(first.url) || url === bait), faults]).toEqual([[], []]);

    await page.setViewportSize({ width: 360, height: 700 });
    await Promise.all([page.waitForResponse(/\/events/), page.reload()]);
    await page.getByText("Taken back to event").waitFor();
    expect(await shown()).toEqual(expected);

    const hide = (isHidden: boolean) =>
      page.evaluate(`Object.defineProperty(document, "hidden", { value: ${isHidden}, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"))`);
    const isStream = (request: { url(): string }) => request.url().includes("/events");
    await hide(true);
    const paused = page.waitForEvent("requestfailed", isStream);
    await page.evaluate(`new BroadcastChannel("fairlead-streams").postMessage("started")`);
    await paused;
    const [resumed] = await Promise.all([page.waitForRequest(isStream), hide(false)]);
    expect(Number(new URL(resumed.url()).searchParams.get("after"))).toBeGreaterThanOrEqual(events.at(-1)!.seq);

    await press("Fork here", page.locator("article.result"));
    await page.getByLabel("Name").fill("copy");
    await page.keyboard.press("Enter");
    await page.getByText("Forked from session s").waitFor();
    await page.getByLabel("Message").fill("Add to it");
    await page.keyboard.press("Enter");
    await press("Approve");
    await page.getByText("The fork is done").last().waitFor();
    const { label } = await client.inspect("copy");
    expect([user.file("note"), readFileSync(join(label!, "note"), "utf8")]).toEqual([undefined, "fixed\nmore\n"]);
    await page.getByLabel("All sessions").press("Enter");
    await page.getByRole("link", { name: "Fix the note" }).first().waitFor();
    expect(await page.getByText("Disconnected").count()).toBe(0);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  },
  120_000,
);
