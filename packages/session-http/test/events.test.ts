import { setImmediate as tick } from "node:timers/promises";
import { deleteSession, type SessionEvent } from "@fairlead/live-session/host";
import { until } from "@fairlead/testkit";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createSessionClient } from "../src/client.ts";
import { call, seqs, setUp, takeUntil, writeJournal } from "./support/set-up.ts";

const get = (path: string, headers = {}) =>
  new Request(`http://localhost${path}`, { headers: { authorization: "ada", ...headers } });
const idsIn = (text: string) => Array.from(text.matchAll(/^id: (\d+)$/gm), ([, id]) => Number(id));
const says = (text: string) => (event: SessionEvent) => event.type === "user_message" && event.text === text;

test("deltas come between the stored events, with no id, also from a session that is opened later", async () => {
  const { start, open, stored } = await setUp(["one", { text: "a longer reply", chunkChars: 3, chunkDelayMs: 2 }]);
  await using earlier = await open({ name: "s" });
  await earlier.prompt("first");
  await earlier.close();
  const after = (await stored()).at(-1)!.seq;
  const { client, raw } = await start();
  const response = await raw("/sessions/s/events?after=0", { headers: { "last-event-id": String(after) } });
  await client.send("s", "second");
  let text = "";
  for await (const piece of response.body!.pipeThrough(new TextDecoderStream()))
    if (/"type":"result".*\n\n/.test((text += piece))) break;
  const events = Array.from(text.matchAll(/^data: (.*)$/gm), ([, json]) => JSON.parse(json!));
  expect(events.filter((event) => "seq" in event)).toEqual((await stored()).filter(({ seq }) => seq > after));
  expect(idsIn(text)).toEqual(seqs(events));
  const beforeReply = events.slice(
    0,
    events.findIndex(({ type }) => type === "model_reply"),
  );
  expect(beforeReply.flatMap((event) => (event.type === "text_delta" ? event.text : [])).join("")).toBe(
    "a longer reply",
  );
});

test("whenever followers join, and from wherever, each gets every later event once", async () => {
  const { start, store, stored } = await setUp();
  const { handler } = await start();
  const client = createSessionClient({ url: "http://localhost", token: "ada", fetch: handler.fetch });
  const step = fc.oneof(fc.constantFrom("say", "long", "note", "tick"), fc.nat(3), fc.constant(1000));
  let sessions = 0;
  let followed = 0;
  const property = fc.asyncProperty(fc.array(step, { maxLength: 40, size: "max" }), async (steps) => {
    const name = `s${sessions++}`;
    const journal = await writeJournal(store, name);
    const followers: { after: number; seen: Promise<SessionEvent[]> }[] = [];
    let head = 1;
    for (const one of steps) {
      if (one === "tick") await tick();
      else if (one === "note") head = await journal.note();
      else if (typeof one === "string") head = await journal.say(one === "long" ? "x".repeat(40_000) : "");
      else {
        const after = Math.max(0, head - one);
        followers.push({ after, seen: takeUntil(client.events(name, { after }), says("last")) });
      }
    }
    await journal.say("last");
    const all = seqs(await stored(name));
    for (const { after, seen } of followers) expect(seqs(await seen)).toEqual(all.filter((seq) => seq > after));
    followed += followers.length;
  });
  await fc.assert(property, { numRuns: 30 });
  expect(followed).toBeGreaterThan(30);
});

test("the client goes on through a restart, and a message sent meanwhile arrives once", async () => {
  const { start, stored, count } = await setUp([call("pay"), "paid", "more"]);
  const first = await start();
  const { client } = first;
  await client.create({ name: "s", message: "pay" });
  const changes: boolean[] = [];
  const events = client.events("s", { onConnection: ({ isConnected }) => changes.push(isConnected) });
  const followed = takeUntil(events, "result");
  const { waits } = await first.reaches("waiting");
  await until(() => changes.length === 1);
  await first.close();
  const sent = client.send("s", "meanwhile");
  await until(() => changes.length === 2);
  await start({}, first.port);
  await sent;
  await client.answer("s", waits[0]!.id, true);
  const seen = seqs(await followed);
  expect(seen).toEqual(seqs(await stored()).slice(0, seen.length));
  expect([changes, await count("user_message")]).toEqual([[true, false, true], 2]);
});

test("leaving a stream is no disconnection", async () => {
  const { start, store } = await setUp();
  await writeJournal(store, "s");
  const [leave, changes] = [new AbortController(), [] as unknown[]];
  const { client } = await start();
  const events = client.events("s", { after: 1, signal: leave.signal, onConnection: (change) => changes.push(change) });
  const next = events.next();
  await until(() => changes.length > 0);
  leave.abort(new Error("left"));
  await expect(next).rejects.toThrow("left");
  expect(changes).toEqual([{ isConnected: true }]);
});

test("the client leaves a stream that has gone silent, and drops an event that is cut short", async () => {
  const bodies = ['id: 1\ndata: {"seq":1}\n\nid: 2\ndata: {"se', 'id: 2\ndata: {"seq":2,"type":"result"}\n\n'];
  const urls: string[] = [];
  const fetch = async ({ url }: Request) =>
    new Response(new ReadableStream({ start: (stream) => stream.enqueue(Buffer.from(bodies[urls.push(url) - 1]!)) }));
  const client = createSessionClient({ url: "http://localhost/", fetch, silenceMs: 20 });
  expect(seqs(await takeUntil(client.events("s"), "result"))).toEqual([1, 2]);
  expect(urls[1]).toBe("http://localhost/sessions/s/events?after=1");
});

test("a reader that has stopped is dropped between events, while another gets all, a huge event too", async () => {
  const { start, store, stored } = await setUp();
  const journal = await writeJournal(store, "s");
  const { handler, client } = await start({ maxUnreadBytes: 100_000, maxStreams: 2 });
  const stalled = await handler.fetch(get("/sessions/s/events", { "last-event-id": "1" }));
  const followed = takeUntil(client.events("s"), says("last"));
  for (let index = 0; index < 20; index++) await journal.say("x".repeat(index === 10 ? 2 ** 20 : 30_000));
  await journal.say("last");
  expect(seqs(await followed)).toEqual(seqs(await stored()));
  expect(await stalled.text()).toBe("");
});

test("readers that are behind share one copy of a large event, wherever they began", async () => {
  const { start, store } = await setUp();
  const journal = await writeJournal(store, "s");
  await journal.say();
  await journal.note();
  const large = await journal.say("x".repeat(600_000));
  const last = await journal.say("last");
  const { handler } = await start();
  const copies = new Set<Uint8Array>();
  for (const after of [0, 1, 2, 3]) {
    const reader = (await handler.fetch(get(`/sessions/s/events?after=${after}`))).body!.getReader();
    const ids: number[] = [];
    while (!ids.includes(last)) {
      const { value } = await reader.read();
      ids.push(...idsIn(Buffer.from(value!).toString()));
      if (value!.length > 600_000) copies.add(value!);
    }
    expect(ids).toEqual([1, 2, large, last].filter((seq) => seq > after));
  }
  expect(copies.size).toBe(1);
});

test("the client stops at a refusal from whatever stands in front of the handler", async () => {
  const html = { "content-type": "text/html" };
  const codes = { 200: "invalid_option", 403: "forbidden", 404: "not_found", 405: "invalid_option", 413: "too_large" };
  for (const [status, code] of Object.entries(codes)) {
    const fetch = async () => new Response("<p>Sign in", { status: Number(status), headers: html });
    const client = createSessionClient({ url: "http://localhost", fetch });
    await expect(client.events("s").next()).rejects.toMatchObject({ code });
    await expect(client.list()).rejects.toMatchObject({ code });
  }
});

test("the client repeats a message whose reply is cut short, under the same id", async () => {
  const ids: string[] = [];
  async function fetch(request: Request) {
    const { id } = await request.json();
    if (ids.push(id) > 1) return Response.json({ id });
    return new Response(new ReadableStream({ pull: (stream) => stream.error(new TypeError("terminated")) }));
  }
  const { id } = await createSessionClient({ url: "http://localhost", fetch }).send("s", "hi");
  expect(ids).toEqual([id, id]);
});

test("streams are limited, get heartbeats, and end with their client, their session or the handler", async () => {
  const { start, store } = await setUp();
  await writeJournal(store, "s");
  await writeJournal(store, "t");
  const { handler, raw, client, warnings } = await start({ maxStreams: 1, heartbeatMs: 5 });
  expect((await raw("/sessions/s/events?after=2")).status).toBe(400);
  expect((await raw("/sessions/s/events", { method: "HEAD" })).status).toBe(200);
  const first = await raw("/sessions/s/events?after=1");
  expect((await raw("/sessions/s/events")).status).toBe(429);
  let text = "";
  for await (const piece of first.body!.pipeThrough(new TextDecoderStream())) if ((text += piece).length >= 9) break;
  expect(text).toMatch(/^(:\n\n)+$/);

  const events = client.events("s");
  await events.next();
  await deleteSession(store, "s");
  await expect(events.next()).rejects.toMatchObject({ code: "not_found" });

  const last = await handler.fetch(get("/sessions/t/events"));
  await handler.close();
  expect([last.status, await last.text(), (await raw("/sessions")).status, warnings]).toEqual([200, "", 503, []]);
});
