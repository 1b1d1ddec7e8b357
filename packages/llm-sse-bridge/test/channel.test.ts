import { until } from "@fairlead/testkit";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { modelCall } from "../src/channel/frames.ts";
import { functionUpstream, type JsonObject, serveUpstream, type Upstream } from "../src/index.ts";
import { ask, eventsOf, overChannel, post, relay, scripted } from "./support.ts";

/** A host that replies with the bytes that it would send to the provider. */
const echo = () =>
  functionUpstream({
    api: "openai-chat",
    hostedTools: "all",
    complete: ({ body }) => ({ choices: [{ message: { content: JSON.stringify(body) } }] }),
  });

async function expectExact(upstream: Upstream, body: JsonObject) {
  const sent = JSON.stringify(body);
  let text = "";
  for await (const piece of (await upstream.call({ body })).body) text += piece as string;
  expect(JSON.parse(text).choices[0].message.content).toBe(sent);
}

const callBytes = (frames: JsonObject[]) => JSON.stringify(frames.filter(({ type }) => type === "model_call")).length;
const calls = (frames: JsonObject[]) => frames.filter(({ type }) => type === "model_call");

test("any series of requests, sent at once, is rebuilt exactly", async () => {
  const key = fc.constantFrom("a", "b", "set", "__proto__", "constructor", "1");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(0, null, "", "x\u2028\ud800"),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(key, tie("value")),
    ),
  }));
  const body = fc.record(
    { before: value, messages: fc.array(value, { maxLength: 5 }), after: value },
    { requiredKeys: [] },
  );
  const { upstream } = overChannel(echo());
  await fc.assert(
    fc.asyncProperty(fc.array(body, { maxLength: 8 }), async (bodies) => {
      await Promise.all(bodies.map((each) => expectExact(upstream, JSON.parse(JSON.stringify(each)))));
    }),
  );
});

test("conversations in parallel, with moving cache markers and fields after the messages, cost little more than their text", async () => {
  const { upstream, frames } = overChannel(echo());
  const sizes = await Promise.all(
    Array.from({ length: 6 }, async (_, agent) => {
      const texts: string[] = [];
      for (let turn = 0; turn < 25; turn++) {
        texts.push(`call ${agent} ${turn}`, `${agent} ${turn} `.padEnd(4096, "x"));
        const marker = (at: number) => (at >= texts.length - 3 ? { cache_control: { type: "ephemeral" } } : {});
        const messages = texts.map((text, at) => ({ role: "user", content: [{ type: "text", text, ...marker(at) }] }));
        await expectExact(upstream, {
          model: "m",
          messages,
          tools: [{ name: "t".repeat(2000) }],
          max_tokens: 999 - turn,
        });
      }
      return texts.join("").length;
    }),
  );
  expect(callBytes(frames)).toBeLessThan(1.5 * sizes.reduce((sum, size) => sum + size));
});

test("a caller may change its own body between calls, and the host may not change the shared one", async () => {
  const { upstream } = overChannel(echo());
  const body = { messages: [{ content: "a" }], at: new Date(0), unset: undefined };
  await expectExact(upstream, body);
  body.messages[0]!.content = "b";
  body.messages.push({ content: "c" });
  await expectExact(upstream, body);

  const careless = functionUpstream({
    api: "openai-chat",
    complete: ({ body }) => (body.messages as object[]).splice(0),
  });
  expect((await post(overChannel(careless).upstream)).status).toBe(500);
});

test("a host that lacks the base is sent the whole request, and calls the model once", async () => {
  const { model, upstream: provider } = await scripted("openai-chat", ["one", "two"]);
  const { upstream, frames, host, stop } = overChannel(provider);
  await relay(upstream);
  stop();
  serveUpstream(host, provider);
  expect((await relay(upstream, ask("openai-chat", {}, "again"))).reply.text).toBe("two");
  expect(calls(frames).map(({ base_id }) => Boolean(base_id))).toEqual([false, true, false]);
  expect(model.requests).toHaveLength(2);
});

test("the host refuses deltas that do not fit or grow too large, and forgets old bases", async () => {
  const { sandbox } = overChannel(echo(), { maxBodyBytes: 1000 });
  const send = (body_id: string, patch: unknown, base_id?: string) =>
    sandbox.request(modelCall(), {
      body_id,
      base_id,
      patch: typeof patch === "string" ? patch : JSON.stringify(patch),
    });
  const big = { set: { list: ["x".repeat(600)] } };
  await send("a", big);
  const inList = (patch: unknown) => ({ fields: [["list", patch]] });
  const misfits = [
    "{",
    { set: [] },
    {
      fields: [
        ["list", 0],
        ["list", 0],
      ],
    },
    { fields: [["other", 0]] },
    inList({ keep: 2, rest: [] }),
    inList({ keep: 1, rest: [0] }),
  ];
  for (const patch of misfits) expect((await send("b", patch, "a")).error?.code).toBe("invalid_request");
  const grown = await send("b", inList({ keep: 1, rest: [{ set: "y".repeat(600) }] }), "a");
  expect(grown.error?.code).toBe("request_too_large");
  for (const id of ["b", "c", "d"]) await send(id, big);
  expect(await send("e", 0, "a")).toEqual({ unknown_base: true });
  expect((await send("e", 0, "d")).head?.status).toBe(200);
});

test("small deltas cannot make the host hold many large requests at once", async () => {
  const { upstream: provider } = await scripted("openai-chat", () => ({ hang: 0 }));
  const { upstream } = overChannel(provider, { maxBodyBytes: 1000 });
  const body = ask("openai-chat", {}, "x".repeat(900));
  const responses = await Promise.all(Array.from({ length: 10 }, () => post(upstream, body)));
  expect(responses.filter(({ status }) => status === 429)).toHaveLength(2);
});

test("a channel that closes ends the stream with an error, and the provider's call with it", async () => {
  const { model, upstream: provider } = await scripted("openai-chat", [{ text: "x".repeat(99), hang: 2 }]);
  const { upstream, host } = overChannel(provider);
  const response = await post(upstream);
  await host.close();
  expect(eventsOf(await response.text()).at(-1).error.code).toBe("connection_lost");
  await until(() => model.requests[0]!.clientLeft);
  expect((await post(upstream)).status).toBe(502);
});
