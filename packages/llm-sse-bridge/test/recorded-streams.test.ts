import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { testData } from "@fairlead/testkit";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type Api, readReply, renderStream } from "../src/index.ts";
import { piMessage, playing, sdkMessage } from "./clients.ts";
import { canned, cutAt, eventsOf, relay } from "./support.ts";

const folder = testData("streams");
const API_OF = { chat: "openai-chat", responses: "openai-responses", anthropic: "anthropic-messages" } as const;
const FAILS: Record<string, string> = {
  "spliced-message-start": "invalid_response",
  "openai-error": "quota_exhausted",
};
const NEEDS_REPAIR = /duplicate-message-start|mistral-(?:incremental|reasoning|tool-call)/;

const streams = (folder ? globSync("*/*.chunks.txt", { cwd: folder }) : []).sort().flatMap((file) => {
  const api: Api = API_OF[file.split("/")[0] as keyof typeof API_OF];
  const lines = readFileSync(join(folder!, file), "utf8").split("\n").filter(Boolean);
  const starts = lines.flatMap((line, at) => (at === 0 || JSON.parse(line).type === "response.created" ? [at] : []));
  return starts.map((start, at) => {
    const own = lines.slice(start, starts[at + 1]);
    const named = (line: string) => (api === "openai-chat" ? "" : `event: ${JSON.parse(line).type}\n`);
    const sse = own.map((line) => `${named(line)}data: ${line}\n\n`).join("");
    const failure = Object.entries(FAILS).find(([name]) => file.includes(name))?.[1];
    return { name: `${file} #${at}`, api, failure, sse: api === "openai-chat" ? `${sse}data: [DONE]\n\n` : sse };
  });
});

/** What a file holds, read in the plainest way that works for it. */
function held(api: Api, sse: string) {
  const events = eventsOf(sse);
  if (api === "openai-chat") {
    const deltas = events.map((event) => event.choices[0]?.delta ?? {});
    const fragments = deltas.flatMap((delta) => delta.tool_calls ?? []);
    const { usage } = events.findLast((event) => event.usage);
    const json = fragments.map((fragment) => fragment.function.arguments).join("");
    return {
      text: deltas.map(({ content }) => (Array.isArray(content) ? content[0].text : content) ?? "").join(""),
      calls: fragments.slice(0, 1).map(({ id, function: { name } }) => [id, name, json]),
      tokens: [usage.total_tokens, usage.prompt_tokens_details?.cached_tokens ?? 0],
    };
  }
  if (api === "openai-responses") {
    const { output, usage } = events.at(-1).response;
    const messages = output.filter((item) => item.type === "message" && item.phase !== "commentary");
    const calls = output.filter((item) => /^(function|custom_tool|apply_patch)_call$/.test(item.type));
    return {
      text: messages.flatMap((item) => item.content.map((part) => part.text)).join(""),
      calls: calls.map(({ call_id, name = "apply_patch", ...item }) => [
        call_id,
        name,
        item.arguments ?? item.input ?? JSON.stringify(item.operation),
      ]),
      tokens: [usage.total_tokens, usage.input_tokens_details.cached_tokens],
    };
  }
  const usage = { ...events[0].message.usage, ...events.at(-2).usage };
  const cached = usage.cache_read_input_tokens ?? 0;
  const jsonOf = (index: number) => events.map((event) => (event.index === index && event.delta?.partial_json) || "");
  return {
    text: events.map((event) => event.delta?.text ?? "").join(""),
    calls: events
      .filter((event) => event.content_block?.type === "tool_use")
      .map(({ index, content_block: { id, name } }) => [
        id,
        name,
        JSON.stringify(JSON.parse(jsonOf(index).join("") || "{}")),
      ]),
    tokens: [usage.input_tokens + usage.output_tokens + cached + (usage.cache_creation_input_tokens ?? 0), cached],
  };
}

test.skipIf(!folder)("the recorded provider streams are all there", () => {
  expect(streams.length).toBeGreaterThanOrEqual(41);
});

describe.each(streams)("$name", ({ name, api, sse, failure }) => {
  test("gives what it holds, wherever its bytes are split", async () => {
    const whole = await relay(canned(api, [sse]));
    if (failure) {
      expect(whole.error.code).toBe(failure);
      // The client gets the provider's own error where the stream has one, and otherwise the bridge's.
      const { message } = eventsOf(sse).find((event) => event.error)?.error ?? whole.error;
      expect(eventsOf(whole.text).at(-1).error.message).toBe(message);
    } else {
      const { text, toolCalls, usage } = whole.reply;
      const calls = toolCalls.map((call) => [call.id, call.name, call.arguments]);
      expect({ text, calls, tokens: [usage.totalTokens, usage.cacheReadTokens] }).toEqual(held(api, sse));
      expect(toolCalls.every((call) => call.valid)).toBe(true);
      expect(whole.text === sse).toBe(!NEEDS_REPAIR.test(name));
    }
    const property = fc.asyncProperty(fc.array(fc.nat(), { minLength: 20, maxLength: 200 }), async (positions) => {
      const split = await relay(canned(api, cutAt(sse, positions)));
      expect(split.text).toBe(whole.text);
      expect([split.reply?.native, split.error?.code]).toEqual([whole.reply?.native, failure]);
    });
    await fc.assert(property, { numRuns: 5 });
  });

  if (failure) return;

  test("is an error if it stops short", async () => {
    const end = api === "openai-chat" ? sse.search(/"finish_reason":"/) : sse.length - 3;
    const property = fc.asyncProperty(fc.nat(end), async (length) => {
      const { error, text } = await relay(canned(api, [sse.slice(0, length)]));
      expect(error).toMatchObject({ code: "truncated", retryable: true });
      expect(eventsOf(text).at(-1).error.code).toBe("truncated");
    });
    await fc.assert(property, { numRuns: 8, examples: [[0], [end]] });
  });

  test("rendered from its assembled reply, gives pi and the official SDK the same message", async () => {
    const { reply, text } = await relay(canned(api, [sse]));
    const rendered = renderStream(api, reply.native);
    expect(readReply(api, (await relay(canned(api, [rendered]))).reply.native)).toEqual(readReply(api, reply.native));
    // The SDK refuses two of the originals: one changes its id as it goes, and one has events that the SDK lacks.
    if (/id-rotation|apply-patch/.test(name)) expect(await fromSdk(api, rendered)).toMatchObject(reply.native);
    else expect(await fromSdk(api, rendered)).toEqual(await fromSdk(api, text));

    const [original, again] = [await piMessage(api, playing(text)), await piMessage(api, playing(rendered))];
    // OpenAI encrypts reasoning anew for its last event, and Copilot renames items there. pi keeps the earlier ones.
    if (/encrypted-content|id-rotation/.test(name)) {
      for (const block of [...original.content, ...again.content]) {
        for (const key of ["thinkingSignature", "textSignature"]) if (key in block) block[key] = "signed";
      }
    }
    expect(again).toEqual(original);
  });
});

/** The SDK keeps only the last value of a Chat field that it does not know, so those cannot be compared. */
async function fromSdk(api: Api, sse: string) {
  const unknown = api === "openai-chat" ? ["reasoning_content", "obfuscation", "index"] : [];
  const json = JSON.stringify(await sdkMessage(api, playing(sse)));
  return JSON.parse(json, (key, value) => (unknown.includes(key) ? undefined : value));
}
