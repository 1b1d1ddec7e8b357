import { describe, expect, test } from "vitest";
import { piSources } from "./support/pi-sources.ts";
import { BASH, calls, outline, says, startRunner } from "./support/plain-host.ts";

const ls: [string, object] = ["bash", { command: "ls" }];
const submit: [string, object] = ["submit", { answer: "42" }];

describe.each([
  ["the bundled pi", {}],
  ["a host's own pi 1.10", piSources("@earendil-works/pi-agent-core")],
  ["a host's own pi 0.80.3", piSources("pi-agent-core-0.80")],
])("%s", (_name, files) => {
  async function ready(fields = {}) {
    const host = startRunner();
    expect(await host.start({ files, ...fields })).toEqual({ type: "state", status: "idle", turns: 0 });
    return host;
  }

  test("keeps a call with invalid arguments from a host that does not check them", async () => {
    const host = await ready();
    await host.prompt("m1");
    await host.model(calls([["bash", {}]]));
    expect((await host.model(says("done"))).messages.at(-1)).toMatchObject({
      role: "tool",
      content: expect.stringMatching(/Validation failed.*command/s),
    });
  });

  test("runs a tool loop, and keeps the conversation and its reasoning", async () => {
    const host = await ready({ max_output_tokens: 777, tools: [BASH, { ...BASH, name: "submit" }] });
    expect(await host.prompt("m1")).toEqual({ type: "state", status: "running", turns: 0, msg_id: "m1" });
    const first = await host.model(calls([ls], { reasoning_content: "because" }));
    expect(first).toMatchObject({
      model: "worker",
      stream: true,
      store: false,
      max_completion_tokens: 777,
      stream_options: { include_usage: true },
    });
    expect(first.tools.map((tool) => [tool.function.name, tool.function.parameters.required])).toEqual([
      ["bash", ["command"]],
      ["submit", ["answer"]],
    ]);
    expect(await host.tool("no such file", true)).toEqual({
      type: "tool_request",
      req_id: 2,
      name: "bash",
      arguments: { command: "ls" },
    });
    expect((await host.model(says("done"))).messages[2].reasoning_content).toBe("because");
    expect(await host.next()).toEqual({ type: "state", status: "idle", turns: 2, reason: "completed", msg_id: "m1" });

    await host.prompt("m2");
    expect(outline(await host.model(says("ok")))).toEqual([
      "system: Be brief.",
      "user: text of m1",
      "assistant: 1 calls",
      "tool: no such file",
      "assistant: done",
      "user: text of m2",
    ]);
  });

  test("the turn scope forgets the conversation but not the system prompt", async () => {
    const host = await ready({ conversation_scope: "turn" });
    for (const id of ["m1", "m2"]) {
      await host.prompt(id);
      expect(outline(await host.model(says("ok")))).toEqual(["system: Be brief.", `user: text of ${id}`]);
      await host.next("state");
    }
  });

  test("submit ends the run, on the last turn and beside another tool too, unless a steer is queued", async () => {
    const host = await ready({ turn_cap: 2 });
    await host.prompt("m1");
    await host.model(calls([submit, ls]));
    expect(await host.tool("submitted")).toMatchObject({ name: "submit", arguments: { answer: "42" } });
    await host.tool("files");
    expect(await host.next()).toMatchObject({ reason: "completed", turns: 1 });

    await host.prompt("m2");
    await host.model(calls([submit]));
    host.send({ type: "user_message", msg_id: "s", text: "also this" });
    await host.tool("submitted");
    expect(outline(await host.model(calls([submit]))).at(-1)).toBe("user: also this");
    await host.tool("submitted");
    expect(await host.next()).toMatchObject({ reason: "completed", turns: 2, msg_id: "s" });
  });

  test("the cap is not overshot, and a steer that misses the run starts the next one", async () => {
    const host = await ready({ turn_cap: 1 });
    await host.prompt("m1");
    await host.model(calls([ls]));
    host.send({ type: "user_message", msg_id: "s", text: "late" });
    await host.tool("files");
    expect(await host.next()).toEqual({ type: "state", status: "idle", turns: 1, reason: "turn_limit", msg_id: "m1" });
    expect(await host.next()).toMatchObject({ status: "running", msg_id: "s" });
    expect(outline(await host.model(says("ok"))).slice(3)).toEqual(["tool: files", "user: late"]);
    expect(await host.next()).toMatchObject({ reason: "completed", msg_id: "s" });
  });

  test("no kind of failed model call ends as completed, and a queued steer is still answered", async () => {
    const host = await ready();
    for (const reply of [
      { error: "quota" },
      { error: "" },
      {},
      { completion: { choices: [] } },
      { completion: "text" },
    ]) {
      await host.prompt("m");
      host.send({ type: "llm_response", req_id: (await host.next("llm_request")).req_id, ...reply });
      expect(await host.next()).toMatchObject({
        status: "idle",
        reason: "error",
        error: expect.stringContaining(reply.error ?? ""),
      });
    }
    await host.prompt("m1");
    const { req_id } = await host.next("llm_request");
    host.send({ type: "user_message", msg_id: "s", text: "steer" }, { type: "llm_response", req_id, error: "down" });
    expect([(await host.next()).reason, (await host.next()).status]).toEqual(["error", "running"]);
    expect(outline(await host.model(says("ok"))).filter((line) => line === "user: steer")).toHaveLength(1);
  });

  test("abort releases a waiting tool or model call, discards steers, and gives each call one result", async () => {
    const host = await ready();
    await host.prompt("m1");
    await host.model(calls([ls, ls, ls]));
    await host.tool("first");
    const { req_id } = await host.next("tool_request");
    host.send({ type: "user_message", msg_id: "s", text: "dropped" }, { type: "abort", reason: "user_interrupt" });
    expect(await host.next()).toEqual({
      type: "state",
      status: "idle",
      turns: 1,
      reason: "aborted",
      msg_id: "s",
      cleared_steers: ["s"],
    });
    host.send({ type: "tool_response", req_id, content: "late", is_error: false }, { type: "abort" });
    await host.sync();

    await host.prompt("m2");
    const waiting = await host.next("llm_request");
    // An interrupting host answers first and aborts second; a message may follow at once.
    host.send(
      { type: "llm_response", req_id: waiting.req_id, error: "interrupted" },
      { type: "abort" },
      { type: "user_message", msg_id: "m3", text: "next" },
    );
    expect(await host.next()).toMatchObject({ reason: "aborted", msg_id: "m2" });
    await host.next("state");
    expect(outline(await host.model(says("ok"))).slice(2)).toEqual([
      "assistant: 3 calls",
      "tool: first",
      "tool: cancelled by user",
      "tool: cancelled by user",
      "user: text of m2",
      "user: next",
    ]);
  });

  test.each(["length", "tool_calls"])("cut-off arguments are never run (finish reason %s)", async (finish) => {
    const host = await ready({
      tools: [{ ...BASH, parameters: { type: "object", properties: { command: { type: "string" } } } }],
    });
    await host.prompt("m1");
    await host.model(calls([["bash", '{"command":"rm -r build/tm']], {}, finish));
    expect(outline(await host.model(says("ok"))).at(-1)).toMatch(/^tool: .*(cut off|truncated|Invalid)/s);
  });

  test("a small window still leaves room for an answer", async () => {
    const host = await ready({ context_window: 4096, max_output_tokens: 1024 });
    await host.prompt("m1");
    expect((await host.model(says("ok"))).max_completion_tokens).toBe(1024);
  });
});

describe("the session", () => {
  test("a ping and a message before session_start are both answered, and unknown frames are ignored", async () => {
    const host = startRunner({ env: { PI_AGENT_MODEL: "mine" } });
    expect(await host.next()).toMatchObject({
      type: "hello",
      node_version: process.version,
      pi_version: "1.10.0",
      mode: "session",
      transport: "stdio",
    });
    host.child.stdin.write("not base64\n\n");
    host.send(
      { type: "later", req_id: 1 },
      [1],
      { type: "user_message", msg_id: "early", text: "hi" },
      { type: "ping", nonce: "n" },
    );
    expect(await host.next()).toEqual({ type: "pong", nonce: "n" });
    host.send({
      type: "session_start",
      max_output_tokens: 0,
      context_window: null,
      turn_cap: "x",
      temperature: 0.7,
      extra: 1,
    });
    expect([(await host.next()).status, (await host.next()).status]).toEqual(["idle", "running"]);
    expect(await host.model(says("ok"))).toMatchObject({ model: "mine", max_completion_tokens: 4096 });
    expect(await host.next()).toMatchObject({ reason: "completed", msg_id: "early" });
  });

  test("a reply of the wrong type, or a second session_start, does not end a run", async () => {
    const host = startRunner();
    await host.start();
    await host.prompt("m1");
    const { req_id } = await host.next("llm_request");
    host.send({ type: "tool_response", req_id, content: "", is_error: false }, { type: "session_start" });
    expect(await host.next()).toMatchObject({ type: "state", status: "running" });
    await host.sync();
    host.send({ type: "llm_response", req_id, completion: says("ok") });
    expect(await host.next()).toMatchObject({ reason: "completed" });
  });

  test("a session_start that cannot be used is an episode_error that names the field", async () => {
    expect(await startRunner().start({ tools: [{ description: "no name" }] })).toEqual({
      type: "episode_error",
      note: expect.stringContaining("name"),
    });
  });

  test("shutdown lets a frame that is being written finish", async () => {
    const host = startRunner();
    await host.next("hello");
    const nonce = "x".repeat(8 * 2 ** 20);
    host.send({ type: "ping", nonce }, { type: "shutdown" });
    expect((await host.next("pong")).nonce).toHaveLength(nonce.length);
    expect(await host.exit).toEqual([0, null]);
  });

  test.each(["stdin", "stdout"] as const)("the loss of %s in mid-run ends the runner quietly", async (stream) => {
    const host = startRunner();
    await host.start();
    await host.prompt("m1");
    await host.next("llm_request");
    host.child[stream].destroy();
    host.send({ type: "ping", nonce: "n" });
    expect(await host.exit).toEqual([0, null]);
    expect(host.stderr()).toBe("");
  });
});
