import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir, until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { says, startRunner } from "./support/plain-host.ts";

/** Reads the runner's frames from the folder alone, as a host whose stream has died does. */
function durableRunner(dir: string, from = { out: 0, in: 0 }) {
  const host = startRunner({ env: { WMO_LIVE_OUTBOX: dir } });
  const cursor = { ...from };
  const head = () => {
    try {
      return Number(readFileSync(join(dir, "head"), "utf8"));
    } catch {
      return 0;
    }
  };
  async function next() {
    await until(() => head() > cursor.out);
    const envelope = JSON.parse(
      readFileSync(join(dir, "frames", `${String(++cursor.out).padStart(20, "0")}.json`), "utf8"),
    );
    expect(envelope.transport_seq).toBe(cursor.out);
    return envelope.frame;
  }
  return {
    host,
    cursor,
    next,
    /** Every frame is written twice. */
    send(frame: unknown) {
      const envelope = { transport_in_seq: ++cursor.in, frame };
      host.send(envelope, envelope);
    },
    async nextOf(type: string) {
      for (;;) {
        const frame = await next();
        if (frame.type === type) return frame;
        expect(frame.type).toBe("transport_ack");
      }
    },
  };
}

async function runOnePrompt(runner: ReturnType<typeof durableRunner>) {
  await runner.nextOf("hello");
  runner.send({ type: "session_start" });
  await runner.nextOf("state");
  runner.send({ type: "user_message", msg_id: "m", text: "hi" });
  expect((await runner.nextOf("state")).status).toBe("running");
  const { req_id, openai_body } = await runner.nextOf("llm_request");
  expect(openai_body.messages.filter(({ role }) => role === "user")).toHaveLength(1);
  runner.send({ type: "llm_response", req_id, completion: says("ok") });
  expect((await runner.nextOf("state")).reason).toBe("completed");
  return req_id;
}

test("a whole session passes with stdout gone and every host frame doubled", async () => {
  const runner = durableRunner(tempDir());
  runner.host.child.stdout.destroy();
  await runOnePrompt(runner);
  runner.send({ type: "shutdown" });
  expect(await runner.host.exit).toEqual([0, null]);
  expect(await runner.next()).toEqual({ type: "transport_ack", transport_in_seq: 4 });
});

test("stdout carries the same envelopes; an answer precedes its ack, and a gap is refused", async () => {
  const { host } = durableRunner(tempDir());
  expect(await host.next()).toMatchObject({ transport_seq: 1, frame: { type: "hello" } });
  host.send(
    { transport_in_seq: 1, frame: { type: "ping", nonce: "n" } },
    { transport_in_seq: 3, frame: { type: "ping" } },
  );
  expect([await host.next(), await host.next(), await host.next()]).toEqual([
    { transport_seq: 2, frame: { type: "pong", nonce: "n" } },
    { transport_seq: 3, frame: { type: "transport_ack", transport_in_seq: 1 } },
    { transport_seq: 4, frame: { type: "transport_nack", transport_in_seq: 3, expected_transport_in_seq: 2 } },
  ]);
});

test("one writer at a time; after a kill the next goes on with every number", async () => {
  const dir = tempDir();
  const first = durableRunner(dir);
  expect(await runOnePrompt(first)).toBe(1);
  const rival = durableRunner(dir).host;
  expect(await rival.exit).toEqual([1, null]);
  await until(() => rival.stderr().includes("locked"));
  first.host.child.kill("SIGKILL");
  await first.host.exit;
  expect(await runOnePrompt(durableRunner(dir, first.cursor))).toBe(2);
});

test("a damaged head is refused", async () => {
  const dir = tempDir();
  writeFileSync(join(dir, "head"), "");
  const { host } = durableRunner(dir);
  expect(await host.exit).toEqual([1, null]);
  await until(() => host.stderr().includes("damaged"));
});
