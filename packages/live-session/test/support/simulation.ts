// One session, with a real link and a real journal in one process. A seed decides which packets are lost, doubled or
// overtaken, in which order calls end, when the user steers, and at which step the runner or the host dies. The agent
// is real pi, or one that makes three model calls at once and copies its transcript. Each turn has a tool that runs
// alone, a parallel one, and an idempotent one that calls another.
import assert from "node:assert/strict";
import { setImmediate as tick } from "node:timers/promises";
import { type Link, openLink, openMemoryStore, type ReadOptions, type Store } from "@fairlead/durable-outbox";
import type { Transport, TransportReceiver } from "@fairlead/frame-codec";
import { functionUpstream } from "@fairlead/llm-sse-bridge";
import { openSession, readSession, type Runner, type Session } from "../../src/host.ts";
import { piAgent } from "../../src/pi.ts";
import { serveSession } from "../../src/runner.ts";
import { ownAgent } from "./agents.ts";
import { tool } from "./tools.ts";

export interface Schedule {
  seed: number;
  agent: "pi" | "concurrent";
  /** The chance of each kind of fault, for each packet. */
  faultRate: number;
  /** By step: a packet's arrival, either side of a commit, a model call, or either side of a tool's effect. */
  crashes: Map<number, "host" | "runner">;
  /** Hides records from the next host, to show that the checks can fail. */
  forgets?(record: { type: string; parentCallId?: string }): boolean;
}

interface ChatMessage {
  role: string;
  content: string | { text: string }[] | null;
  tool_calls?: { id: string }[];
  tool_call_id?: string;
}

const TOOL_TURNS = 3;
const STEERS = 2;
const TOOLS = ["append", "fetch", "order"];
const SIDE = "on the side";

export function randomSource(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

export function randomSchedule(seed: number): Schedule {
  const random = randomSource(-seed);
  const crashes: Schedule["crashes"] = new Map();
  const agent = seed % 2 === 0 ? "pi" : "concurrent";
  for (let count = Math.floor(random() * 4); count > 0; count--)
    crashes.set(Math.ceil(random() * (agent === "pi" ? 200 : 400)), random() < 0.5 ? "host" : "runner");
  return { seed, agent, faultRate: random() * 0.08, crashes };
}

/** Throws if a promise was broken. Gives the number of steps, and how many crashes came about. */
export async function simulate({
  seed,
  agent,
  faultRate,
  crashes,
  forgets,
}: Schedule): Promise<{ steps: number; crashed: number }> {
  const random = randomSource(seed);
  const disk = openMemoryStore();
  const problems: string[] = [];
  const effects: string[] = [];
  const accepted = new Set<string>();
  const journalledReplies = new Set<string>();
  let lastHistory: ChatMessage[] = [];
  let host = { isDead: false };
  let ends: Link[] = [];
  let packets: (() => void)[] = [];
  let [steps, crashed] = [0, 0];

  function step(): void {
    const victim = crashes.get(++steps);
    if (!victim) return;
    crashed++;
    if (victim === "host") host.isDead = true;
    for (const link of ends.splice(0)) link.destroy();
  }

  function reconnect(): void {
    const receivers: (TransportReceiver | undefined)[] = [];
    const queue: typeof packets = (packets = []);
    const end = (side: number): Transport => ({
      start: (receiver) => (receivers[side] = receiver),
      async send(frame) {
        const text = JSON.stringify(frame);
        queue.push(() => receivers[1 - side]?.onFrame(JSON.parse(text)));
      },
      close: async () => {},
      destroy: () => (receivers[side] = undefined),
    });
    ends.forEach((link, side) => link.attach(end(side)));
  }

  const concurrent = ownAgent(async ({ messages, ask, runCalls }) => {
    const aside = async (line: string) => {
      const reply = await ask(`${SIDE} ${line}`);
      if (reply.content !== line) problems.push(`the call for ${line} got the reply to ${reply.content}`);
      const [result] = await runCalls(reply);
      if (result!.content!.startsWith("appended") && result!.content !== `appended ${line}`)
        problems.push(`call ${line} was reported as: ${result!.content}`);
    };
    const main = async () => {
      const reply = await ask(messages);
      return [reply, ...(await runCalls(reply))];
    };
    for (;;) {
      const [, added] = await Promise.all([aside(`${messages.length}a`), main(), aside(`${messages.length}b`)]);
      messages.push(...added);
    }
  });

  const runner: Runner = {
    async start() {
      const open = () => openLink({ store: openMemoryStore(), name: "link", probeIntervalMs: 1e9 });
      const [ours, theirs] = [await open(), await open()];
      ends = [ours, theirs];
      reconnect();
      const served = serveSession(theirs, { agent: agent === "pi" ? piAgent() : concurrent });
      return { transport: ours, stop: () => (theirs.destroy(), served.then(() => undefined)) };
    },
  };

  async function pause(): Promise<void> {
    for (let ticks = 1 + Math.floor(random() * 6); ticks > 0; ticks--) await tick();
  }

  function complete(history: ChatMessage[]): object {
    const [first] = history.map(({ content }) => content);
    const line = typeof first === "string" && first.startsWith(SIDE) ? first.slice(SIDE.length + 1) : undefined;
    const id = `reply to ${line ?? `${history.length} messages`}`;
    if (journalledReplies.has(id)) problems.push(`a journalled model call was repeated: ${id}`);
    problems.push(...unpairedCalls(history));
    if (!line) lastHistory = history;
    const turn = history.filter(({ role }) => role === "assistant").length;
    let wanted: [string, object][] = TOOLS.map((name, n) => [name, { line: `${turn}.${n}` }]);
    if (line) wanted = [["fetch", { line }]];
    else if (turn >= TOOL_TURNS) wanted = [["submit", { answer: "done" }]];
    // The ids repeat from reply to reply.
    const tool_calls = wanted.map(([name, input], n) => ({
      id: `c${n}`,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
    const message = { role: "assistant", content: line, tool_calls };
    return { id, choices: [{ index: 0, finish_reason: "tool_calls", message }] };
  }

  /** A dead host cannot write, call the model or run a tool; that is all that its death means here. */
  async function boot(): Promise<Session | undefined> {
    const self = (host = { isDead: false });
    const live = (): void => {
      if (!self.isDead) step();
      if (self.isDead) throw new Error("the host is dead");
    };
    const store = Object.assign(Object.create(null) as Store, {
      stat: (name: string) => disk.stat(name),
      async *read(name: string, options: ReadOptions) {
        for await (const entry of disk.read(name, options)) {
          yield forgets?.(entry.record as never) ? { ...entry, record: { informational: true } } : entry;
        }
      },
      async openLog(name: string) {
        const log = await disk.openLog(name);
        async function appendAll(records: { native?: { id: string } }[]) {
          live();
          const seq = await log.appendAll(records);
          for (const { native } of records) if (native) journalledReplies.add(native.id);
          live();
          return seq;
        }
        return { signal: log.signal, appendAll, close: () => log.close() };
      },
    });
    const append = async ({ line }: Record<string, unknown>) => {
      live();
      effects.push(String(line));
      await pause();
      live();
      return `appended ${String(line)}`;
    };
    return openSession({
      name: "s",
      store,
      runner,
      model: "m",
      upstream: functionUpstream({
        api: "openai-chat",
        async complete({ body }) {
          live();
          const reply = complete(body.messages as ChatMessage[]);
          await pause();
          return reply;
        },
      }),
      tools: [
        tool("append", append),
        tool("fetch", append, { parallel: true }),
        tool(
          "order",
          async (input, { callTool }) => {
            const { content } = await callTool(tool("pay", append), input);
            await pause();
            live();
            return content;
          },
          { parallel: true, idempotent: true },
        ),
      ],
    }).catch((error) => (self.isDead ? undefined : Promise.reject(error)));
  }

  let session = await boot();
  let [sent, quietTicks] = [0, 0];
  const deadline = performance.now() + 30_000;
  while (host.isDead || sent <= STEERS || accepted.size === 0 || session?.status === "running" || quietTicks < 2) {
    assert.ok(performance.now() < deadline, "the session is stuck");
    if (host.isDead) {
      for (const link of ends.splice(0)) link.destroy();
      await session?.close();
      session = await boot();
    } else if (sent <= STEERS ? sent === 0 || random() < 0.02 : accepted.size === 0 && session?.status === "idle") {
      const text = `message ${sent++}`;
      session?.send(text).then(
        () => accepted.add(text),
        () => {},
      );
    }
    const [packet] = packets.splice(random() < faultRate ? Math.floor(random() * packets.length) : 0, 1);
    quietTicks = packet ? 0 : quietTicks + 1;
    if (packet) {
      if (random() < faultRate) packets.push(packet);
      if (random() >= faultRate) packet();
      step();
    }
    // With the link's timers out of play, a new connection is what repairs a loss that nothing follows.
    const isStalled = quietTicks % 8 === 7 && ends.some((link) => link.unacknowledged > 0 || !link.isAttached);
    if (isStalled || random() < faultRate / 4) reconnect();
    await tick();
  }
  const closed = session?.close();
  for (const link of ends) link.destroy();
  await closed;

  const events = await Array.fromAsync(readSession(disk, "s"));
  const textOf = ({ content }: ChatMessage) =>
    Array.isArray(content) ? content.map(({ text }) => text).join("") : content;
  const shown = (role: string) => lastHistory.filter((message) => message.role === role).map(textOf);
  assert.deepEqual(effects, [...new Set(effects)], "a tool ran twice");
  assert.deepEqual(problems, []);
  const journalled = events.flatMap((event) => (event.type === "user_message" ? event.text : []));
  assert.deepEqual(shown("user"), journalled, "the model did not get each message once, in order");
  for (const text of accepted) assert.ok(journalled.includes(text), `an accepted message was lost: ${text}`);
  const told = shown("tool").slice(0, TOOLS.length * TOOL_TURNS);
  assert.equal(told.length, TOOLS.length * TOOL_TURNS);
  for (const [index, text] of told.entries()) {
    const line = `${Math.floor(index / TOOLS.length)}.${index % TOOLS.length}`;
    assert.ok(
      text?.startsWith("outcome unknown") || (text === `appended ${line}` && effects.includes(line)),
      `call ${line} was reported as: ${text}`,
    );
  }
  assert.deepEqual(
    events.filter(({ type }) => type === "warning"),
    [],
    "a deterministic agent was taken to diverge",
  );
  const idsOf = (type: string) =>
    events.flatMap((event) => (event.type === type && "callId" in event ? String(event.callId) : [])).sort();
  assert.deepEqual(idsOf("tool_result"), idsOf("tool_call"), "a call has no result, or two");
  assert.ok(!events.some((event) => event.type === "tool_call" && event.isWithheld), "a call was taken to be withheld");
  const results = events.filter((event) => event.type === "result");
  assert.deepEqual(
    [...new Set(results.map(({ reason, answer, error }) => `${reason} ${error ?? answer}`))],
    ["completed done"],
  );
  return { steps, crashed };
}

function unpairedCalls(history: ChatMessage[]): string[] {
  const problems: string[] = [];
  let open: string[] = [];
  for (const message of [...history, { role: "end", content: null }] as ChatMessage[]) {
    if (message.role === "tool" && open.shift() !== message.tool_call_id) problems.push("a tool result has no call");
    if (message.role !== "tool" && open.length > 0) problems.push("a tool call has no result");
    if (message.role !== "tool") open = message.tool_calls?.map(({ id }) => id) ?? [];
  }
  return problems;
}
