import { PassThrough } from "node:stream";
import { setImmediate as tick } from "node:timers/promises";
import { until } from "@fairlead/testkit";
import * as fc from "fast-check";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import {
  type ChannelOptions,
  createChannel,
  defineMessage,
  defineRequest,
  type FrameError,
  type Transport,
  transportPair,
} from "../src/index.ts";
import { streamTransport } from "../src/node.ts";
import { webTransport } from "../src/web.ts";

const note = defineMessage("note", z.object({ text: z.string() }));
const count = defineRequest({
  request: defineMessage("count", z.object({ to: z.int() })),
  chunk: defineMessage("counted", z.object({ n: z.int() })),
  reply: defineMessage("count_done", z.object({ total: z.int() })),
  window: 4,
});
const never = () => new Promise<never>(() => {});

function open(transport: Transport, options?: ChannelOptions) {
  const channel = createChannel(transport, options);
  onTestFinished(() => transport.destroy());
  return channel;
}

function connect(options?: ChannelOptions, pair = transportPair()) {
  return [open(pair[0], options), open(pair[1], options)] as const;
}

/** A channel whose peer is driven frame by frame. */
function withRawPeer(options?: ChannelOptions) {
  const [ours, peer] = transportPair();
  const received: unknown[] = [];
  const errors: FrameError[] = [];
  peer.start({ onFrame: (frame) => received.push(frame), onError() {}, onClose() {} });
  return { channel: open(ours, { onError: (error) => errors.push(error), ...options }), peer, received, errors };
}

afterEach(() => void vi.useRealTimers());

describe.each<[string, () => [Transport, Transport]]>([
  ["memory", () => transportPair({ framing: "length-prefix" })],
  [
    "Node streams",
    () => {
      const [a, b] = [new PassThrough(), new PassThrough()];
      return [streamTransport({ readable: a, writable: b }), streamTransport({ readable: b, writable: a })];
    },
  ],
  [
    "web streams",
    () => {
      const [a, b] = [new TransformStream(), new TransformStream()];
      return [
        webTransport({ readable: a.readable, writable: b.writable }),
        webTransport({ readable: b.readable, writable: a.writable }),
      ];
    },
  ],
])("over %s", (_name, pair) => {
  test("streams that run at once, both ways, each get their own chunks", async () => {
    const ends = connect({}, pair());
    for (const end of ends) {
      end.handle(count, async ({ to }, { push }) => {
        for (let n = 0; n < to; n++) await push({ n: to * 100 + n });
        return { total: to };
      });
    }
    const calls = fc.array(
      fc.record({ to: fc.nat(20), from: fc.nat(1), isSlow: fc.boolean(), readsChunks: fc.boolean() }),
    );
    await fc.assert(
      fc.asyncProperty(calls, async (plan) => {
        await Promise.all(
          plan.map(async ({ to, from, isSlow, readsChunks }) => {
            if (!readsChunks) return expect(await ends[from]!.request(count, { to })).toEqual({ total: to });
            const stream = ends[from]!.stream(count, { to });
            const seen = [];
            for await (const { n } of stream) seen.push(isSlow ? await tick(n) : n);
            expect(seen).toEqual(Array.from({ length: to }, (_, n) => to * 100 + n));
            expect(await stream.reply).toEqual({ total: to });
          }),
        );
      }),
      { numRuns: 25 },
    );
  });

  test("close delivers what was sent, rejects what is pending and aborts the peer's handlers", async () => {
    const [client, server] = connect({}, pair());
    const texts: string[] = [];
    let handlerSignal: AbortSignal | undefined;
    server.on(note, ({ text }) => texts.push(text));
    server.handle(count, (_params, { signal }) => ((handlerSignal = signal), never()));
    const pending = client.request(count, { to: 1 }).catch((error) => error.code);
    for (let n = 0; n < 3; n++) client.post(note, { text: "x".repeat(2 ** 20) });
    await Promise.all([client.close(), client.close()]);
    expect((await server.closed).code).toBe("closed");
    expect([await pending, texts.length, handlerSignal?.aborted]).toEqual(["closed", 3, true]);
    await expect(client.send(note, { text: "" })).rejects.toMatchObject({ code: "closed" });
  });
});

describe("requests", () => {
  test("a reply must match in id and type, and be valid", async () => {
    const { channel, peer, received } = withRawPeer({ controlFrames: false });
    const [first, second] = [channel.request(count, { to: 1 }), channel.request(count, { to: 2 })];
    await peer.send({ type: "other_done", req_id: 1, total: 7 });
    await peer.send({ type: "count_done", req_id: 9, total: 8 });
    await peer.send({ type: "count_done", req_id: 1, total: 1, extra: true });
    await peer.send({ type: "count_done", req_id: 2, total: "2" });
    await expect(second).rejects.toMatchObject({ code: "invalid_frame", message: expect.stringContaining("total") });
    expect(await first).toEqual({ total: 1 });
    await tick();
    expect(received).toEqual([
      { type: "count", req_id: 1, to: 1 },
      { type: "count", req_id: 2, to: 2 },
    ]);
  });

  test("a throw, a missing handler, bad fields and a reply that cannot be sent each reach the caller", async () => {
    const [client, server] = connect();
    await expect(client.request(count, { to: 1 })).rejects.toMatchObject({
      code: "remote_error",
      remoteCode: "unhandled",
    });
    server.handle(count, ({ to }) => {
      if (to === 1) throw Object.assign(new Error("no"), { code: "mine" });
      return { total: Number.NaN };
    });
    await expect(client.request(count, { to: 1 })).rejects.toMatchObject({ message: "no", remoteCode: "mine" });
    await expect(client.request(count, { to: 0.5 })).rejects.toMatchObject({ remoteCode: "invalid_frame" });
    await expect(client.request(count, { to: 2 })).rejects.toMatchObject({ remoteCode: "unencodable" });
  });

  test("abort, a deadline and leaving a stream each abort the handler", async () => {
    const [client, server] = connect();
    const signals: AbortSignal[] = [];
    server.handle(count, async (_params, { signal, push }) => {
      signals.push(signal);
      await push({ n: 0 });
      return never();
    });
    await expect(client.request(count, { to: 1 }, { signal: AbortSignal.abort("early") })).rejects.toBe("early");
    const controller = new AbortController();
    const aborted = client.request(count, { to: 1 }, { signal: controller.signal });
    controller.abort("why");
    await expect(aborted).rejects.toBe("why");
    await expect(client.request(count, { to: 1 }, { timeoutMs: 5 })).rejects.toMatchObject({ code: "timeout" });
    for await (const _chunk of client.stream(count, { to: 1 })) break;
    await until(() => signals.every((signal) => signal.aborted));
    expect(signals).toHaveLength(3);
  });

  test("a flood of requests is refused past the limit", async () => {
    const [client, server] = connect({ maxIncomingRequests: 1 });
    server.handle(count, never);
    client.request(count, { to: 1 }).catch(() => {});
    await expect(client.request(count, { to: 1 })).rejects.toMatchObject({ remoteCode: "queue_full" });
  });

  test("bad frames and a throwing listener are reported, unknown ones ignored, and the channel lives", async () => {
    const { channel, peer, errors } = withRawPeer();
    const texts: string[] = [];
    channel.on(note, ({ text }) => {
      if (text === "throw") throw new Error("oops");
      texts.push(text);
    });
    for (const frame of [
      7,
      { type: "new" },
      { type: "note" },
      { type: "note", text: "throw" },
      { type: "note", text: "ok" },
    ])
      await peer.send(frame);
    await until(() => texts.length);
    expect(errors.map((error) => error.code)).toEqual(["invalid_frame", "invalid_frame", "handler_failed"]);
  });
});

describe("backpressure", () => {
  test("a reader that stops holds back its own handler only", async () => {
    const [client, server] = connect();
    const pushed = new Map<number, number>();
    server.handle(count, async ({ to }, { push }) => {
      for (let n = 1; n <= to; n++) await push({ n }).then(() => pushed.set(to, n));
      return { total: to };
    });
    client.stream(count, { to: 1000 });
    await client.request(count, { to: 100 });
    expect(Object.fromEntries(pushed)).toEqual({ 1000: 4, 100: 100 });
  });

  test("a peer that ignores the window fails its request", async () => {
    const { channel, peer } = withRawPeer();
    const { reply } = channel.stream(count, { to: 9 });
    for (let n = 0; n < 5; n++) await peer.send({ type: "counted", req_id: 1, n });
    await expect(reply).rejects.toMatchObject({ code: "queue_full" });
  });

  test("a peer that does not read stalls send, then overflows the queue, and cannot stall close", async () => {
    const transport = streamTransport(
      { readable: new PassThrough(), writable: new PassThrough() },
      { maxQueuedBytes: 2 ** 20 },
    );
    const channel = open(transport, { drainTimeoutMs: 5 });
    const send = () =>
      channel.send(note, { text: "x".repeat(600_000) }).then(
        () => "sent",
        (error) => error.code,
      );
    const stalled = [send(), send()];
    expect(await send()).toBe("queue_full");
    await channel.close();
    expect(await Promise.all(stalled)).toEqual(["closed", "closed"]);
  });

  test("a posted frame that cannot be sent closes the channel with the cause", async () => {
    const [client] = connect({}, transportPair({ maxFrameBytes: 32 }));
    client.post(note, { text: "x".repeat(32) });
    expect((await client.closed).code).toBe("frame_too_large");
  });
});

test("keepalives hold an idle channel open, silence closes it, and no timer is left", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const [watcher, peer] = connect();
  watcher.configure({ deadAfterMs: 1000 });
  peer.configure({ keepaliveMs: 300 });
  for (let step = 0; step < 50; step++) await tick(vi.advanceTimersByTime(100));
  expect(watcher.signal.aborted).toBe(false);
  peer.configure({ keepaliveMs: undefined });
  vi.advanceTimersByTime(1250);
  expect((await watcher.closed).code).toBe("peer_dead");
  expect(vi.getTimerCount()).toBe(0);
});
