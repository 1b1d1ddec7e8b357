import { join } from "node:path";
import { expect, test } from "vitest";
import { replay } from "../src/index.ts";
import { relay } from "./support.ts";

test("a recording of the first release replays its replies and its failures", async () => {
  const upstream = await replay({ path: join(import.meta.dirname, "fixtures/recording-format-1.jsonl") });
  const call = (length: number) =>
    relay(upstream, {
      model: "m",
      stream: length !== 2,
      messages: Array.from({ length }, (_, index) => ({ role: "user", content: `message ${index}` })),
    });
  expect(await call(4)).toMatchObject({ error: { code: "connection_lost" } });
  expect(await call(3)).toMatchObject({ response: { status: 429 }, error: { retryAfterMs: 3000 } });
  expect(await call(2)).toMatchObject({ reply: { text: "whole" } });
  expect(await call(1)).toMatchObject({ reply: { text: "déjà vu" } });
});
