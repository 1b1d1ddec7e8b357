// One worker takes 31,000 tasks on a real Postgres to an approval. The figures are its growth over the 10,000 that follow
// the first 1,000, and over the last 10,000, which shows whether memory has levelled off.
// To save time, the agent runs in the worker's process and calls its tool without asking a model. Then the built command
// takes 20 tasks to an approval, with pi in a sandboxed runner and a scripted model, and its processes are counted. Linux only.
import { setTimeout as sleep } from "node:timers/promises";
import { report } from "@fairlead/bench";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { openFleet, startWorker } from "@fairlead/fleet";
import { inProcessRunner, openSession } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { descendants, startRig, waitFor } from "../test/support/rig.ts";

const BATCH = 1000;
const rig = await startRig(() => ({ toolCalls: [{ name: "bash", arguments: { command: "true" } }] }));
const { url } = rig.server;
const store = await openPostgresStore({ url });
const fleet = await openFleet({ url, store });
const runner = inProcessRunner(({ callTool }) => ({
  async prompt() {
    await callTool({ name: "work", arguments: {}, id: "work" });
  },
  abort() {},
}));
const options = {
  runner,
  model: "m",
  upstream: httpUpstream({ api: "openai-chat", baseUrl: rig.modelUrl }),
  tools: [{ name: "work", description: "Works", inputSchema: { type: "object" }, execute: () => "done" }],
  approve: () => ({ wait: true }) as const,
} as const;
let [submitted, waiting] = [0, 0];

async function addWaiting(count: number): Promise<{ rss: number; heap: number; processes: number }> {
  for (const goal = submitted + count; submitted < goal; ) {
    await fleet.submit(Array.from({ length: BATCH }, () => ({ name: `t${submitted++}`, text: "work" })));
    await waitFor("the tasks to wait", () => waiting === submitted);
  }
  for (let pass = 0; pass < 3; pass++) await sleep(200).then(() => globalThis.gc?.());
  const { rss, heapUsed, external } = process.memoryUsage();
  return { rss: rss / 1e6, heap: (heapUsed + external) / 1e6, processes: descendants(process.pid).length };
}

async function benchGrowth({ after: lead }: { after: number }): Promise<void> {
  const [before, after] = [await addWaiting(lead - submitted), await addWaiting(10_000)];
  report({
    work: `Memory that 10,000 waiting tasks add to a worker, after the first ${lead.toLocaleString("en")}`,
    value: after.rss - before.rss,
    unit: " MB",
    atMost: 20,
    detail: `live heap ${(after.heap - before.heap).toFixed(1)} MB more; ${after.processes - before.processes} processes more`,
  });
}

try {
  const worker = await startWorker({
    url,
    store,
    concurrency: 32,
    pollMs: 20,
    open: (task) => openSession({ ...task, ...options }),
    onEvent: (event) =>
      event.type === "task_waiting" ? waiting++ : event.type === "task_started" || console.error(event),
  });
  await benchGrowth({ after: BATCH });
  await benchGrowth({ after: 21_000 });
  await worker.close();

  const command = await rig.startWorker(4);
  await rig.submit(
    Array.from({ length: 20 }, (_, index) => `real${index}`),
    "--ask-later",
  );
  await waitFor(
    "the tasks to wait",
    () => command.seen.events.filter(({ type }) => type === "task_waiting").length === 20,
  );
  report({
    work: "Processes below a worker of 4 slots, with 20 more tasks waiting",
    value: descendants(command.child.pid).length,
    unit: "",
    atMost: 0,
  });
} finally {
  await fleet.close();
  await store.close();
  await rig.close();
}
