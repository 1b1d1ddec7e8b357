// A parent and two children, each of which needs an approval, while the parent also asks a question. Two answers race
// for each wait. The host behaves as a fleet's worker does: it leaves when the session waits, and comes back only for a
// new answer, or after its own death. So a wake-up that is lost leaves the session stuck.
import assert from "node:assert/strict";
import { setTimeout as sleep, setImmediate as tick } from "node:timers/promises";
import { openMemoryStore, type Store } from "@fairlead/durable-outbox";
import { functionUpstream } from "@fairlead/llm-sse-bridge";
import {
  answerWait,
  inProcessRunner,
  inspectSession,
  listSessions,
  openSession,
  readSession,
  type SessionError,
  type StoredEvent,
  subagentTool,
  type Wait,
} from "../../src/host.ts";
import { piAgent } from "../../src/pi.ts";
import { randomSource } from "./simulation.ts";
import { tool } from "./tools.ts";

export interface FamilySchedule {
  seed: number;
  /** The steps at which the host dies: either side of a write to the store or of a tool's effect, or a model call. */
  crashes: number[];
  /** A guard to take away, to show that the checks can fail. */
  without?: "fencing of answers" | "reading answers on opening" | "children's journals";
}

const NAMES = ["root", "a", "b"];
const TOKENS = 10;

/** Throws if a promise was broken. Gives the number of steps. */
export async function simulateFamily({ seed, crashes, without }: FamilySchedule): Promise<number> {
  const random = randomSource(seed);
  const disk = openMemoryStore();
  const effects: string[] = [];
  const accepted = new Map<string, unknown[]>();
  const racing = new Map<string, Promise<unknown>>();
  let [steps, wakeUps] = [0, 1];

  /** With no fencing, each writer takes the log for empty. */
  const outside: Store =
    without === "fencing of answers"
      ? storeWith(disk, {
          read: (name, options) => disk.read(name.startsWith("wait/") ? "nothing" : name, options),
          async openLog(name) {
            const log = await disk.openLog(name);
            return {
              head: 0,
              append: (record: unknown) => log.append(record).catch(() => 1),
              close: () => log.close(),
            } as never;
          },
        })
      : disk;

  async function answer(id: string, given: unknown, moment: Promise<unknown>): Promise<void> {
    await moment;
    try {
      await answerWait(outside, "root", id, given);
      accepted.set(id, [...(accepted.get(id) ?? []), given]);
      wakeUps++;
    } catch (error) {
      if ((error as SessionError).code !== "already_answered") throw error;
    }
  }

  /** A dead host cannot write, call the model or run a tool. */
  async function host(): Promise<void> {
    const death = new AbortController();
    const live = (): void => {
      if (!death.signal.aborted && crashes.includes(++steps)) death.abort(new Error("the host is dead"));
      death.signal.throwIfAborted();
    };
    const step = async <Result>(act: () => Promise<Result>): Promise<Result> => {
      live();
      const result = await act();
      live();
      return result;
    };
    const answeredBefore = new Set(
      (await disk.list({ prefix: "wait/" })).flatMap(({ name, head }) => (head ? name : [])),
    );
    const store = storeWith(disk, {
      read(name, options) {
        const isHidden =
          (without === "reading answers on opening" && answeredBefore.has(name)) ||
          (without === "children's journals" && name.startsWith("session/root."));
        return disk.read(isHidden ? "nothing" : name, options);
      },
      delete: (name) => step(() => disk.delete(name)),
      async openLog(name) {
        const log = await step(() => disk.openLog(name));
        const appendAll: typeof log.appendAll = (records, options) => step(() => log.appendAll(records, options));
        return { head: log.head, signal: log.signal, appendAll, close: () => log.close() } as never;
      },
    });
    const session = await openSession({
      name: "root",
      store,
      runner: inProcessRunner(piAgent()),
      model: "m",
      upstream: functionUpstream({
        api: "openai-chat",
        complete: ({ body }) => step(async () => reply(body.messages as never)),
      }),
      approve: ({ name }) => name !== "pay" || { wait: true },
      tools: [
        subagentTool(),
        tool("pay", ({ who }) => step(async () => (effects.push(String(who)), await tick(), "paid")), {
          parallel: true,
        }),
        tool("ask", async (_input, { waitFor }) => (await waitFor({ kind: "question" })).answer, { readOnly: true }),
      ],
      onEvent(event) {
        // The guard for answers that come while there is no host is needed only if none comes sooner.
        if (event.type === "wait_opened" && event.kind !== "child" && without !== "reading answers on opening")
          race(event);
      },
    }).catch((error) => (death.signal.aborted ? undefined : Promise.reject(error)));
    let waits: Wait[] = [];
    try {
      await session?.send("root", { id: "first" });
      waits = (await session?.paused({ signal: death.signal })) ?? [];
    } catch (error) {
      if (!death.signal.aborted) throw error;
    }
    await session?.close();
    for (const wait of waits) race(wait);
    if (death.signal.aborted) wakeUps++;
  }

  function race({ id, kind }: { id: string; kind: string }): void {
    const answers = kind === "approval" ? [true, "no", true] : ["yes", "no", "yes"];
    if (racing.has(id)) return;
    // Some come at the same instant. Some come before the host has left, and some after.
    const moments = [sleep(random() * 80), sleep(random() * 80)];
    racing.set(id, Promise.all(answers.map((given) => answer(id, given, moments[Math.floor(random() * 2)]!))));
  }

  while (wakeUps > 0) {
    wakeUps = 0;
    await host();
    if (wakeUps === 0) await Promise.all(racing.values());
  }

  assert.deepEqual(effects, [...new Set(effects)], "a tool ran twice");
  for (const answers of accepted.values()) assert.equal(new Set(answers).size, 1, "two answers were accepted");
  const root = await inspectSession(disk, "root");
  assert.equal(root?.status, "idle", "a wake-up was lost");
  assert.equal(accepted.size, NAMES.length + 1);
  const family = await listSessions(disk);
  assert.deepEqual(
    family.map(({ lastReason }) => lastReason),
    NAMES.map(() => "completed"),
    "a child is unfinished, or began twice",
  );
  let replies = 0;
  for (const { name } of family) {
    const events = await Array.fromAsync(readSession(disk, name));
    const all = <Type extends StoredEvent["type"]>(type: Type) =>
      events.filter((event) => event.type === type) as Extract<StoredEvent, { type: Type }>[];
    assert.equal(all("user_message").length, 1, "a child began twice");
    assert.deepEqual(all("warning"), []);
    assert.deepEqual(
      all("wait_settled")
        .map(({ id }) => id)
        .sort(),
      all("wait_opened")
        .map(({ id }) => id)
        .sort(),
    );
    replies += all("model_reply").length;
    for (const { callId, name: called, arguments: input } of all("tool_call")) {
      const { content } = all("tool_result").find((result) => result.callId === callId)!;
      if (called === "ask") assert.equal(content, accepted.get(`${callId}.1`)?.[0]);
      if (called !== "pay") continue;
      const isAllowed = accepted.get(callId)?.[0] === true;
      assert.match(content, isAllowed ? /^(paid|outcome unknown)/ : /did not allow this call: no/);
      if (!String(content).startsWith("outcome")) assert.equal(effects.includes(String(input.who)), isAllowed);
    }
  }
  assert.equal(replies, 2 * NAMES.length, "a journalled model call was repeated");
  assert.equal(root.usage.inputTokens, TOKENS * replies, "the family's usage is not the sum of its replies");
  return steps;
}

function storeWith(store: Store, changes: Partial<Store>): Store {
  const { read, stat, list, openLog } = store;
  const bound = Object.entries({ read, stat, list, openLog, delete: store.delete }).map(([name, method]) => [
    name,
    method.bind(store),
  ]);
  return { ...Object.fromEntries(bound), ...changes };
}

function reply(messages: { role: string; content: unknown }[]): object {
  const who = JSON.stringify(messages.find(({ role }) => role === "user")!.content).match(/"(root|a|b)"/)![1];
  let wanted: [string, object][] = [["pay", { who }]];
  if (who === "root") wanted.push(["task", { prompt: "a" }], ["ask", {}], ["task", { prompt: "b" }]);
  if (messages.some(({ role }) => role === "tool")) wanted = [["submit", { answer: "done" }]];
  const tool_calls = wanted.map(([name, input], n) => ({
    id: `c${n}`,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  return {
    choices: [{ index: 0, finish_reason: "tool_calls", message: { role: "assistant", content: null, tool_calls } }],
    usage: { prompt_tokens: TOKENS, completion_tokens: 1 },
  };
}
