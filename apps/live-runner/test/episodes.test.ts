import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { piSources } from "./support/pi-sources.ts";
import { BASH, calls, outline, RUNNER, says, startRunner } from "./support/plain-host.ts";

const ls: [string, object] = ["bash", { command: "ls" }];
const start = (episode_id: string, fields = {}) => ({
  type: "episode_start",
  episode_id,
  task_id: "t",
  instruction: `do ${episode_id}`,
  system: "Be brief.",
  tools: [BASH],
  files: {},
  max_env_actions: 40,
  max_turns: 20,
  temperature: 0.7,
  episode_timeout_s: null,
  context_window: null,
  ...fields,
});

async function ready() {
  const host = startRunner({ args: ["--episodes"] });
  expect(await host.next()).toEqual({
    type: "hello",
    node_version: process.version,
    pi_version: "1.10.0",
    max_concurrent: 1,
    transport: "stdio",
  });
  return host;
}

test.each([
  ["the bundled pi", {}],
  ["a host's own pi 0.80.3", piSources("pi-agent-core-0.80")],
])("%s: submit ends an episode with no tool request, and the next starts empty", async (_name, files) => {
  const host = await ready();
  host.send(start("a", { files }), start("b", { files }));
  for (const id of ["a", "b"]) {
    expect(outline(await host.model(calls([ls])))).toEqual(["system: Be brief.", `user: do ${id}`]);
    await host.tool("files");
    await host.model(calls([["submit", { answer: id }], ls]));
    expect(await host.next()).toEqual({ type: "done", episode_id: id, reason: "submit", answer: id });
  }
  host.send({ type: "shutdown" });
  expect([await host.exit, readdirSync(host.cwd)]).toEqual([[0, null], []]);
});

test("every other end has its reason, and the last text as its answer", async () => {
  const host = await ready();
  const chatty = (extra = {}) => ({ choices: [{ ...says("just talk").choices[0], ...extra }] });
  const ends = [
    ["no_tool_call", {}, [chatty(), chatty(), calls([ls]), chatty(), chatty(), chatty()]],
    ["output_truncated", {}, [chatty(), chatty(), chatty({ finish_reason: "length" })]],
    ["unparsed_tool_call", { max_turns: 1 }, [chatty({ finish_reason: "length", wmo_unparsed_tool_calls: ["<tool"] })]],
    ["max_turns", { max_turns: 2 }, [chatty(), calls([ls])]],
    ["provider_error", {}, [chatty(), { choices: [] }]],
    ["provider_error", { max_turns: 2 }, [chatty(), undefined]],
  ] as const;
  for (const [reason, fields, replies] of ends) {
    host.send(start("e", fields));
    for (const completion of replies) {
      const { req_id } = await host.next("llm_request");
      host.send({
        type: "llm_response",
        episode_id: "e",
        req_id,
        ...(completion ? { completion } : { error: "down" }),
      });
      if (JSON.stringify(completion ?? {}).includes('"bash"')) await host.tool("files");
    }
    expect(await host.next()).toEqual({ type: "done", episode_id: "e", reason, answer: "just talk" });
  }
});

test("an agent's globals, modules and files do not reach the next episode, even under the same id", async () => {
  const host = await ready();
  const files = (word: string) => ({
    [`${word}.txt`]: "",
    "src/agent.ts": `import { readdirSync } from "node:fs";
      const seen = [globalThis.mark, process.env.MARK, "${word}", ...readdirSync("ep-same")].join();
      globalThis.mark = process.env.MARK = "leaked"; setInterval(() => {}, 10);
      export class Agent { constructor(private options) {} steer() {} abort() {} subscribe() {}
        prompt() { return this.options.initialState.tools.at(-1).execute("id", { answer: seen }); } }`,
  });
  for (const word of ["one", "two"]) {
    host.send(start("same", { files: files(word) }));
    expect((await host.next("done")).answer).toBe(`,,${word},${[`${word}.txt`, "src"].sort().join()}`);
  }
});

test("a fault in one episode is its episode_error, and the runner serves the next", async () => {
  const host = await ready();
  const faults = [
    [{ instruction: 7 }, "instruction"],
    [{ files: { "../out": "x" } }, "inside the agent's folder"],
    [{ files: { "src/agent.ts": "process.exit(3)" } }, "process ended"],
  ] as const;
  for (const [fields, note] of faults) {
    host.send(start("../x", fields));
    expect(await host.next()).toEqual({
      type: "episode_error",
      episode_id: "../x",
      note: expect.stringContaining(note),
    });
  }
  host.send(start("abandoned", { episode_timeout_s: 0.01 }));
  await until(() => host.frames.at(-1).note?.includes("ran past"));
  expect(readdirSync(host.cwd)).toEqual([]);
});

test("calls with bad arguments are no reason to end with no_tool_call", async () => {
  const host = await ready();
  host.send(start("e"));
  for (let turn = 0; turn < 4; turn++) await host.model(calls([["bash", { wrong: turn }]]));
  await host.model(calls([["submit", { answer: "put right" }]]));
  expect(await host.next("done")).toMatchObject({ reason: "submit", answer: "put right" });
});

test("SIGTERM in mid-episode leaves no files", async () => {
  const host = await ready();
  host.send(start("e", { files: { "a.txt": "" } }));
  await host.next("llm_request");
  expect(readdirSync(host.cwd)).toEqual(["ep-e"]);
  host.child.kill("SIGTERM");
  expect([await host.exit, readdirSync(host.cwd)]).toEqual([[null, "SIGTERM"], []]);
});

test("over a socket, frames have a length prefix; its close ends the runner with 0, and no host with 1", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const env = { PI_LINK_ADDR: `127.0.0.1:${(server.address() as AddressInfo).port}` };
  const run = () => {
    const child = spawn(process.execPath, [RUNNER, "--episodes"], { cwd: tempDir(), env, stdio: "ignore" });
    onTestFinished(() => void child.kill("SIGKILL"));
    return once(child, "exit");
  };
  const exit = run();
  const [socket] = await once(server, "connection");
  let received = Buffer.alloc(0);
  socket.on("data", (bytes) => (received = Buffer.concat([received, bytes])));
  async function next() {
    await until(() => received.length >= 4 && received.length >= 4 + received.readUInt32BE());
    const body = received.subarray(4, 4 + received.readUInt32BE());
    received = received.subarray(4 + body.length);
    return JSON.parse(body.toString());
  }
  function send(frame: object) {
    const body = Buffer.from(JSON.stringify(frame));
    socket.write(Buffer.concat([Buffer.from(body.length.toString(16).padStart(8, "0"), "hex"), body]));
  }
  expect(await next()).toEqual({
    type: "hello",
    node_version: process.version,
    pi_version: "1.10.0",
    max_concurrent: 1,
  });
  send(start("é"));
  send({
    type: "llm_response",
    episode_id: "é",
    req_id: (await next()).req_id,
    completion: calls([["submit", { answer: "ü" }]]),
  });
  expect(await next()).toEqual({ type: "done", episode_id: "é", reason: "submit", answer: "ü" });
  socket.end();
  expect(await exit).toEqual([0, null]);
  await once(server.close(), "close");
  expect(await run()).toEqual([1, null]);
});
