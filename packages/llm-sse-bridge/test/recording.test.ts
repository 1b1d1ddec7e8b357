import { appendFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { record, replay } from "../src/index.ts";
import { APIS, ask, KEY, relay, scripted } from "./support.ts";

test.each(APIS)(
  "%s: replies and failures replay as they were, in any order, and the key is not in the file",
  async (api) => {
    const path = join(tempDir(), "calls.jsonl");
    const { model, upstream } = await scripted(api, [
      { text: "one €", toolCalls: [{ name: "f" }] },
      "two",
      { error: { status: 429, message: `Slow down, ${KEY}` }, headers: { "retry-after": "3" } },
      { text: "x".repeat(99), cut: true },
    ]);
    const bodies = [
      ask(api),
      ask(api, { stream: false }),
      ask(api, {}, "3"),
      ask(api, {}, "4"),
      ask(api, { mcp_servers: [{}] }),
    ];
    const outcome = ({ response, text, error }) => [response.status, text, error?.code, error?.retryAfterMs];
    const recording = record(upstream, { path });
    const live: unknown[] = [];
    for (const body of bodies) live.push(outcome(await relay(recording, body)));
    await model.close();

    const replaying = await replay({ path });
    for (const at of [4, 1, 0, 3, 2]) expect(outcome(await relay(replaying, bodies[at]))).toEqual(live[at]);
    expect((await relay(replaying)).error.message).toContain("All 5 calls");
    expect(readFileSync(path, "utf8")).not.toContain(KEY);
    expect(statSync(path).mode & 0o777).toBe(0o600);
  },
);

test("a request that does not match says where it differs", async () => {
  const [api, path] = ["openai-chat" as const, join(tempDir(), "calls.jsonl")];
  const { upstream } = await scripted(api, ["one", "two"]);
  const took = (ms: number) => ask(api, { prompt_cache_key: `${Math.random()}` }, `${"=".repeat(500)} took ${ms} ms`);
  await relay(record(upstream, { path }), took(12));
  await relay(record(upstream, { path, append: true }), took(14));

  const replaying = await replay({ path });
  const { error } = await relay(replaying, took(13));
  expect(error).toMatchObject({ code: "replay_mismatch", retryable: false });
  expect(error.message).toMatch(
    /call 1 of .* at messages\[0]\.content: recorded "…=+ took 12 ms", got "…=+ took 13 ms"$/,
  );
  expect((await relay(replaying, took(14))).reply.text).toBe("two");
  expect((await relay(await replay({ path, match: "order" }), took(13))).reply.text).toBe("one");
});

test("a file that cannot be written or read is named", async () => {
  const path = join(tempDir(), "calls.jsonl");
  const { upstream } = await scripted("openai-chat", ["one"]);
  expect(() => record(upstream, { path: join(path, "x") })).toThrow("Cannot write the recording");
  await expect(replay({ path })).rejects.toThrow("ENOENT");
  writeFileSync(path, "");
  await expect(replay({ path })).rejects.toThrow("holds no calls");
  await relay(record(upstream, { path }));
  appendFileSync(path, '{"api":"openai-chat"');
  await expect(replay({ path })).rejects.toThrow("line 2");
});

test("a file that was there is made private, and a line that a kill tore is dropped before more are added", async () => {
  const path = join(tempDir(), "calls.jsonl");
  const { upstream } = await scripted("openai-chat", ["one", "two"]);
  writeFileSync(path, "", { mode: 0o644 });
  await relay(record(upstream, { path }));
  expect(statSync(path).mode & 0o777).toBe(0o600);
  appendFileSync(path, '{"api":"openai-chat","requ');
  await relay(record(upstream, { path, append: true }));
  const replaying = await replay({ path });
  expect([(await relay(replaying)).reply.text, (await relay(replaying)).reply.text]).toEqual(["one", "two"]);
});

test("an error whose code is from a later release keeps its message, and is still retried", async () => {
  const path = join(tempDir(), "calls.jsonl");
  const { upstream } = await scripted("openai-chat", [{ text: "x".repeat(99), cut: true }]);
  const { error } = await relay(record(upstream, { path }));
  writeFileSync(path, readFileSync(path, "utf8").replace(`"code":"${error.code}"`, '"code":"brand_new"'));
  const replayed = await relay(await replay({ path }));
  expect(replayed.error).toMatchObject({ code: "host_failed", message: error.message, retryable: true });
});
