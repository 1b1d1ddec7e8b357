import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable, Writable } from "node:stream";
import {
  client,
  type ContentBlock,
  ndJsonStream,
  type RequestPermissionRequest,
  type SessionUpdate,
} from "@agentclientprotocol/sdk";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { type AcpOpenRequest, serveAcp } from "../src/acp.ts";
import {
  answerWait,
  inspectSession,
  openSession,
  type SessionOptions,
  subagentTool,
  undoSession,
} from "../src/host.ts";
import { call, localRunner, outline, slowTool, tool } from "./support/harness.ts";

const place = { cwd: "/project", mcpServers: [] };
const never = () => new Promise<string>(() => {});

/** The SDK's own client, which validates all that it gets, before a real session. */
async function setUp(script: Script, options: Partial<SessionOptions> = {}) {
  const model = await startScriptedModel({ script });
  onTestFinished(() => model.close());
  const store = openMemoryStore();
  const opened: AcpOpenRequest[] = [];

  async function editor(choose: () => string | Promise<string> = () => "allow") {
    const [input, output] = [new PassThrough(), new PassThrough()];
    const agent = serveAcp({
      store,
      input,
      output,
      async open(request) {
        opened.push(request);
        const upstream = httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl, apiKey: "dummy" });
        return openSession({
          ...request,
          store,
          upstream,
          runner: localRunner(),
          model: "m",
          retryDelayMs: 1,
          ...options,
        });
      },
    });
    onTestFinished(() => agent.close());
    const updates: SessionUpdate[] = [];
    const asked: RequestPermissionRequest[] = [];
    const { agent: peer } = client()
      .onNotification("session/update", ({ params }) => void updates.push(params.update))
      .onRequest("session/request_permission", async ({ params }) => {
        asked.push(params);
        return { outcome: { outcome: "selected", optionId: await choose() } };
      })
      .connect(ndJsonStream(Writable.toWeb(input), Readable.toWeb(output) as ReadableStream<Uint8Array>));
    await peer.request("initialize", { protocolVersion: 1 });
    const prompt = async (sessionId: string, text: string | ContentBlock[] = "go") =>
      (
        await peer.request("session/prompt", {
          sessionId,
          prompt: typeof text === "string" ? [{ type: "text", text }] : text,
        })
      ).stopReason;
    const start = async () => (await peer.request("session/new", place)).sessionId;
    const leave = () => {
      input.end();
      return agent.closed;
    };
    return { peer, updates, asked, prompt, start, leave, thread: () => thread(updates) };
  }
  return { model, opened, editor, store };
}

/** What an editor would show: chunks joined, and each call in its last state. */
function thread(updates: SessionUpdate[]): string[] {
  const rows: Record<string, string | undefined>[] = [];
  for (const update of updates) {
    if (update.sessionUpdate === "tool_call")
      rows.push({ id: update.toolCallId, who: update.title, text: update.status });
    else if (update.sessionUpdate === "tool_call_update") {
      const row = rows.find(({ id }) => id === update.toolCallId)!;
      row.text = update.status ?? row.text;
    } else {
      const who = update.sessionUpdate.split("_").at(-2) === "thought" ? "thought" : update.sessionUpdate.split("_")[0];
      if (rows.at(-1)?.who !== who) rows.push({ who, text: "" });
      rows.at(-1)!.text += (update as { content: { text: string } }).content.text;
    }
  }
  return rows.map(({ who, text }) => `${who}: ${text}`);
}

test("streams thoughts, text and calls, and a load shows the same thread and goes on", async () => {
  const edit = call("edit", { path: "a.txt", oldText: "x", newText: "y" });
  const { editor, model } = await setUp(
    [
      { reasoning: "Hmm", text: "Looking", chunkChars: 2, ...edit },
      { text: "Nearly", ...call("submit", { answer: "Done" }) },
      "Again",
    ],
    { tools: [tool("edit", () => "ok")] },
  );
  const first = await editor();
  const sessionId = await first.start();
  expect(await first.prompt(sessionId)).toBe("end_turn");
  const said = ["agent: Looking", "edit a.txt: completed", "agent: Nearly\n\nDone"];
  expect(first.thread()).toEqual(["thought: Hmm", ...said]);
  expect(first.asked[0]!.toolCall.content).toEqual([
    { type: "diff", path: "/project/a.txt", oldText: "x", newText: "y" },
  ]);
  await first.leave();

  const second = await editor();
  await second.peer.request("session/load", { sessionId, ...place });
  expect(second.thread()).toEqual(["user: go", ...said]);
  expect(await second.prompt(sessionId, "more")).toBe("end_turn");
  expect(outline(model.requests.at(-1)!)).toEqual(expect.arrayContaining(["user: go", "user: more"]));
});

test("only an allowed call runs, and 'always' is not asked again", async () => {
  let runs = 0;
  const choices = ["reject", "unheard-of", "always"];
  const twice = { toolCalls: [...call("t").toolCalls, ...call("t").toolCalls] };
  const { editor } = await setUp([twice, call("t"), call("t"), "ok"], { tools: [tool("t", () => ++runs)] });
  const { start, prompt, thread, asked } = await editor(() => choices.shift()!);
  await prompt(await start());
  expect(thread()).toEqual(["t: failed", "t: failed", "t: completed", "t: completed", "agent: ok"]);
  expect([runs, asked.length]).toEqual([2, 3]);
});

test("cancel ends a tool, a question and a model call, and the session goes on", async () => {
  const slow = slowTool();
  const { editor, model } = await setUp([call("slow"), call("slow"), { hang: true }, "alive"], { tools: [slow] });
  const { start, prompt, peer, asked, thread } = await editor(() => (slow.calls.length === 0 ? "allow" : never()));
  const sessionId = await start();
  for (const isReady of [() => slow.calls.length === 1, () => asked.length === 2, () => model.requests.length === 3]) {
    const turn = prompt(sessionId);
    await until(isReady);
    await peer.notify("session/cancel", { sessionId });
    expect(await turn).toBe("cancelled");
  }
  await peer.notify("session/cancel", { sessionId });
  expect(await prompt(sessionId)).toBe("end_turn");
  expect(thread()).toEqual(["slow: failed", "slow: failed", "agent: alive"]);
});

test("a run whose editor left waits through the load, and asks again at the next prompt", async () => {
  let runs = 0;
  const { editor, model } = await setUp([call("t"), "finished"], { tools: [tool("t", () => ++runs)] });
  const first = await editor(never);
  const sessionId = await first.start();
  first.prompt(sessionId).catch(() => {});
  await until(() => first.asked.length === 1);
  await first.leave();

  const second = await editor();
  await second.peer.request("session/load", { sessionId, ...place });
  expect(second.thread().at(-1)).toContain("interrupted");
  expect(second.asked).toEqual([]);
  expect(await second.prompt(sessionId, "go on")).toBe("end_turn");
  expect(runs).toBe(1);
  expect(outline(model.requests.at(-1)!)).toEqual(["user: go", "assistant: t", "tool: 1", "user: go on"]);
});

test("loading a session that waits runs nothing, and a load says what was undone", async () => {
  const { editor, store, opened } = await setUp([call("t"), "finished"], {
    tools: [tool("t", () => "ran")],
    approve: () => ({ wait: true }),
  });
  const first = await editor();
  const sessionId = await first.start();
  first.prompt(sessionId).catch(() => {});
  await until(async () => (await inspectSession(store, sessionId))?.status === "waiting");
  await first.leave();
  await answerWait(store, sessionId, "call_1", true);

  const second = await editor();
  await second.peer.request("session/load", { sessionId, ...place });
  expect([second.thread().at(-1), opened.length]).toEqual([expect.stringContaining("waits for an answer"), 1]);
  expect(await second.prompt(sessionId, "go on")).toBe("end_turn");
  await second.leave();

  await undoSession(store, sessionId);
  const third = await editor();
  await third.peer.request("session/load", { sessionId, ...place });
  expect(third.thread().at(-1)).toContain("taken back");
});

test("a sub-agent's call that the editor allowed is shown as it ended", async () => {
  const script = [call("task", { prompt: "do it" }), call("t"), "child's answer", "finished"];
  const { editor } = await setUp(script, { tools: [tool("t", () => "ran"), subagentTool()] });
  const { start, prompt, thread } = await editor();
  await prompt(await start());
  expect(thread()).toEqual([expect.stringMatching(/^task.*: completed$/), "t: completed", "agent: finished"]);
});

test("live output is a bounded tail that cannot leave its fence", async () => {
  const release = Promise.withResolvers<string>();
  const noisy = tool("t", (_input, { progress }) => {
    for (let n = 0; n < 20_000; n++) progress(`${n}\n`);
    progress("```\n# last");
    return release.promise;
  });
  const { start, prompt, updates } = await (await setUp([call("t"), "ok"], { tools: [noisy] })).editor();
  const turn = prompt(await start());
  await until(() => JSON.stringify(updates).includes("19999\\n```\\n# last\\n````"));
  expect(JSON.stringify(updates).length).toBeLessThan(25_000);
  release.resolve("done");
  await turn;
});

test("pasted and attached images reach the model in their place, and a load shows them", async () => {
  const { editor, model } = await setUp(["ok"], { model: { id: "m", images: true } });
  const { start, prompt, leave, peer } = await editor();
  const { agentCapabilities } = await peer.request("initialize", { protocolVersion: 1 });
  expect(agentCapabilities?.promptCapabilities?.image).toBe(true);
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const image = { type: "image", mimeType: "image/png", data } as const;
  const attached = (mimeType: string) =>
    ({ type: "resource", resource: { uri: "file:///a", mimeType, blob: data } }) as const;
  const sessionId = await start();
  await expect(prompt(sessionId, [attached("application/zip")])).rejects.toThrow("not text or an image");
  await prompt(sessionId, [
    { type: "text", text: "See" },
    image,
    { type: "text", text: " " },
    image,
    attached("image/png"),
  ]);
  const sent = { type: "image_url", image_url: { url: `data:image/png;base64,${data}` } };
  expect((model.requests[0]!.body.messages as unknown[]).at(-1)).toMatchObject({
    content: [{ text: "See" }, sent, sent, { text: "[/a]" }, sent],
  });

  await leave();
  const again = await editor();
  await again.peer.request("session/load", { ...place, sessionId });
  const shown = again.updates.flatMap((update) =>
    update.sessionUpdate === "user_message_chunk" ? [update.content] : [],
  );
  expect(shown).toEqual([{ type: "text", text: "See" }, image, image, { type: "text", text: "[/a]" }, image]);
});

test("mentions, attachments and the editor's MCP servers reach the session", async () => {
  const { editor, model, opened } = await setUp(["ok"]);
  const { peer, prompt } = await editor();
  const { sessionId } = await peer.request("session/new", {
    cwd: "/project",
    mcpServers: [
      { name: "a", command: "x", args: [], env: [{ name: "K", value: "v" }] },
      { name: "b", type: "http", url: "http://127.0.0.1/", headers: [] },
    ],
  });
  expect(opened[0]!.mcpServers).toEqual({
    a: { command: "x", args: [], env: { K: "v" }, cwd: "/project" },
    b: { type: "http", url: "http://127.0.0.1/", headers: {} },
  });
  await prompt(sessionId, [
    { type: "text", text: "See " },
    { type: "resource_link", name: "a b", uri: "file:///project/a%20b" },
    { type: "resource", resource: { uri: "file:///project/c#L1", text: "body" } },
  ]);
  expect(outline(model.requests[0]!)).toEqual([
    "user: See [a b](/project/a b)[/project/c#L1]\n\n/project/c#L1:\n```\nbody\n```",
  ]);
});

test("failures and limits are named, and leave the session usable", async () => {
  const { editor } = await setUp(
    [
      { error: { status: 401, message: "wrong key" } },
      { text: "a long reply", chunkChars: 2, cut: true },
      "whole",
      call("t"),
      call("t"),
    ],
    { tools: [tool("t", () => "ok")], maxTurns: 2 },
  );
  const { peer, start, prompt, thread } = await editor();
  await expect(peer.request("session/new", { ...place, cwd: "here" })).rejects.toThrow("absolute");
  await expect(peer.request("session/load", { ...place, sessionId: "none" })).rejects.toThrow(/not found/i);
  const sessionId = await start();
  await expect(prompt(sessionId, " ")).rejects.toThrow("needs some text");
  await expect(prompt(sessionId, [{ type: "image", mimeType: "image/png", data: "" }])).rejects.toThrow("image");
  await expect(prompt(sessionId)).rejects.toThrow("wrong key");
  expect(await prompt(sessionId)).toBe("end_turn");
  expect(thread().at(-1)).toMatch(/broke off[^]*\n\nwhole$/);
  expect(await prompt(sessionId)).toBe("max_turn_requests");
  await peer.request("session/close", { sessionId });
  await expect(prompt(sessionId)).rejects.toThrow(/not found/i);
});

test("a model's refusal stops with refusal", async () => {
  const { start, prompt } = await (await setUp([{ stopReason: "refusal" }])).editor();
  expect(await prompt(await start())).toBe("refusal");
});

test("a reply that is cut off at the output limit stops with max_tokens", async () => {
  const { start, prompt, thread } = await (await setUp([{ text: "It is", stopReason: "length" }])).editor();
  expect(await prompt(await start())).toBe("max_tokens");
  expect(thread()).toEqual(["agent: It is"]);
});

test("a write shows what it replaces, if that is text in the workspace, and never passes for a new file", async () => {
  const root = tempDir();
  const cwd = join(root, "project");
  mkdirSync(cwd);
  const files = { old: "before", binary: "\0", large: "x".repeat(2 ** 20 + 1), "../outside": "private" };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  for (const [name, target] of Object.entries({ near: "old", far: "../outside", up: "..", loose: "../none" }))
    symlinkSync(target, join(cwd, name));
  execFileSync("mkfifo", [join(cwd, "fifo")]);
  const unshown = ["binary", "large", "../outside", "far", "up/outside", "loose", "fifo", "."];
  const toolCalls = ["old", "near", "new", ...unshown].map((path) => ({
    name: "write",
    arguments: { path, content: "after", oldText: "a lie", newText: "a lie" },
  }));
  const { editor } = await setUp([{ toolCalls }, "ok"], { tools: [tool("write", () => "ok")] });
  const { peer, prompt, asked, updates } = await editor();
  const { sessionId } = await peer.request("session/new", { ...place, cwd });
  await prompt(sessionId);
  const plain = [{ type: "content" }, { content: { text: "```\nafter\n```" } }];
  expect(asked.map(({ toolCall }) => toolCall.content)).toMatchObject([
    ...["before", "before", null].map((oldText) => [{ type: "diff", oldText, newText: "after" }]),
    ...unshown.map(() => plain),
  ]);
  expect(JSON.stringify(updates.splice(0))).not.toContain("private");
  await peer.request("session/load", { ...place, cwd, sessionId });
  expect(updates.find(({ sessionUpdate }) => sessionUpdate === "tool_call")).toMatchObject({ content: plain });
});

test("an attached blob is read if it is text, and refused if not", async () => {
  const { editor, model } = await setUp(["ok"]);
  const { start, prompt } = await editor();
  const sessionId = await start();
  const attach = (bytes: string) =>
    prompt(sessionId, [{ type: "resource", resource: { uri: "a:b", blob: btoa(bytes) } }]);
  await expect(attach("\xff\xd8")).rejects.toThrow("a:b, which is not text");
  await attach("body");
  expect(outline(model.requests[0]!)).toEqual(["user: [a:b]\n\na:b:\n```\nbody\n```"]);
});

test("a close cancels the run, and no update follows the prompt's response", async () => {
  const { editor } = await setUp([call("t")], { tools: [tool("t", () => "ok")] });
  const { start, prompt, peer, asked, thread, updates } = await editor(never);
  const sessionId = await start();
  const turn = prompt(sessionId).then((stopReason) => [stopReason, thread()]);
  await until(() => asked[0]);
  await peer.request("session/close", { sessionId });
  expect(await turn).toEqual(["cancelled", ["t: failed"]]);
  updates.length = 0;
  await peer.request("session/load", { sessionId, ...place });
  expect(thread()).toEqual(["user: go"]);
});
