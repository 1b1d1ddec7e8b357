import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { hasProgram, tempDir, until } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "./support/browser.ts";
import { openTerminal } from "./support/tmux.ts";
import { bash, canIsolate, newUser, submit } from "./support/user.ts";

async function serve() {
  const seen: (string | undefined)[] = [];
  const server = createServer(({ headers }, response) => {
    seen.push(headers.authorization);
    response.end(`got ${headers.authorization}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { server, seen, port: (server.address() as AddressInfo).port };
}

describe.skipIf(!canIsolate || !hasProgram("curl"))("in the sandbox", () => {
  test("--secret reaches its host, and nothing that is printed, stored or sent to the model", async () => {
    const [{ seen, port }, TOKEN] = [await serve(), "dummy-token-7c1e"];
    const user = await newUser([
      bash(`curl -sH "Authorization: $TOKEN" localhost:${port} | tee reply; env`),
      submit("done"),
      "again",
    ]);
    const args = [
      "run",
      "the task",
      ...user.modelFlags,
      "--json",
      "--session",
      "s",
      "--secret",
      `TOKEN=localhost:${port}`,
    ];
    const { status, stdout, stderr } = await user.cli(args, { env: { TOKEN } }).done;
    expect([status, seen]).toEqual([0, [TOKEN]]);
    expect(user.file("reply")).toMatch(/^got fairlead_secret_/);
    const files = readdirSync(user.root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const stored = files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1"));
    expect(
      [stdout, stderr, JSON.stringify(user.model.requests), ...stored].filter((text) => text.includes(TOKEN)),
    ).toEqual([]);

    const unset = await user.cli(["resume", "s", "more"]).done;
    expect(unset).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--secret TOKEN: that variable is not set"),
    });
    expect((await user.cli(["resume", "s", "more", "--no-secret"]).done).status).toBe(0);
  });

  test("--publish leads to the agent's server, and ends with a killed command", async () => {
    const { server, port } = await serve();
    const taken = await (await newUser()).run("--publish", String(port)).done;
    expect(taken).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`--publish ${port}: something on this machine`),
    });
    await once(server.close(), "close");
    const user = await newUser([
      bash(`node -e 'http.createServer((_, r) => r.end("inside")).listen(${port}, "localhost")'`),
    ]);
    const { child } = user.run("--publish", String(port));
    const ask = () =>
      fetch(`http://127.0.0.1:${port}`).then(
        (response) => response.text(),
        ({ cause }) => cause.code,
      );
    await until(async () => (await ask()) === "inside");
    child.kill("SIGKILL");
    await until(async () => (await ask()) === "ECONNREFUSED");
  });
});

test("a rule, given or saved, lets its command through and no other", async () => {
  const commands = ["touch a && touch b", "touch c", "touch c", "touch c; rm a"];
  const user = await newUser([...commands.map(bash), submit("done"), bash("touch c"), bash("touch d")]);
  const first = user.run("--ask", "--allow-command", "touch a", "--allow-command", "touch b *");
  first.child.stdin.end("p\nn\n");
  const { status, stderr } = await first.done;
  expect([status, stderr.match(/Run it\?/g)?.length, user.file("a")]).toEqual([0, 2, ""]);
  const folder = join(user.home, ".config/fairlead/projects");
  const file = join(folder, readdirSync(folder)[0]!);
  expect(readFileSync(file, "utf8")).toBe("command touch c\n");

  writeFileSync(file, "\uFEFF# Mine\r\ncommand touch c\r\ntouch d\r\n");
  const second = await user.run("--ask-later").done;
  expect(second).toMatchObject({ status: 3, stderr: expect.stringMatching(/line 3 is ignored[^]*touch d/) });
  expect(existsSync(join(user.project, "d"))).toBe(false);
  const bad = await user.run("--ask", "--allow-command", "a; b").done;
  expect(bad).toMatchObject({ status: 2, stderr: expect.stringContaining("--allow-command takes one plain command") });
});

describe.skipIf(!canIsolate || !hasProgram("curl"))("a host with no grant is asked about", () => {
  /** The user answers no, once and for the project. The fourth command then needs no answer. */
  async function setUp() {
    const { port, seen } = await serve();
    const commands = [1, 2, 3, 4].map((n) => bash(`curl -s --noproxy '' -H 'Authorization: ${n}' 127.0.0.1:${port}`));
    return { user: await newUser([...commands, "All done"]), seen, host: `127.0.0.1:${port}` };
  }

  test.skipIf(!hasProgram("tmux")).each(["chat", "run"])("in %s, on a terminal", async (command) => {
    const { user, seen, host } = await setUp();
    const args = [command, ...(command === "run" ? ["go"] : []), ...user.modelFlags];
    const ui = await openTerminal(user, args, { ready: /· context|Allow it/ });
    if (command === "chat") ui.enter("go");
    for (const [at, answer] of ["n", "y", "p"].entries()) {
      await ui.sees(new RegExp(`Authorization: ${at + 1}[^]*wants to connect to ${host}[^]*Allow it`));
      ui.enter(answer);
    }
    await ui.sees(/All done/);
    expect(seen).toEqual(["2", "3", "4"]);
  });

  test("in an editor", async () => {
    const { user, seen, host } = await setUp();
    const { child, seen: output } = user.cli(["acp", ...user.modelFlags, "--no-ask"]);
    const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const request = (method: string, params: object) => {
      send({ id: method, method, params });
      return until(() => output.events.find(({ id }) => id === method));
    };
    await request("initialize", { protocolVersion: 1 });
    const { result } = await request("session/new", { cwd: user.project, mcpServers: [] });
    const turn = request("session/prompt", { ...(result as object), prompt: [{ type: "text", text: "go" }] });
    for (const [at, optionId] of ["reject", "allow", "project"].entries()) {
      const asked = await until(
        () => output.events.filter(({ method }) => method === "session/request_permission")[at],
      );
      expect(asked.params).toMatchObject({ toolCall: { title: `Connect to ${host}` } });
      send({ id: asked.id, result: { outcome: { outcome: "selected", optionId } } });
    }
    expect([(await turn).result, seen]).toEqual([{ stopReason: "end_turn" }, ["2", "3", "4"]]);
  });

  test.skipIf(!hasProgram("chromium"))("on the page", async () => {
    const { user, seen, host } = await setUp();
    const server = user.cli(["serve", ...user.modelFlags, "--port", "0", "--json"]);
    const listening = await until(() => server.seen.events[0]);
    const browser = await launchChromium(tempDir());
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    page.setDefaultTimeout(45_000);
    await page.goto(String(listening.page));
    await page.getByLabel("Task", { exact: true }).fill("go");
    await page.keyboard.press("Enter");
    for (const name of ["Deny", "Allow once", "Allow for this project"]) {
      const form = await page.locator("form", { hasText: `connect to ${host}` }).elementHandle();
      await page.getByRole("button", { name }).click();
      await form!.waitForElementState("hidden");
    }
    await page.getByText("All done").first().waitFor();
    expect(seen).toEqual(["2", "3", "4"]);
  });
});
