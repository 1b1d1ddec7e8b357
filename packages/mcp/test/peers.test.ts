// Against programs that others wrote. `.ci/tools/protocol-peers.sh` installs them.
import { execFile, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";
import { tempDir } from "@fairlead/testkit";
import { protocolPeer } from "@fairlead/testkit/peers";
import { expect, onTestFinished, test } from "vitest";
import { connected, sampleOverHttp, sampleOverStdio } from "./support/harness.ts";

const everything = protocolPeer("mcp-server-everything");
const inspector = protocolPeer("mcp-inspector");
const conformance = protocolPeer("conformance");

async function run(script: string, args: string[]) {
  const home = tempDir();
  const env = { PATH: process.env.PATH, HOME: home, NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE ?? "" };
  return (await promisify(execFile)(process.execPath, [script, ...args], { cwd: home, env })).stdout;
}

test.skipIf(!everything)("server-everything's tools work as tools", async () => {
  const { call } = await connected({
    all: { command: process.execPath, args: [everything], env: { HOME: tempDir() } },
  });
  expect((await call("all__echo", { message: "hi" })).content).toBe("Echo: hi");
  expect((await call("all__get_sum", { a: 1, b: "2" })).content).toContain("Invalid arguments");
  expect((await call("all__get_tiny_image")).parts?.map(({ type }) => type)).toContain("image");
  expect((await call("all__get_structured_content", { location: "Chicago" })).value).toHaveProperty("temperature");
  expect((await call("all__get_resource_links", { count: 2 })).content).toContain("[resource ");
  let output = "";
  await call(
    "all__trigger_long_running_operation",
    { duration: 0.1, steps: 2 },
    { progress: (text) => (output += text) },
  );
  expect(output).toBe("1/2\n2/2\n");
});

test.skipIf(!everything).each([
  ["streamableHttp", "http", "mcp"],
  ["sse", "sse", "sse"],
] as const)("server-everything works over %s, and its death fails the call", async (mode, type, path) => {
  const execArgv = ["--import", join(import.meta.dirname, "support/loopback-only.mjs")];
  const server = fork(everything, [mode], {
    execArgv,
    env: { HOME: tempDir() },
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  onTestFinished(() => void server.kill("SIGKILL"));
  const [port] = (await once(server, "message")) as [number];
  const { call } = await connected({ all: { type, url: `http://127.0.0.1:${port}/${path}` } });
  expect((await call("all__echo", { message: "hi" })).content).toBe("Echo: hi");
  const progress = () => void server.kill("SIGKILL");
  const cut = await call("all__trigger_long_running_operation", { duration: 100, steps: 1000 }, { progress });
  expect(cut.content).toContain("This call may have run");
  expect((await call("all__echo", { message: "hi" })).content).toContain("did not start again");
});

test.skipIf(!inspector)("the Inspector calls a tool over stdio", async () => {
  const call = ["--method", "tools/call", "--tool-name", "add", "--tool-arg", "a=2", "b=3"];
  const output = await run(inspector, ["--cli", sampleOverStdio.command, ...sampleOverStdio.args, ...call]);
  expect(JSON.parse(output)).toMatchObject({ structuredContent: { sum: 5 } });
});

// The other scenarios need what a `Tool` does not have: resources, prompts, logging, audio, sampling and elicitation.
test
  .skipIf(!conformance)
  .each([
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-simple-text",
    "tools-call-image",
    "tools-call-error",
    "tools-call-with-progress",
    "json-schema-2020-12",
    "dns-rebinding-protection",
  ])("conformance: %s", async (scenario) => {
  const { url } = await sampleOverHttp({ token: false });
  expect(await run(conformance, ["server", "--url", url, "--scenario", scenario])).toMatch(
    /Passed: ([1-9]\d*)\/\1, 0 failed/,
  );
});
