// Sessions against mocks that enforce each provider's documented rules.
import { openMemoryStore } from "@fairlead/durable-outbox";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import {
  type ScriptedRequest,
  scriptedProfiles,
  type Step,
  startScriptedModel,
} from "@fairlead/llm-sse-bridge/testing";
import { toolContent } from "@fairlead/tool-stream";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { inProcessRunner, openSession, type Session, type SessionEvent } from "../src/host.ts";
import { piAgent } from "../src/pi.ts";
import { lookUpModel } from "../src/pi-models.ts";
import { call, tool } from "./support/harness.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
const picture = (data: string) => ({ type: "image", mimeType: "image/png", data }) as const;
const MODEL_IDS = {
  openai: "gpt-5",
  anthropic: "claude-opus-5-5",
  mistral: "mistral-large-latest",
  gemini: "gemini-3-pro",
};
const PROVIDERS = scriptedProfiles.flatMap(({ profile, apis }) => apis.map((api) => ({ profile, api })));
type Provider = (typeof PROVIDERS)[number];

/** What a model or a tool may do in one turn. */
const TURNS: Record<string, Step> = {
  text: { text: "Some words." },
  submit: call("submit", { answer: "done" }),
  thinking: { reasoning: "Hmm \ud800", text: "I think so.", ...call("echo", { text: "\udc00" }) },
  onlyThinking: { reasoning: "Hmm" },
  sameIds: { toolCalls: [{ id: "bash:0", name: "echo" }] },
  longId: { toolCalls: [{ id: "x".repeat(90), name: "echo" }] },
  unknownTool: call("no such/tool!"),
  brokenArguments: call("echo", '{"text":"cut'),
  cutOff: { text: "And then", stopReason: "length" },
  image: call("shot", { data: PNG }),
  brokenImage: call("shot", { data: PNG.slice(0, 48) }),
  emptyResult: { toolCalls: [{ name: "echo", arguments: { text: "" } }, { name: "echo" }] },
  longResult: call("echo", { text: "many words ", times: 3000 }),
  steer: call("steer"),
  abort: { toolCalls: [{ name: "abort" }, { name: "echo" }] },
  failure: { error: { status: 404 } },
};

async function setUp() {
  const store = openMemoryStore();
  const plan: Step[] = [];
  const events: SessionEvent[] = [];
  let session: Session | undefined;
  const script = ({ tools }: ScriptedRequest) => (tools.length === 0 ? "A summary." : (plan.shift() ?? "The answer."));
  const list = { anyOf: [{ type: "object", properties: { list: { type: "array" } } }, { type: "object" }] };
  const tools = [
    tool("echo", ({ text = "ok", times = 1 }) => String(text).repeat(Number(times))),
    tool("shot", ({ data }) => toolContent([picture(String(data))])),
    tool("steer", () => session!.send("Also this.")),
    tool("abort", () => void session!.abort()),
    tool("odd.name", () => "", { inputSchema: list }),
  ];
  async function switchTo({ profile, api }: Provider, { isKnown = true, contextWindow = 16_384 } = {}) {
    const model = await startScriptedModel({ profile, api, script, contextWindow: 16_384 });
    const id = (isKnown && MODEL_IDS[profile]) || "local";
    await session?.close();
    session = await openSession({
      name: "s",
      store,
      runner: inProcessRunner(piAgent()),
      upstream: httpUpstream({ api, baseUrl: model.baseUrl }),
      model: {
        ...(await lookUpModel({ api, id, baseUrl: model.baseUrl })),
        images: true,
        contextWindow,
        maxOutputTokens: 2048,
      },
      system: "Be helpful.",
      tools,
      retryDelayMs: 1,
      onEvent: (event) => events.push(event),
    });
    session.signal.addEventListener("abort", () => void model.close());
    return { session, model };
  }
  return { plan, events, switchTo, close: () => session?.close() };
}

test("after any history, the next message is answered by every provider", async () => {
  const run = fc.record({
    provider: fc.constantFrom(...PROVIDERS),
    hasImage: fc.boolean(),
    turns: fc.array(fc.constantFrom(...Object.keys(TURNS)), { minLength: 1, maxLength: 4 }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(run, { minLength: 1, maxLength: 3 }), fc.boolean(), async (runs, isKnown) => {
      for (const last of PROVIDERS) {
        const { plan, events, switchTo, close } = await setUp();
        try {
          for (const { provider, hasImage, turns } of runs) {
            const { session } = await switchTo(provider, { isKnown });
            plan.splice(0, Infinity, ...turns.map((name) => TURNS[name]!));
            await session.prompt([{ type: "text", text: "The task." }, ...(hasImage ? [picture(PNG)] : [])]);
            await session.wait();
          }
          plan.length = 0;
          const { session, model } = await switchTo(last, { isKnown });
          const name = `${last.profile} over ${last.api}`;
          expect(await session.prompt("And now?"), name).toMatchObject({ reason: "completed", answer: "The answer." });
          expect(model.requests.at(-1)!.rawBody, name).toMatch(/The task\..*And now\?/s);
          // The last rungs are for faults that nobody has thought of.
          const drastic = events.filter(
            (event) => event.type === "warning" && /plain text|simpler schemas|no longer knows/.test(event.message),
          );
          expect(drastic, name).toEqual([]);
        } finally {
          await close();
        }
      }
    }),
    { numRuns: Number(process.env.FAIRLEAD_HISTORIES ?? 15) },
  );
}, 600_000);

test.each([
  ["short results", 30, 0],
  ["long results", 400, 0],
  ["results that nearly fill the window", 1000, 0],
  ["long arguments", 1, 300],
])("a server that silently drops old messages is noticed, and the task is kept: %s", async (_name, words, written) => {
  let pages = 0;
  const script = ({ tools, history }: ScriptedRequest) => {
    if (tools.length === 0) return "A summary.";
    if (!history[0]!.text.includes("The task.")) return "What was the task?";
    const toolCalls = [{ name: "page", arguments: { text: "some words ".repeat(written) } }];
    return pages < 4 + 1500 / (words + written) ? { toolCalls } : "The answer.";
  };
  const model = await startScriptedModel({ profile: "ollama", script });
  onTestFinished(() => model.close());
  const warnings: string[] = [];
  await using session = await openSession({
    runner: inProcessRunner(piAgent()),
    upstream: httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }),
    model: "local",
    tools: [tool("page", () => `page ${++pages} ${"some words ".repeat(words)}`)],
    onEvent: (event) => event.type === "warning" && warnings.push(event.message),
  });
  expect(await session.prompt("The task.")).toMatchObject({ reason: "completed", answer: "The answer." });
  expect(warnings).toEqual([expect.stringMatching(/4096 tokens.*OLLAMA_CONTEXT_LENGTH/)]);
});

test.each([
  ["counts only what is not in its cache", "cache"],
  ["refuses one long result", "filter"],
  ["limits the tokens of a minute", "rate"],
])("a server that %s is not taken to have a small window", async (_name, kind) => {
  let [pages, counted] = [0, 0];
  const script = ({ rawBody }: ScriptedRequest) => {
    if (kind === "filter" && rawBody.includes("page 2 ")) return { error: { status: 400, message: "Risk" } };
    if (kind === "rate" && pages === 7) return { error: { status: 429, message: "Too many tokens, please wait" } };
    const inputTokens = Math.ceil(rawBody.length / 4) - (kind === "cache" ? counted : 0);
    counted += inputTokens;
    return { ...(pages < 8 ? call("page") : { text: "The answer." }), usage: { inputTokens } };
  };
  const model = await startScriptedModel({ script });
  onTestFinished(() => model.close());
  await using session = await openSession({
    runner: inProcessRunner(piAgent()),
    upstream: httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }),
    model: "local",
    retryDelayMs: 1,
    tools: [
      tool(
        "page",
        () => `page ${++pages} ${"some words ".repeat(pages === 2 && kind === "filter" ? 3000 : 300 + pages)}`,
      ),
    ],
  });
  expect((await session.prompt("The task.")).reason).toBe(kind === "rate" ? "error" : "completed");
  expect(model.requests.filter(({ tools }) => tools.length === 0)).toEqual([]);
});
