import { forkSession, subagentTool } from "@fairlead/live-session/host";
import { SpanKind, SpanStatusCode } from "@opentelemetry/api";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, test } from "vitest";
import { type TraceOptions, traceSession } from "../src/otel.ts";
import { call, own, setUp } from "./support/set-up.ts";

async function spansOf(store, name: string, options: Partial<TraceOptions> = {}) {
  const exporter = new InMemorySpanExporter();
  const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  await traceSession(store, name, { tracer: provider.getTracer("test"), ...options });
  await provider.forceFlush();
  return exporter.getFinishedSpans();
}

test("a run is one trace across two hosts, with its sub-agent inside, and has content only if asked", async () => {
  const usage = { inputTokens: 10, cacheReadTokens: 5, outputTokens: 2 };
  const script = [
    { ...call("pay", { sum: 77_777 }), usage },
    call("task", { prompt: "PART" }),
    "CHILD",
    "ANSWER",
    "next",
  ];
  const { open, store, stored, pay } = await setUp(script);
  const tools = [pay, subagentTool()];
  const first = await open({ name: "s", tools });
  await first.send("QUESTION");
  const [wait] = await first.paused();
  await first.close();
  const second = own(await open({ name: "s", tools }));
  await second.answer(wait!.id, "REASON");
  await second.wait();

  const traced: number[] = [];
  const spans = await spansOf(store, "s", { onTraced: (seq) => void traced.push(seq) });
  const nameOf = (id?: string) => spans.find((span) => span.spanContext().spanId === id)?.name;
  expect(spans.map((span) => `${nameOf(span.parentSpanContext?.spanId)} > ${span.name}`)).toEqual([
    "invoke_agent > chat m",
    "invoke_agent > execute_tool pay",
    "invoke_agent > chat m",
    "invoke_agent > chat m",
    "execute_tool task > invoke_agent",
    "invoke_agent > execute_tool task",
    "invoke_agent > chat m",
    "undefined > invoke_agent",
  ]);
  expect(new Set(spans.map((span) => span.spanContext().traceId)).size).toBe(1);
  expect([spans[0]!.kind, spans[1]!.status.code]).toEqual([SpanKind.CLIENT, SpanStatusCode.ERROR]);
  expect(spans[0]!.attributes).toMatchObject({
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "openai",
    "gen_ai.request.model": "m",
    "gen_ai.conversation.id": "s",
    "gen_ai.usage.input_tokens": 15,
    "gen_ai.usage.output_tokens": 2,
    "gen_ai.usage.cache_write.input_tokens": 0,
  });
  const root = spans.at(-1)!;
  expect(root.events.map(({ name }) => name)).toContain("fairlead.host_resumed");
  const asked = (await stored()).find(({ type }) => type === "user_message")!;
  expect(Math.round(root.startTime[0] * 1000 + root.startTime[1] / 1e6)).toBe(asked.at);

  const contentOf = (all: typeof spans) => {
    const text = JSON.stringify(all.map(({ attributes, events, status }) => [attributes, events, status]));
    return ["QUESTION", "77777}", "REASON", "PART", "CHILD", "ANSWER"].filter((word) => text.includes(word));
  };
  expect(contentOf(spans)).toEqual([]);
  expect(contentOf(await spansOf(store, "s", { includesContent: true }))).toHaveLength(6);

  await second.prompt("again");
  expect((await spansOf(store, "s", { after: traced[0] })).map(({ name }) => name)).toEqual(["chat m", "invoke_agent"]);
  await forkSession(store, "s", "copy");
  expect(await spansOf(store, "copy")).toEqual([]);
});
