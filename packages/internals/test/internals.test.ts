import { getEventListeners } from "node:events";
import { runInNewContext } from "node:vm";
import { captureWarnings } from "@fairlead/testkit";
import { expect, test, vi } from "vitest";
import { abortable, abortableOpening, messageOf, notify, resolveReference } from "../src/index.ts";

test("a wait ends on a signal that was already aborted, and on one that aborts later", async () => {
  const never = new Promise(() => {});
  await expect(abortable(never, AbortSignal.abort("early"))).rejects.toBe("early");
  const controller = new AbortController();
  const waiting = abortable(never, controller.signal);
  controller.abort("late");
  await expect(waiting).rejects.toBe("late");
});

test("a wait that has settled leaves no listener", async () => {
  const { signal } = new AbortController();
  expect(await abortable(Promise.resolve(1), signal)).toBe(1);
  await expect(abortable(Promise.reject(new Error("own")), signal)).rejects.toThrow("own");
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

test("what opens after its caller has left is closed", async () => {
  const close = vi.fn(async () => {});
  const opening = Promise.withResolvers<{ close: typeof close }>();
  await expect(abortableOpening(opening.promise, AbortSignal.abort("gone"))).rejects.toBe("gone");
  opening.resolve({ close });
  await vi.waitFor(() => expect(close).toHaveBeenCalledOnce());
});

test.each([
  [new Error("plain"), "plain"],
  ["text", "text"],
  [undefined, "undefined"],
  [{ message: "copy" }, "copy"],
  [runInNewContext('new Error("foreign")'), "foreign"],
  [new AggregateError([new Error("first"), new Error("second")]), "first"],
  [new AggregateError([new Error("first")], "own"), "own"],
  [Object.create(null), "A value with no text was thrown"],
])("whatever is thrown has a message (%#)", (thrown, message) => {
  expect(messageOf(thrown)).toBe(message);
});

test("a listener's throw or rejection is a warning that keeps the cause", async () => {
  const warnings = captureWarnings();
  const cause = new Error("broke");
  notify(
    () => {
      throw cause;
    },
    { type: "now" },
  );
  notify(() => Promise.reject(cause), { type: "later" });
  await vi.waitFor(() =>
    expect(warnings).toMatchObject([
      { name: "FairleadListenerWarning", message: 'A listener failed on "now": broke', cause },
      { message: 'A listener failed on "later": broke', cause },
    ]),
  );
});

test.each([
  ["#/$defs/a~1b~0/0", 1],
  ["#/$defs/100%25", 2],
  ["#/$defs/100%", 2],
  ["#/$defs/constructor", undefined],
  ["other.json#/$defs", undefined],
])("the reference %s leads to %s", (reference, target) => {
  expect(resolveReference(reference, { $defs: { "a/b~": [1], "100%": 2 } })).toBe(target);
});
