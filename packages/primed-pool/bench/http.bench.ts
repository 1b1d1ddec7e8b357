// The pool's cost over the bare SDK call. The model is a mock that answers at once, on loopback in another thread, so
// this is the worst case: a real provider's latency would hide the rest. The bare call sends the very body that the
// pool sent, with a 23 kB context, which the pool encodes only once. The two take turns call by call, since
// over longer rounds the machine's drift is larger than the difference; medians of 2,000 calls each, after as many.
// Cache writes are counted by the mock's model of a prompt cache; no real provider is involved.
import { once } from "node:events";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import Anthropic from "@anthropic-ai/sdk";
import { median, report } from "@fairlead/bench";
import OpenAI from "openai";
import { anthropicRuntime } from "../src/anthropic.ts";
import { createPool, type Runtime } from "../src/index.ts";
import { openaiRuntime } from "../src/openai.ts";
import { startMockProvider } from "../test/support/mock-provider.ts";
import { longSpec } from "../test/support/specs.ts";

const WARMUPS = 2000;
const CALLS = 2000;
const apiKey = "dummy-not-a-key";
const spec = longSpec();

type Connect = (url: string) => { runtime: Runtime; bare(body: unknown): Promise<unknown> };

const sdks: Record<string, Connect> = {
  Anthropic(url) {
    const client = new Anthropic({ apiKey, baseURL: url });
    const bare = (body: unknown) => client.messages.create(body as Anthropic.MessageCreateParamsNonStreaming);
    return { runtime: anthropicRuntime({ model: "mock", apiKey, baseUrl: url }), bare };
  },
  OpenAI(url) {
    const client = new OpenAI({ apiKey, baseURL: `${url}/v1` });
    const bare = (body: unknown) =>
      client.chat.completions.create(body as OpenAI.ChatCompletionCreateParamsNonStreaming);
    return { runtime: openaiRuntime({ model: "gpt-6", apiKey, baseUrl: `${url}/v1` }), bare };
  },
};

/** Returns the body of one of the requests. */
async function burst(name: string, connect: Connect): Promise<unknown> {
  const mock = await startMockProvider({ latencyMs: 20 });
  const pool = createPool({ runtime: connect(mock.url).runtime, maxConcurrent: 100 });
  await Promise.all(Array.from({ length: 100 }, (_, index) => pool.decide(spec, { input: `Ticket ${index}` })));
  const value = mock.requests.filter(({ cacheWrite }) => cacheWrite > 0).length;
  const detail = `${mock.requests.length} requests, ${pool.snapshot().totals.hits} hits`;
  report({
    work: `${name}: cache writes for 100 decisions at once on a new key`,
    value,
    unit: "",
    atLeast: 1,
    atMost: 1,
    detail,
  });
  await pool.close();
  await mock.close();
  return mock.requests[0]?.body;
}

async function alternate(
  calls: Record<"pool" | "SDK", () => Promise<unknown>>,
): Promise<{ pool: number; SDK: number }> {
  const samples = { pool: [] as number[], SDK: [] as number[] };
  for (let round = 0; round < WARMUPS + CALLS; round++) {
    for (const name of round % 2 ? (["pool", "SDK"] as const) : (["SDK", "pool"] as const)) {
      const start = performance.now();
      await calls[name]();
      if (round >= WARMUPS) samples[name].push(performance.now() - start);
    }
  }
  return { pool: median(samples.pool), SDK: median(samples.SDK) };
}

if (isMainThread) {
  const worker = new Worker(import.meta.filename);
  const [url] = (await once(worker, "message")) as [string];
  for (const [name, connect] of Object.entries(sdks)) {
    const body = await burst(name, connect);
    const { runtime, bare } = connect(url);
    const pool = createPool({ runtime });
    const times = await alternate({ pool: () => pool.decide(spec, { input: "Ticket 0" }), SDK: () => bare(body) });
    report({
      work: `${name}: a decision, against the bare SDK call`,
      value: times.pool / times.SDK,
      atMost: 1.25,
      detail: times,
    });
    await pool.close();
  }
  await worker.terminate();
} else {
  parentPort?.postMessage((await startMockProvider({ isRecording: false })).url);
}
