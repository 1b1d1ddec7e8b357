import * as fc from "fast-check";
import { expect, test } from "vitest";
import { DeltaReceiver } from "../src/channel/delta-receiver.ts";
import { DeltaSender } from "../src/channel/delta-sender.ts";
import type { JsonObject } from "../src/index.ts";

const sizeOf = (body: unknown) => Buffer.byteLength(JSON.stringify(body));

/** Delivers a request as `channelUpstream` does: as a delta, and then whole if the receiver asks for that. */
function link(maxBodyBytes: number) {
  const sender = new DeltaSender("openai-chat");
  const receiver = new DeltaReceiver(maxBodyBytes);
  return (body: JsonObject) =>
    receiver.decode(sender.encode(body, { whole: false })) ?? receiver.decode(sender.encode(body, { whole: true }))!;
}

const text = fc
  .tuple(fc.constantFrom("x", "é", "😀", "\n", "\ud800"), fc.nat(150))
  .map(([unit, count]) => unit.repeat(count));
// A delta between two lists of small numbers is several times the size of either.
const numbers = fc.tuple(fc.nat(2), fc.nat(900)).map(([digit, count]) => Array<number>(count).fill(digit));
const message = fc.record({ content: fc.oneof(text, text, numbers) }, { noNullPrototype: true });
type Change = (messages: object[]) => object[];
const change = fc.oneof(
  {
    weight: 4,
    arbitrary: message.map(
      (added): Change =>
        (messages) => [...messages, added],
    ),
  },
  fc.nat(6).map(
    (kept): Change =>
      (messages) =>
        messages.slice(0, kept),
  ),
  fc.tuple(fc.nat(6), message).map(
    ([at, other]): Change =>
      (messages) =>
        messages.toSpliced(at, 1, other),
  ),
  fc.array(message, { maxLength: 3 }).map(
    (others): Change =>
      () =>
        others,
  ),
);

test("in any series of requests, exactly those over maxBodyBytes are refused", async () => {
  const seen = { refused: 0, accepted: 0 };
  const changes = fc.array(change, { minLength: 1, maxLength: 30, size: "max" });
  await fc.assert(
    fc.property(changes, fc.nat(), fc.constantFrom(-1, 0), (series, pick, slack) => {
      let messages: object[] = [];
      const bodies = series.map((apply) => ({ model: "m", messages: (messages = apply(messages)) }));
      // One request of the series is exactly at the limit, or one byte over it.
      const limit = sizeOf(bodies[pick % bodies.length]) + slack;
      const deliver = link(limit);
      for (const body of bodies) {
        if (sizeOf(body) > limit) {
          expect(() => deliver(body)).toThrow(expect.objectContaining({ code: "request_too_large" }));
          seen.refused++;
          continue;
        }
        const rebuilt = deliver(body);
        expect(JSON.stringify(rebuilt.body)).toBe(JSON.stringify(body));
        expect(rebuilt.bytes).toBeGreaterThanOrEqual(sizeOf(body));
        seen.accepted++;
      }
    }),
    { numRuns: 300 },
  );
  expect(Math.min(seen.refused, seen.accepted)).toBeGreaterThan(300);
});

test("a request within the limit is accepted although its delta is far over it", () => {
  const deliver = link(2000);
  for (const digit of [1, 2]) {
    const body = { input: Array<number>(900).fill(digit) };
    expect(deliver(body).body).toEqual(body);
  }
});

test("a small conversation that starts after a large one counts as its own size", () => {
  const deliver = link(10_000);
  deliver({ model: "m", messages: [{ content: "x".repeat(9000) }] });
  const small = { model: "m", messages: [{ content: "hi" }] };
  expect(deliver(small).bytes).toBe(sizeOf(small));
});
