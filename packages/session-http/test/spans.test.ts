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
