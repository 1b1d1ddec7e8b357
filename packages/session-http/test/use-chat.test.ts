import { openMemoryStore } from "@fairlead/durable-outbox";
import { inProcessRunner, openSession, type SessionOptions } from "@fairlead/live-session/host";
import { piAgent } from "@fairlead/live-session/pi";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { type Script, type Step, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { until } from "@fairlead/testkit";
import { AbstractChat, type ChatInit, type ChatState, type UIMessage } from "ai";
import { expect, onTestFinished, test } from "vitest";
import { loadChat } from "../src/ai-sdk.ts";
import { createSessionClient } from "../src/client.ts";
import { createSessionHandler } from "../src/index.ts";

/** The SDK's own chat, with its state in a plain object where `useChat` has React's. */
class Chat extends AbstractChat<UIMessage> {
  constructor({ messages = [], ...init }: ChatInit<UIMessage>) {
    const state: ChatState<UIMessage> = {
      status: "ready",
      error: undefined,
      messages,
      pushMessage: (message) => void state.messages.push(structuredClone(message)),
      popMessage: () => void state.messages.pop(),
      replaceMessage: (index, message) => void (state.messages[index] = structuredClone(message)),
      snapshot: (value) => structuredClone(value),
    };
    super({ ...init, state });
  }

  /** One line for each part that shows. */
  get lines() {
    return this.messages.flatMap(({ role, parts }) =>
      parts.flatMap((part) => {
        if (part.type === "text") return `${role}: ${part.text}`;
        if ("toolCallId" in part)
          return `${part.type} ${part.state} ${JSON.stringify(part.output) ?? part.errorText ?? ""}`.trim();
        return part.type === "step-start" ? [] : part.type;
      }),
    );
  }
}

const call = (name: string, id?: string) => ({ name, id, arguments: {} });

async function setUp(script: Script, options: Partial<SessionOptions> = {}) {
  const model = await startScriptedModel({ script });
  const store = openMemoryStore();
  const runs: string[] = [];
  let said = "";
  const spec = { description: "", inputSchema: { type: "object" }, parallel: true };
  const tools: SessionOptions["tools"] = [
    { ...spec, name: "pay", execute: (_input, { callId }) => (runs.push(callId), { paid: 5 }) },
    {
      ...spec,
      name: "ask",
      idempotent: true,
      execute: async (_input, { waitFor }) => (await waitFor({ kind: "question" })).answer,
    },
  ];
  const upstream = httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl });
  const handler = createSessionHandler({
    store,
    authenticate: () => "ada",
    authorize: () => true,
    open: ({ name, takeOver }) =>
      openSession({
        name,
        takeOver,
        store,
        upstream,
        tools,
        model: "m",
        retryDelayMs: 1,
        runner: inProcessRunner(piAgent()),
        onEvent: (event) => void (said += event.type === "text_delta" ? event.text : ""),
        ...options,
      }),
  });
  onTestFinished(() => handler.close().then(() => model.close()));
  const client = createSessionClient({ url: "http://localhost", token: "t", fetch: handler.fetch });
  const load = async (limits = {}) => new Chat(await loadChat(client, "s", limits));
  return { chat: await load(), load, client, model, runs, said: () => said };
}

test("it shows text, tools and a submitted answer, and the same after a reload", async () => {
  const script = [
    { text: "Paying.", reasoning: "Hm.", toolCalls: [call("pay"), call("nothing")] },
    { toolCalls: [{ name: "submit", arguments: { answer: "Paid." } }] },
    "Bye.",
  ];
  const { chat, load } = await setUp(script);
  await chat.sendMessage({ text: "one" });
  await chat.sendMessage({ text: "two" });
  const lines = [
    "user: one",
    "assistant: Paying.",
    'tool-pay output-available {"paid":5}',
    expect.stringMatching(/^tool-nothing output-error/),
    'tool-submit output-available "submitted"',
    "assistant: Paid.",
    "user: two",
    "assistant: Bye.",
  ];
  expect([chat.lines.filter((line) => line !== "reasoning"), (await load()).lines]).toEqual([lines, lines]);
});

test("a reply that broke off is taken back", async () => {
  const { chat } = await setUp([
    "Hi.",
    { text: "This is never whole", chunkChars: 2, chunkDelayMs: 10, cut: true },
    "Whole.",
  ]);
  await chat.sendMessage({ text: "one" });
  await chat.sendMessage({ text: "two" });
  expect(chat.lines.slice(2)).toEqual(["user: two", "assistant: Whole."]);
});

test("a reload in mid-reply loses no word, and never shows the reply without its start", async () => {
  const text = Array.from({ length: 40 }, (_, index) => index).join(" ");
  const { chat, load } = await setUp([{ text, chunkChars: 3, chunkDelayMs: 20 }]);
  const sending = chat.sendMessage({ text: "count" });
  await until(() => chat.lines.length === 2);
  const reloaded = await load();
  const seen = new Set<string>();
  const timer = setInterval(() => seen.add(reloaded.lines[1] ?? ""), 1);
  // The second takes the place of the first, which must not stop the run.
  const first = reloaded.resumeStream();
  await until(() => reloaded.messages.length === 2);
  await Promise.all([sending, first, reloaded.resumeStream()]);
  clearInterval(timer);
  expect([reloaded.lines, chat.lines]).toEqual(Array(2).fill(["user: count", `assistant: ${text}`]));
  expect([...seen].filter((line) => !`assistant: ${text}`.startsWith(line))).toEqual([]);
});

test.each([
  ["alone", false],
  ["beside another page", true],
])("a reload %s shows the text so far of a reply that has not ended", async (_name, isBeside) => {
  const { chat, client, load, said } = await setUp([{ text: "Never whole", chunkChars: 6, hang: 3 }]);
  if (isBeside) void chat.sendMessage({ text: "go" });
  else await client.create({ name: "s", message: "go" });
  await until(() => said() && (!isBeside || chat.lines.length === 2));
  const reloaded = await load();
  void reloaded.resumeStream();
  await until(() => reloaded.lines[1] === `assistant: ${said()}`);
  expect(reloaded.lines).toEqual(["user: go", expect.stringMatching(/^assistant: Never /)]);
  await client.abort("s");
});

test("a reload before a reply's first word streams it", async () => {
  const step = Promise.withResolvers<Step>();
  const { client, load, model } = await setUp(() => step.promise);
  await client.create({ name: "s", message: "go" });
  await until(() => model.requests.length);
  const reloaded = await load();
  void reloaded.resumeStream();
  await until(() => reloaded.messages.length === 2);
  step.resolve({ text: "Never whole", chunkChars: 6, hang: 3 });
  await until(() => reloaded.lines.length === 2);
  expect(reloaded.lines[1]).toMatch(/^assistant: Never /);
  await client.abort("s");
});

test("a run that ends between the load and the resume is shown, once", async () => {
  const reply = Promise.withResolvers<string>();
  const { chat, load, model } = await setUp(() => reply.promise);
  const sending = chat.sendMessage({ text: "go" });
  await until(() => model.requests.length);
  const reloaded = await load();
  reply.resolve("Done.");
  await sending;
  await reloaded.resumeStream();
  expect(reloaded.lines).toEqual(["user: go", "assistant: Done."]);
  reloaded.messages = [];
  await reloaded.resumeStream();
  expect(reloaded.lines).toEqual([]);
});

test("approvals are answered one by one, also after a reload", async () => {
  const script = [{ toolCalls: [call("pay"), call("pay")] }, "Done."];
  const { chat, load, runs, model } = await setUp(script, { approve: () => ({ wait: true }) });
  await chat.sendMessage({ text: "go" });
  expect(chat.lines.slice(1)).toEqual(Array(2).fill("tool-pay approval-requested"));
  await chat.addToolApprovalResponse({ id: "call_1", approved: true });
  await until(() => runs.length === 1 && chat.lines[1]?.includes("paid") && chat.status === "ready");

  const reloaded = await load();
  await reloaded.resumeStream();
  expect(reloaded.lines).toEqual(chat.lines);
  await reloaded.addToolApprovalResponse({ id: "call_2", approved: false, reason: "Once is enough" });
  await until(() => reloaded.lines.length === 4 && reloaded.status === "ready");
  const lines = ["user: go", 'tool-pay output-available {"paid":5}', "tool-pay output-denied", "assistant: Done."];
  expect([reloaded.lines, (await load()).lines, runs]).toEqual([lines, lines, ["call_1"]]);
  expect(model.requests.at(-1)?.history.at(-1)?.text).toContain("Once is enough");

  // The first page is out of date, and answers too late.
  await chat.addToolApprovalResponse({ id: "call_2", approved: true });
  await until(() => chat.lines.length === 4 && chat.status === "ready");
  expect([chat.lines, runs]).toEqual([lines, ["call_1"]]);
});

test("another wait is a data part, and a message that is sent meanwhile stays behind it", async () => {
  const { chat, client, model } = await setUp([{ toolCalls: [call("ask")] }, "Thanks."]);
  await chat.sendMessage({ text: "go" });
  expect(chat.messages[1]?.parts.at(-1)).toMatchObject({
    type: "data-wait",
    data: { id: "call_1.1", kind: "question" },
  });
  await chat.sendMessage({ text: "also" });
  await client.answer("s", "call_1.1", "visa");
  await chat.resumeStream();
  expect(chat.lines).toEqual([
    "user: go",
    'tool-ask output-available "visa"',
    "data-wait",
    "assistant: Thanks.",
    "user: also",
  ]);
  expect(model.requests.at(-1)?.history.at(-1)?.text).toBe("also");
});

test("stop aborts the run, and not the next one", async () => {
  const { chat, model, client } = await setUp([{ text: "Never ends", hang: true }, "Next."]);
  void chat.sendMessage({ text: "one" });
  await until(() => model.requests.length);
  await chat.stop();
  await chat.sendMessage({ text: "two" });
  const reasons = (await client.history("s")).events.flatMap((event) => (event.type === "result" ? event.reason : []));
  expect([reasons, chat.lines.at(-1)]).toEqual([["aborted", "completed"], "assistant: Next."]);
});

test("a long chat loads its latest runs, and leaves out one that was undone", async () => {
  const { chat, client, load } = await setUp(({ turn }) => `reply ${turn}`);
  for (const text of ["a", "b", "c"]) await chat.sendMessage({ text });
  await client.undo("s", { keepsFiles: true });
  expect((await load()).lines).toEqual(chat.lines.slice(0, 4));

  const history: typeof client.history = async (name, options) => {
    const page = await client.history(name, options);
    return { ...page, events: page.events.slice(-1), after: page.events.at(-2)?.seq ?? page.after };
  };
  await chat.sendMessage({ text: "d" });
  expect(new Chat(await loadChat({ ...client, history }, "s", { maxEvents: 1 })).lines).toEqual(chat.lines.slice(-2));
});

test.each<[string, (chat: Chat) => Promise<void>, string]>([
  ["a run that fails", (chat) => chat.sendMessage({ text: "fail" }), "no such luck"],
  [
    "regenerating a message that the session never had",
    (chat) => ((chat.messages = [{ id: "x", role: "user", parts: [{ type: "text", text: "x" }] }]), chat.regenerate()),
    "load the chat again",
  ],
  [
    "a file that is no image",
    (chat) =>
      chat.sendMessage({ files: [{ type: "file", filename: "a.pdf", mediaType: "application/pdf", url: "data:," }] }),
    "the file a.pdf",
  ],
])("%s is the chat's error", async (_name, act, message) => {
  const { chat } = await setUp(["Hi.", { error: { status: 401, message: "no such luck" } }]);
  await chat.sendMessage({ text: "one" });
  await act(chat);
  expect(chat.error?.message).toContain(message);
});

test("regenerating and editing take the session back, also after a reload, a failure or in a wait", async () => {
  let count = 0;
  const script = ({ history }) => {
    const said = history.flatMap(({ role, text }) => (role === "user" ? text : [])).join(" ");
    if (said.endsWith("wait")) return { toolCalls: [call("ask")] };
    return ++count === 4 ? { error: { status: 401 } } : `${said} ${count}`;
  };
  const { chat, load } = await setUp(script as Script);
  await chat.sendMessage({ text: "a" });
  await chat.regenerate();
  await chat.sendMessage({ text: "b" });
  expect(chat.lines).toEqual(["user: a", "assistant: a 2", "user: b", "assistant: a b 3"]);
  await chat.regenerate();
  expect(chat.error).toBeDefined();
  await chat.regenerate();
  expect([chat.error, chat.lines.slice(2)]).toEqual([undefined, ["user: b", "assistant: a b 5"]]);

  const reloaded = await load();
  expect(reloaded.lines).toEqual(chat.lines);
  await reloaded.sendMessage({ text: "wait" });
  await reloaded.sendMessage({ text: "c", messageId: reloaded.messages[2]!.id });
  expect(reloaded.lines).toEqual(["user: a", "assistant: a 2", "user: c", "assistant: a c 6"]);
  await reloaded.regenerate({ messageId: reloaded.messages[1]!.id });
  for (const one of [reloaded, await load()]) expect(one.lines).toEqual(["user: a", "assistant: a 7"]);
});

test("editing a message that was refused takes back those that followed it", async () => {
  const { chat, load } = await setUp(({ history }) =>
    history.flatMap(({ role, text }) => (role === "user" ? text : [])).join(" "),
  );
  await chat.sendMessage({ text: "a" });
  await chat.sendMessage({ files: [{ type: "file", mediaType: "application/pdf", url: "data:," }] });
  expect(chat.error).toBeDefined();
  await chat.sendMessage({ text: "c" });
  await chat.sendMessage({ text: "b", messageId: chat.messages[2]!.id });
  for (const one of [chat, await load()])
    expect(one.lines).toEqual(["user: a", "assistant: a", "user: b", "assistant: a b"]);
});
