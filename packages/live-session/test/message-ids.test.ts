import { openMemoryStore } from "@fairlead/durable-outbox";
import { expect, test } from "vitest";
import { setUp } from "./support/harness.ts";

test("a message is accepted once for its id: at the same time, after its run, and on the next host", async () => {
  const { session, open, eventsOf, last } = await setUp(["one", "two"], { name: "s", store: openMemoryStore() });
  const first = session.send("first", { id: "a" });
  expect(await session.send("first", { id: "a" })).toBe("a");
  expect(eventsOf("user_message"), "the repeat waits until the original is durable").toHaveLength(1);
  await first;
  await session.wait();
  await session.send("first", { id: "a" });
  expect(session.status).toBe("idle");

  const next = await open();
  await next.send("first", { id: "a" });
  await next.send("second", { id: "b" });
  await next.wait();
  expect(last()).toEqual(["user: first", "assistant: one", "user: second"]);
  await expect(next.send("third", { id: "" })).rejects.toMatchObject({ code: "invalid_option" });
});
