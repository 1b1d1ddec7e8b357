import { duplexPair } from "node:stream";
import { until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createChannel, createDecoder, defineMessage, defineRequest } from "../src/index.ts";
import { streamTransport } from "../src/node.ts";

const ID = "1234567890123456789";

test("a decoder refuses a frame whose number it would round, and goes on", () => {
  const seen: unknown[] = [];
  const note = (item: unknown) => void seen.push(item);
  createDecoder({ framing: "ndjson", onFrame: note, onError: note }).push(Buffer.from(`[${ID}]\n[0.1,1e21,"${ID}"]\n`));
  expect(seen).toMatchObject([{ code: "inexact_number", message: expect.stringContaining(ID) }, [0.1, 1e21, ID]]);
});

test("on a channel such a number is passed on exactly, or its request fails", async () => {
  const [ours, theirs] = duplexPair();
  const channel = createChannel(streamTransport(ours));
  onTestFinished(() => void ours.destroy());
  const echo = (name: string, id: z.ZodType) =>
    defineRequest({
      request: defineMessage(name, z.object({ id })),
      reply: defineMessage(`${name}_done`, z.object({ id })),
    });
  for (const definition of [echo("any", z.unknown()), echo("number", z.number())])
    channel.handle(definition, (given) => given);
  let heard = "";
  theirs.on("data", (chunk) => (heard += chunk));
  const asked = channel.request(echo("ask", z.number()), { id: 1 });
  for (const type of ["any", "number", "ask_done"])
    theirs.write(`{"type":"${type}","req_id":${type === "any" ? 2 : 1},"id":${ID}}\n`);
  await expect(asked).rejects.toMatchObject({ code: "invalid_frame", message: expect.stringContaining(ID) });
  await until(() => heard.includes("any_done") && heard.includes("request_error"));
  expect(heard).toContain(`{"id":${ID},"type":"any_done"`);
  expect(heard).toMatch(new RegExp(`request_error.*the number ${ID}`));
});
