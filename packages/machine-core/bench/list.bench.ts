// Opening a store and listing its 20 latest runs, with 1,000 and with 100,000 runs stored: of all machines, and of one
// of the four that made them. The runs are recorded through the public API, into SQLite without the sync to disk.
import assert from "node:assert/strict";
import { join } from "node:path";
import { race, report, scratchDir } from "@fairlead/bench";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { defineMachine, openRunStore, type RunFilter } from "../dist/index.js";

const LATEST = 20;
const BATCH = 250;
const REPEATS = 20;
const machines = ["a", "b", "c", "d"].map((name) =>
  defineMachine({ name, intent: "Answers", instructions: "Be brief.", model: "openai/mock" }),
);
const usage = { inputTokens: 9, outputTokens: 1, cacheReadTokens: 0, cacheWriteTokens: 0, totalTokens: 10 };

async function filled(count: number): Promise<string> {
  const dir = scratchDir();
  const store = await openSqliteStore({ path: join(dir, "runs.db"), durability: "process" });
  const runs = await openRunStore({ store });
  for (let done = 0; done < count; done += BATCH * machines.length) {
    const batch = Array.from({ length: BATCH }, () => machines).flat();
    await Promise.all(
      batch.map((machine) => {
        const recorder = runs.begin({ machine, tools: [], input: "A question", session: "bench" });
        recorder.add({ role: "user", content: "A question" });
        recorder.add({ role: "assistant", content: "An answer. ".repeat(20), toolCalls: [] });
        return recorder.finish({ usage, cost: null });
      }),
    );
  }
  await store.close();
  return dir;
}

async function listLatest(dir: string, filter: RunFilter): Promise<number> {
  const start = performance.now();
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const runs = await openRunStore({ path: dir });
    let seen = 0;
    for await (const _summary of runs.list(filter)) if (++seen === LATEST) break;
    assert.equal(seen, LATEST);
    await runs.close();
  }
  return (performance.now() - start) / REPEATS;
}

const [small, large] = [await filled(1000), await filled(100_000)];
for (const [work, filter] of [
  ["Latest runs", {}] as const,
  ["Latest runs of one machine", { machine: "b" }] as const,
]) {
  const ms = await race({ "1,000": () => listLatest(small, filter), "100,000": () => listLatest(large, filter) });
  report({ work: `${work}, 100,000 stored ÷ 1,000`, value: ms["100,000"] / ms["1,000"], atMost: 2, detail: ms });
}
