import { subagentTool } from "@fairlead/live-session/host";
import { until } from "@fairlead/testkit";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, test } from "vitest";
import { traceSession } from "../src/otel.ts";
import { call, own, setUp } from "./support/set-up.ts";

function record() {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer("test");
  const spans = () => exporter.getFinishedSpans();
  return { tracer, spans, names: () => spans().map(({ name }) => name) };
}

test("a run that waits has the spans of its calls so far, and none is sent twice when tracing goes on later", async () => {
  const { open, store } = await setUp([call("pay"), "paid"]);
  const session = own(await open({ name: "s" }));
  await session.send("pay");
  const [wait] = await session.paused();

  const [live, stop] = [record(), new AbortController()];
  const following = traceSession(store, "s", { tracer: live.tracer, follow: true, signal: stop.signal });
  await until(() => live.names().includes("chat m"));
  const batches = record();
  let after = 0;
  const traceBatch = () =>
    traceSession(store, "s", { tracer: batches.tracer, after, onTraced: (seq) => void (after = seq) });
  await traceBatch();
  await traceBatch();
  expect([live.names(), batches.names()]).toEqual([["chat m"], ["chat m", "invoke_agent"]]);

  await session.answer(wait!.id, true);
  await until(() => live.names().includes("invoke_agent"));
  stop.abort();
  await expect(following).rejects.toThrow("aborted");
  expect(live.names()).toEqual(["chat m", "execute_tool pay", "chat m", "invoke_agent"]);
  expect(new Set(live.spans().map((span) => span.spanContext().traceId)).size).toBe(1);

  await traceBatch();
  expect(batches.names().slice(2)).toEqual(live.names().slice(1));
  const roots = batches.spans().filter(({ name }) => name === "invoke_agent");
  expect(roots.map(({ attributes }) => [attributes["fairlead.run.seq"], attributes["fairlead.is_unfinished"]])).toEqual(
    [
      [2, true],
      [2, undefined],
    ],
  );
});

test("a sub-agent that waits has the spans of its calls so far, each sent once", async () => {
  const delegate = call("task", { prompt: "part" });
  const { open, store, pay } = await setUp([delegate, delegate, call("pay"), "paid", "done", "done"]);
  const session = own(await open({ name: "s", tools: [pay, subagentTool()], maxChildDepth: 2 }));
  await session.send("go");
  const [wait] = await session.paused();

  const [live, batches, stop] = [record(), record(), new AbortController()];
  const following = traceSession(store, "s", { tracer: live.tracer, follow: true, signal: stop.signal }).catch(
    () => {},
  );
  let after = 0;
  const traceBatch = () =>
    traceSession(store, "s", { tracer: batches.tracer, after, onTraced: (seq) => void (after = seq) });
  const chats = ({ spans }: typeof live) =>
    spans().flatMap(({ name, attributes }) => (name === "chat m" ? attributes["gen_ai.conversation.id"] : []));
  const family = ["s", "s.call_1", "s.call_1.call_1_1"];
  await traceBatch();
  await traceBatch();
  expect(chats(batches)).toEqual(family);
  await until(() => chats(live).length === 3);

  await session.answer(wait!.id, true);
  await session.wait();
  await until(() => live.spans().some((span) => !span.parentSpanContext));
  stop.abort();
  await Promise.all([following, traceBatch()]);
  const all = [...family, ...family.toReversed()];
  expect([chats(live), chats(batches), live.spans().length]).toEqual([all, all, 12]);
  expect(new Set(live.spans().map((span) => span.spanContext().traceId)).size).toBe(1);
});

test("a sub-agent that never waits has each span sent as its call ends, and once when tracing goes on later", async () => {
  const delegate = call("task", { prompt: "part" });
  const { open, store } = await setUp([delegate, delegate, call("slow"), call("slow"), "done", "done", "done"]);
  const running: (() => void)[] = [];
  const execute = () => new Promise<void>((resolve) => running.push(resolve));
  const tools = [{ name: "slow", description: "", inputSchema: {}, execute }, subagentTool()];
  const session = own(await open({ name: "s", tools, maxChildDepth: 2, approve: undefined }));
  const [live, batches, stop] = [record(), record(), new AbortController()];
  const places = new Map<object, object>();
  const trace = (into: typeof live, options = {}) =>
    traceSession(store, "s", {
      tracer: into.tracer,
      afterInChildren: {},
      ...places.get(into),
      onTraced: (after, afterInChildren) => void places.set(into, { after, afterInChildren }),
      ...options,
    });
  const ended = ({ spans }: typeof live) =>
    spans().flatMap(({ name, attributes }) => (attributes["fairlead.is_unfinished"] ? [] : name));

  const following = trace(live, { follow: true, signal: stop.signal }).catch(() => {});
  await session.send("go");
  await until(() => running.length === 1 && live.names().length === 3);
  await trace(batches);
  running[0]!();
  await until(() => running.length === 2 && live.names().length === 5);
  stop.abort();
  await Promise.all([following, trace(batches)]);
  await trace(batches);
  const soFar = ["chat m", "chat m", "chat m", "execute_tool slow", "chat m"];
  expect([ended(live), ended(batches)]).toEqual([soFar, soFar]);

  running[1]!();
  await session.wait();
  const whole = record();
  for (const into of [live, batches, whole]) await trace(into);
  expect([ended(live), ended(batches), ended(whole).length]).toEqual([ended(whole), ended(whole), 14]);
});
