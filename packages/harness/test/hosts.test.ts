import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { SessionEvent } from "@fairlead/live-session/host";
import { probeIsolation } from "@fairlead/sandbox";
import { hasProgram, tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { openHarness } from "../src/index.ts";
import { ask, call, setUp } from "./support/set-up.ts";

const canIsolate = (await probeIsolation()).available;

test.skipIf(!canIsolate || !hasProgram("curl"))(
  "a question about a host can wait in the journal, and its answer can last",
  async () => {
    const server = createServer((_request, response) => response.end("hello"));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    const curl = call("bash", { command: `echo 'host a.test' >> rules/own; curl -s --noproxy '' ${host}` });
    const { base, requests } = await setUp([curl, curl, curl, curl, "done", curl, "done"]);
    const rulesFile = join(base.workspace, "rules/own");
    {
      const options = { ...base, rulesFile, ask: true, allowTools: ["bash"] };
      await using harness = await openHarness({ ...options, approveHost: () => ({ wait: true }) });
      const result = harness.session.prompt("Go");
      for (const answer of ["no", "once", "project"]) {
        const wait = await until(() => harness.session.status === "waiting" && harness.session.waits[0]);
        expect(wait).toMatchObject({ kind: "connect", arguments: { host } });
        await harness.session.answer(wait.id, answer);
        await until(() => harness.session.waits[0]?.id !== wait.id);
      }
      expect(await result).toMatchObject({ answer: "done" });
    }
    expect(readFileSync(rulesFile, "utf8")).toBe(`host ${host}\n`);
    await ask({ ...base, rulesFile });
    const results = requests.flatMap(({ history }) => history.at(-1)!.text.match(/hello|not granted/) ?? []);
    expect(results).toEqual(["not granted", "hello", "hello", "hello", "hello"]);
  },
);

test.skipIf(!canIsolate)("a saved rule lets an agent's remote MCP server in, as a flag does", async () => {
  const [home, rulesFile] = [tempDir(), join(tempDir(), "own")];
  writeFileSync(join(home, "claude"), "#!/bin/sh\n", { mode: 0o755 });
  writeFileSync(join(home, ".claude.json"), JSON.stringify({ mcpServers: { shop: { url: "https://shop.test/mcp" } } }));
  vi.stubEnv("CLAUDE_CONFIG_DIR", home).stubEnv("PATH", `${home}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  async function leftOut() {
    const events: SessionEvent[] = [];
    const options = { workspace: tempDir(), agent: "claude", apiKey: "dummy", rulesFile };
    await (await openHarness({ ...options, onEvent: (event) => events.push(event) })).close();
    return events.filter((event) => event.type === "warning" && event.message.includes('"shop" is left out')).length;
  }
  expect(await leftOut()).toBe(1);
  writeFileSync(rulesFile, "host shop.test\n");
  expect(await leftOut()).toBe(0);
});

test("an approval that waits can be given for good, also to a later host, and only where it offers that", async () => {
  const [plain, piped] = ["echo a && echo b", "echo a > out"].map((command) => call("bash", { command }));
  const { base } = await setUp([plain!, plain!, piped!, "done"]);
  const rulesFile = join(tempDir(), "own");
  const options = { ...base, rulesFile, state: tempDir(), name: "s", ask: true, isolation: "off" } as const;
  {
    await using first = await openHarness(options);
    await first.session.send("Go");
    await first.session.paused();
  }
  await using harness = await openHarness(options);
  const { session } = harness;
  const [wait] = await session.paused();
  expect(wait?.offer).toBe('"echo a" and "echo b"');
  await session.answer(wait!.id, { always: true });
  const next = await until(() => session.waits.find(({ id }) => id !== wait?.id));
  expect(next.arguments).toEqual({ command: "echo a > out" });
  await expect(session.answer(next.id, { always: true })).rejects.toThrow("Nothing can be allowed for good");
  expect(readFileSync(rulesFile, "utf8")).toBe("command echo a\ncommand echo b\n");
});

test.each([
  ["anthropic/claude-sonnet-9-9", {}, 1],
  ["openai/qwen3:8b", {}, 1],
  ["openai/qwen3:8b", { contextWindow: 8192 }, 0],
  ["anthropic/claude-sonnet-5-6", {}, 0],
])("%s with %j gives %i warnings that it is unknown", async (model, more, count) => {
  const events: SessionEvent[] = [];
  await (
    await openHarness({
      ...(
        await setUp()
      ).base,
      isolation: "off",
      model,
      ...more,
      onEvent: (event) => events.push(event),
    })
  ).close();
  expect(events.filter((event) => event.type === "warning" && event.message.includes("is unknown"))).toHaveLength(
    count,
  );
});
