import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createChannel, defineMessage, defineRequest, transportPair } from "@fairlead/frame-codec";
import { streamTransport } from "@fairlead/frame-codec/node";
import { tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { type Link, type LinkOptions, openLink, openMemoryStore } from "../src/index.ts";
import { openSqliteStore } from "../src/sqlite.ts";
import { listen, numbers, records, runScript, source } from "./support/helpers.ts";

async function open(options: Partial<LinkOptions> = {}) {
  const link = await openLink({ store: openMemoryStore(), name: "link", ...options });
  onTestFinished(() => link.destroy());
  return link;
}

function connect(a: Link, b: Link, options = {}) {
  const [left, right] = transportPair(options);
  a.attach(left);
  b.attach(right);
  return () => left.destroy();
}

test("a channel on top does not notice a reconnect", async () => {
  const events: string[] = [];
  const [a, b] = [await open({ onEvent: ({ type }) => events.push(type) }), await open()];
  const fields = z.object({ n: z.number() });
  const double = defineRequest({ request: defineMessage("double", fields), reply: defineMessage("doubled", fields) });
  const [client, server] = [createChannel(a), createChannel(b)];
  const cut = connect(a, b);
  let calls = 0;
  server.handle(double, ({ n }) => {
    if (++calls === 1) cut();
    return { n: n * 2 };
  });
  const reply = client.request(double, { n: 21 });
  await until(() => events.includes("detached"));
  connect(a, b);
  expect(await reply).toMatchObject({ n: 42 });
  expect([calls, events]).toEqual([1, ["attached", "detached", "attached"]]);
  await client.close();
  expect((await server.closed).cause).toBeUndefined();
});

test("acknowledged frames are trimmed, and a frame is sent as it was at the call", async () => {
  const store = openMemoryStore();
  const [a, b] = [await open({ store }), await open()];
  listen(a);
  const { frames } = listen(b);
  const frame = { n: 1, absent: undefined };
  await a.send(frame);
  frame.n = 2;
  await until(async () => (await records(store, "link")).length === 1);
  connect(a, b);
  await until(async () => (await store.stat("link"))?.trimmed === 1);
  expect(frames).toStrictEqual([{ n: 1 }]);
});

test("a full window holds the sender back, and a full queue refuses", async () => {
  const [a, b] = [await open({ windowFrames: 4, maxQueuedBytes: 1000 }), await open()];
  listen(a);
  const { frames } = listen(b);
  let accepted = 0;
  const sends = [1, 2, 3, 4, "x".repeat(1000)].map((frame) => a.send(frame).then(() => accepted++));
  await expect(a.send(6)).rejects.toMatchObject({ code: "queue_full" });
  expect(accepted).toBe(3);
  connect(a, b);
  await Promise.all(sends);
  await a.drained();
  expect(frames).toHaveLength(5);
});

test("a frame that cannot be sent is refused, and the link goes on", async () => {
  const [a, b] = [await open({ maxFrameBytes: 100 }), await open()];
  listen(a);
  const { frames, closed } = listen(b);
  connect(a, b);
  await expect(a.send(1n)).rejects.toMatchObject({ code: "unencodable" });
  await expect(a.send("x".repeat(100))).rejects.toMatchObject({ code: "frame_too_large" });
  void a.send("last");
  await a.close();
  expect([await closed, frames]).toEqual([undefined, ["last"]]);
  await expect(a.send(1)).rejects.toMatchObject({ code: "closed" });
});

test("a frame that the connection can never carry ends the link", async () => {
  const [a, b] = [await open(), await open()];
  const { closed } = listen(a);
  listen(b);
  connect(a, b, { maxFrameBytes: 500 });
  await a.send("x".repeat(500));
  expect(await closed).toMatchObject({ code: "frame_too_large" });
});

test("both ends report a peer that lost its state", async () => {
  const [a, b, stranger] = [await open(), await open(), await open()];
  const [old, , fresh] = [listen(a), listen(b), listen(stranger)];
  const cut = connect(a, b);
  await until(() => a.isAttached);
  cut();
  await a.send("for b alone");
  connect(a, stranger);
  expect(await old.closed).toMatchObject({ code: "peer_changed" });
  expect(await fresh.closed).toMatchObject({ code: "peer_changed" });
  expect(fresh.frames).toEqual([]);
});

test.each(["sender", "receiver"])("a %s restored from an old backup is reported", async (role) => {
  const [path, backup] = [join(tempDir(), "a.db"), join(tempDir(), "b.db")];
  const peer = await open();
  const { closed } = listen(peer);
  for (const isBackedUp of [true, false]) {
    const store = await openSqliteStore({ path });
    const link = await open({ store });
    listen(link);
    connect(link, peer);
    const sender = role === "sender" ? link : peer;
    await sender.send("frame");
    await sender.drained();
    link.destroy();
    await store.close();
    if (isBackedUp) copyFileSync(path, backup);
  }
  await using store = await openSqliteStore({ path: backup });
  const restored = await open({ store });
  const { closed: restoredClosed } = listen(restored);
  connect(restored, peer);
  expect(await (role === "sender" ? restoredClosed : closed)).toMatchObject({ code: "peer_changed" });
});

test("a frame whose effect failed is delivered again after a reopen", async () => {
  const store = openMemoryStore();
  const [a, b] = [await open(), await open({ store })];
  listen(a);
  const { closed } = listen(b, () => b.acknowledgeAfter(Promise.reject(new Error("no room"))));
  connect(a, b);
  await a.send("work");
  expect(await closed).toMatchObject({ message: "no room" });
  const reopened = await open({ store });
  const { frames } = listen(reopened);
  connect(a, reopened);
  await a.drained();
  expect(frames).toEqual(["work"]);
});

test("closing does not wait for a peer that is away or silent, and says what is unacknowledged", async () => {
  for (const isConnected of [false, true]) {
    const link = await open({ closeTimeoutMs: 20 });
    const { closed } = listen(link);
    if (isConnected) link.attach(transportPair()[0]);
    await link.send(1);
    const drained = link.drained().catch((error) => error.code);
    await expect(link.drained({ signal: AbortSignal.timeout(1) })).rejects.toMatchObject({ name: "TimeoutError" });
    await link.close();
    expect([(await closed)?.message, await drained]).toEqual([expect.stringContaining("unacknowledged: 1"), "closed"]);
  }
});

test("junk is reported, another version is refused, and a second opener fences the first", async () => {
  const store = openMemoryStore();
  const fenced = listen(await open({ store }));
  const link = await open({ store });
  expect(await fenced.closed).toMatchObject({ code: "fenced" });
  const { errors, closed } = listen(link);
  const [near, far] = transportPair();
  link.attach(near);
  listen(far);
  await far.send({ type: "link_data", seq: -1 });
  await far.send({ type: "link_sync", version: 2, from: "x", to: null, ack: 0, sent: 0, poll: false });
  expect(await closed).toMatchObject({ code: "protocol_error" });
  expect(errors).toMatchObject([{ code: "invalid_frame" }]);

  await (await store.openLog("journal")).append(1);
  await expect(openLink({ store, name: "journal" })).rejects.toMatchObject({ code: "damaged" });
});

test("a receiver that is killed again and again has each effect once", async () => {
  const dir = tempDir();
  const [path, socketPath] = [join(dir, "store.db"), join(dir, "s")];
  const link = await open({ windowFrames: 8 });
  const { frames: replies } = listen(link);
  const server = createServer((socket) => link.attach(streamTransport(socket))).listen(socketPath);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  for (const n of numbers(400)) link.send(n).catch(() => {});

  for (const goal of [30, 130, 230, 400]) {
    const receiver = runScript(`
      import { connect } from "node:net";
      import { streamTransport } from "@fairlead/frame-codec/node";
      import { openLink } from ${source("index")};
      import { openSqliteStore } from ${source("sqlite")};
      const store = await openSqliteStore({ path: ${JSON.stringify(path)} });
      const effects = await store.openLog("effects");
      const link = await openLink({ store, name: "link" });
      link.start({
        onFrame(frame) {
          if (link.received > (effects.cursor ?? 0)) link.acknowledgeAfter(effects.appendAll([frame], { cursor: link.received }));
          link.send(frame);
        },
        onError() {},
        onClose() {},
      });
      link.attach(streamTransport(connect(${JSON.stringify(socketPath)})));`);
    await until(() => replies.length >= goal);
    await receiver.kill();
  }
  await using store = await openSqliteStore({ path });
  expect(await records(store, "effects")).toEqual(numbers(400));
  expect(replies).toEqual(numbers(400));
});
