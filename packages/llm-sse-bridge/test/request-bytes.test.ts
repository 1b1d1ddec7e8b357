import * as fc from "fast-check";
import { expect, test } from "vitest";
import { freeze } from "../src/per-frozen.ts";
import { refuseHostedTools } from "../src/upstreams/hosted-tools.ts";
import { encodeRequest } from "../src/upstreams/request-bytes.ts";

const encode = (body: Record<string, unknown>) => Buffer.concat(encodeRequest("openai-chat", body)).toString();

test("every request of a conversation that grows, shrinks and changes is written as JSON.stringify writes it", async () => {
  const item = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.record({ content: fc.string({ unit: "binary" }) }));
  const added = fc.array(item, { maxLength: 40, size: "max" });
  const edit = fc.record({ at: fc.nat(60), removed: fc.nat(3), added, isFrozen: fc.boolean() });
  const fields = fc.dictionary(
    fc.string({ maxLength: 3 }),
    fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constant(undefined)),
  );
  const property = fc.property(fc.array(edit), fields, fields, (edits, before, after) => {
    let messages: unknown[] = [];
    for (const { at, removed, added, isFrozen } of edits) {
      if (isFrozen) freeze(added);
      messages = messages.toSpliced(at, removed, ...added);
      const body = { ...before, messages, ...after };
      expect(encode(body)).toBe(JSON.stringify(body));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("old messages are encoded once, but a caller's own are read anew even if it froze their surface", () => {
  const conversation = () => Array.from({ length: 40 }, () => Object.freeze({ content: [{}] as object[] }));
  const [ours, theirs] = [conversation(), conversation()];
  freeze(ours);
  const firstBlock = (messages: unknown[]) => encodeRequest("openai-chat", { messages })[1];
  expect(firstBlock([...ours, {}])).toBe(firstBlock(ours));

  const body = { messages: theirs };
  encode(body);
  refuseHostedTools("openai-chat", body);
  theirs[0]!.content.push({ image_url: "https://images.test/a.png" });
  expect(encode(body)).toBe(JSON.stringify(body));
  expect(() => refuseHostedTools("openai-chat", body)).toThrow("given by URL");
});
