import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeFrame, transportPair } from "@fairlead/frame-codec";
import { tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { openOutboxTransport } from "../src/directory.ts";
import { listen, runScript, source } from "./support/helpers.ts";

const ack = (n: number) => ({ type: "transport_ack", transport_in_seq: n });
const frameFile = (dir: string, seq: number) => join(dir, "frames", `${String(seq).padStart(20, "0")}.json`);
const head = (dir: string) => readFileSync(join(dir, "head"), "utf8");
const onDisk = (dir: string) =>
  Array.from({ length: Number(head(dir)) }, (_, index) => JSON.parse(readFileSync(frameFile(dir, index + 1), "utf8")));

async function open(dir = tempDir(), options = {}) {
  const [transport, host] = transportPair({ framing: "base64-lines", maxQueuedBytes: 100_000 });
  const outbox = await openOutboxTransport({ path: dir, transport, ...options });
  onTestFinished(() => {
    outbox.destroy();
    return outbox.close();
  });
  return { dir, outbox, host };
}

test("a frame is in its file and under head before it is on the stream", async () => {
  const { dir, outbox, host } = await open(join(tempDir(), "new"));
  expect(head(dir)).toBe("0\n");
  listen(outbox);
  const seen: string[] = [];
  const { frames, closed } = listen(host, () => seen.push(head(dir), readFileSync(frameFile(dir, 1), "utf8")));
  await outbox.send({ type: "hello", absent: undefined });
  await outbox.close();
  await closed;
  expect(frames).toEqual([{ transport_seq: 1, frame: { type: "hello" } }]);
  expect(seen).toEqual(["1\n", '{"transport_seq":1,"frame":{"type":"hello"}}\n']);
  expect(readdirSync(join(dir, "frames"))).toEqual(["00000000000000000001.json"]);
  expect([dir, frameFile(dir, 1)].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});

test("replies precede the ack, a repeat is only acked, and the rest is nacked", async () => {
  const { dir, outbox, host } = await open();
  const runner = listen(outbox, () => void outbox.send({ type: "pong" }));
  const { frames } = listen(host);
  const frame = { type: "ping" };
  const numbered = [1, 1, 3, 0, 1.5, "2", undefined].map((n) => ({ transport_in_seq: n, frame }));
  for (const envelope of [...numbered, { transport_in_seq: 2, frame: [] }, "no object", numbered[0]]) {
    await host.send(envelope);
  }
  await until(() => frames.length === 10);
  const nacks = [3, 0, 1.5, "2", undefined, 2].map((n) => ({
    type: "transport_nack",
    transport_in_seq: n,
    expected_transport_in_seq: 2,
  }));
  const expected = [{ type: "pong" }, ack(1), ack(1), ...nacks, ack(1)];
  expect(frames).toEqual(expected.map((each, index) => ({ transport_seq: index + 1, frame: each })));
  expect([runner.frames, onDisk(dir)]).toEqual([[frame], frames]);
});

test("shutdown is dispatched once its ack is on disk, even if the input ends at once", async () => {
  const { dir, outbox, host } = await open();
  let atDispatch;
  const { closed } = listen(outbox, () => (atDispatch = onDisk(dir)));
  await host.send({ transport_in_seq: 1, frame: { type: "shutdown" } });
  await host.close();
  await closed;
  expect(atDispatch).toEqual([{ transport_seq: 1, frame: ack(1) }]);
});

test("keepalives are neither numbered nor stored", async () => {
  const { dir, outbox, host } = await open(tempDir(), { keepaliveMs: 5 });
  const { frames } = listen(host);
  await outbox.send({ type: "transport_keepalive" });
  await until(() => frames.length >= 3);
  expect([frames.slice(0, 3), head(dir)]).toEqual([Array(3).fill({ type: "transport_keepalive" }), "0\n"]);
});

test("a stream that nobody reads holds nothing back", async () => {
  const { dir, outbox, host } = await open();
  listen(outbox);
  for (let n = 0; n < 8; n++) await outbox.send({ type: "big", text: "x".repeat(400_000) });
  await host.send({ transport_in_seq: 1, frame: { type: "ping" } });
  await until(() => head(dir) === "9\n");
  expect(onDisk(dir)[8].frame).toEqual(ack(1));
});

test.each(["", "\n", "1", "-1\n", "1x\n", "2\n", undefined])("a head of %j is refused and left alone", async (text) => {
  const { dir, outbox } = await open();
  await outbox.send({ type: "hello" });
  await until(() => head(dir) === "1\n");
  outbox.destroy();
  if (text === undefined) rmSync(join(dir, "head"));
  else writeFileSync(join(dir, "head"), text);
  await expect(open(dir)).rejects.toMatchObject({ code: "damaged" });
  writeFileSync(join(dir, "head"), "1\n");
  await open(dir);
});

test("a folder that disappears ends the transport with an error", async () => {
  const { dir, outbox } = await open(join(tempDir(), "outbox"));
  const { closed } = listen(outbox);
  rmSync(dir, { recursive: true });
  await outbox.send({ type: "hello" });
  expect(await closed).toMatchObject({ code: "fenced" });
});

test("one runner is admitted, and after a SIGKILL the next goes on with every number", async () => {
  const dir = tempDir();
  const first = runScript(`
    import { stdioTransport } from "@fairlead/frame-codec/node";
    import { openOutboxTransport } from ${source("directory")};
    const outbox = await openOutboxTransport({ path: ${JSON.stringify(dir)}, transport: stdioTransport() });
    outbox.start({ onFrame: () => outbox.send({ type: "llm_request", req_id: 7 }), onError() {}, onClose() {} });`);
  const envelope = { transport_in_seq: 1, frame: { type: "user_message" } };
  first.child.stdin.write(encodeFrame(envelope, "ndjson"));
  await until(() => first.lines.length === 2);
  await expect(open(dir)).rejects.toMatchObject({ code: "locked" });
  expect((await first.kill()).stderr).toBe("");

  const { outbox, host } = await open(dir);
  expect([outbox.lastRequestId, outbox.lastInboundSeq]).toEqual([7, 1]);
  const [runner, { frames }] = [listen(outbox), listen(host)];
  await host.send(envelope);
  await until(() => frames.length === 1);
  expect([runner.frames, frames]).toEqual([[], [{ transport_seq: 3, frame: ack(1) }]]);
});
