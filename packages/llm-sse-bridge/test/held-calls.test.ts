import { expect, test } from "vitest";
import { APIS, httpUpstream, observe, readReply } from "../src/index.ts";
import { keepCalls } from "../src/providers.ts";
import { startScriptedModel } from "../src/testing.ts";

const toolCalls = ["first", "second"].map((id) => ({ id, name: "run", arguments: { marker: id } }));
const step = { reasoning: "hm", text: "Looking", toolCalls, chunkDelayMs: 1 };

async function streamed(
  api: (typeof APIS)[number],
  holdsCalls: boolean,
  cut = false,
): Promise<{ beforeReply: string; all: string; native }> {
  await using model = await startScriptedModel({
    api,
    script: [
      {
        ...step,
        ...(cut && {
          cut: (await streamed(api, false)).all.split("\n\n").findIndex((event) => event.includes("second")),
        }),
      },
    ],
  });
  const seen = { beforeReply: "", all: "", native: {} };
  const onReply = ({ native }) => void Object.assign(seen, { beforeReply: seen.all, native });
  const upstream = observe(httpUpstream({ api, baseUrl: model.baseUrl }), { holdsCalls, onReply });
  const messages = [{ role: "user", content: "go" }];
  const body = { model: "m", stream: true, [api === "openai-responses" ? "input" : "messages"]: messages };
  for await (const text of (await upstream.call({ body })).body) seen.all += String(text);
  return seen;
}

test.each(APIS)("%s: text streams, and calls are held until the reply has been taken", async (api) => {
  const [held, free] = [await streamed(api, true), await streamed(api, false)];
  expect(free.beforeReply).toContain("first");
  expect(held.beforeReply).toContain("Looking");
  expect(held.beforeReply).not.toContain("first");
  expect(held.all).toBe(free.all);
});

test.each(APIS)("%s: a reply that breaks off gives none of its calls", async (api) => {
  expect((await streamed(api, false, true)).all).toContain("first");
  expect((await streamed(api, true, true)).all).not.toContain("first");
});

test.each(APIS)("%s: a reply can be cut down to some of its calls", async (api) => {
  const kept = keepCalls(api, (await streamed(api, true)).native, ["second"]);
  expect(readReply(api, kept)).toMatchObject({ text: "", reasoning: "", toolCalls: [{ id: "second", valid: true }] });
});

test("reasoning that led to a held call is held with it, since it cannot be sent back alone", async () => {
  await using model = await startScriptedModel({
    api: "openai-responses",
    script: [{ reasoning: "hm", toolCalls, cut: 10 }],
  });
  const upstream = observe(httpUpstream({ api: model.api, baseUrl: model.baseUrl }), { holdsCalls: true });
  const text = (await Array.fromAsync((await upstream.call({ body: { input: "go", stream: true } })).body)).join("");
  expect([text.includes("reasoning_summary_text.done"), text.includes("output_item.done")]).toEqual([true, false]);
});
