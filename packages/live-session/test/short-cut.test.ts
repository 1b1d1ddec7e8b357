import type { Upstream } from "@fairlead/llm-sse-bridge";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fetchOfAdditions } from "../src/runner/short-cut.ts";

test("a request that is parsed in part arrives as it was written, and shares its old items", async () => {
  const item = fc.oneof(fc.constantFrom(1, 12, "],", "a", [], [[1]]), fc.record({ text: fc.constantFrom("x", '"]}') }));
  const edit = fc.record({
    drop: fc.constantFrom(0, 0, 0, 1, 2),
    add: fc.array(item, { maxLength: 3 }),
    model: fc.constantFrom("a", "a", "b"),
    tools: fc.constantFrom(undefined, [], [1, 2, 3]),
    indent: fc.constantFrom(0, 0, 0, 1),
  });
  let shared = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(edit, { maxLength: 8 }), async (edits) => {
      const bodies: Record<string, unknown>[] = [];
      const call: Upstream["call"] = ({ body }) => (bodies.push(body), Promise.reject(new Error("Enough")));
      const send = fetchOfAdditions({ api: "openai-chat", call });
      let messages: unknown[] = [{ text: "first" }];
      for (const { drop, add, model, tools, indent } of edits) {
        messages = [...messages.slice(0, Math.max(1, messages.length - drop)), ...add];
        const body = JSON.stringify({ model, messages, tools }, null, indent);
        await send("http://fairlead.invalid/v1/chat/completions", { method: "POST", body });
        expect(JSON.stringify(bodies.at(-1), null, indent)).toBe(body);
        const [before, now] = bodies.slice(-2).map((one) => (one.messages as unknown[])[0]);
        if (before === now) shared++;
      }
    }),
  );
  expect(shared).toBeGreaterThan(0);
});
