import { expect, test } from "vitest";
import { CurrentSession } from "../src/current-session.ts";
import type { ChatSession, ChatSource } from "../src/source.ts";

/** The model "unknown" fails its check, and those in `broken` fail to open. */
async function setUp(broken: string[] = []) {
  const [steps, lost] = [[] as string[], [] as unknown[]];
  let end = new AbortController();
  async function open(model: string): Promise<ChatSession> {
    if (broken.includes(model)) throw new Error(`${model} cannot be opened`);
    steps.push(`open ${model}`);
    const own = (end = new AbortController());
    return {
      model,
      session: { signal: own.signal, ping: async () => 0 },
      findWindowTokens: async () => (model === "large" ? 1e6 : undefined),
      checkModel: async (next: string) => (next === "unknown" ? Promise.reject(new Error("No such model")) : undefined),
      goOn: (next = model) => open(next),
      pause: async () => (steps.push("pause"), own.abort()),
      [Symbol.asyncDispose]: async () => (steps.push("close"), own.abort()),
    } as unknown as ChatSession;
  }
  const current = await CurrentSession.open({
    source: { open: () => open("first") } as unknown as ChatSource,
    hooks: { onEvent() {}, approve: () => true, signal: new AbortController().signal },
    onLost: (error) => lost.push(error),
  });
  return { current, steps, lost, takeOver: () => end.abort("taken over") };
}

test("a model that fails its check closes nothing, and one that cannot be opened leaves the old one", async () => {
  const { current, steps, lost } = await setUp(["broken"]);
  await expect(current.changeModel("unknown")).rejects.toThrow("No such model");
  await expect(current.changeModel("broken")).rejects.toThrow("cannot be opened");
  await current.changeModel("large");
  expect([steps, lost]).toEqual([["open first", "pause", "open first", "pause", "open large"], []]);
  expect(current.windowTokens).toBe(1e6);
});

test("the session is lost when another takes it, or when it cannot be opened again", async () => {
  const taken = await setUp();
  await taken.current.whileClosed(async () => {});
  taken.takeOver();
  expect(taken.lost).toEqual(["taken over"]);

  const broken: string[] = [];
  const { current, steps, lost } = await setUp(broken);
  await current.whileClosed(async () => broken.push("first"));
  await current[Symbol.asyncDispose]();
  expect([steps, lost]).toEqual([["open first", "pause", "close"], [new Error("first cannot be opened")]]);
});
