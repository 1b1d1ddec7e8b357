import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { onTestFinished } from "vitest";
import {
  defineMachine,
  type MachineDefinition,
  openRunStore,
  type RunStore,
  type RunStoreOptions,
} from "../src/index.ts";

export const basics = { name: "helper", intent: "Helps", instructions: "Be brief.", model: "openai/mock" };
export const machineWith = (extra: Partial<MachineDefinition> = {}) => defineMachine({ ...basics, ...extra });
export const usage = { inputTokens: 10, outputTokens: 5, cacheReadTokens: 0, cacheWriteTokens: 0, totalTokens: 15 };

export function file(name: string, content: string | Buffer, dir = tempDir()) {
  const path = join(dir, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

export async function openStore(options: RunStoreOptions = {}) {
  const store = await openRunStore({ path: join(tempDir(), ".machine"), ...options });
  onTestFinished(store.close);
  return store;
}

export function record(store: RunStore, input: string, output = "Done", machine = machineWith()) {
  const recorder = store.begin({ machine, tools: [], input, session: "s" });
  recorder.add({ role: "user", content: input });
  recorder.add({ role: "assistant", content: output, toolCalls: [] });
  return recorder.finish({ usage, cost: 0.25 });
}

export async function all<T>(items: AsyncIterable<T>) {
  const list: T[] = [];
  for await (const item of items) list.push(item);
  return list;
}
