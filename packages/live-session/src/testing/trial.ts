import { openMemoryStore, type Store } from "@fairlead/durable-outbox";
import { type Api, httpUpstream } from "@fairlead/llm-sse-bridge";
import { type ScriptedRequest, type Step, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { inProcessRunner } from "../host/in-process-runner.ts";
import type { Runner } from "../host/runner.ts";
import type { Session } from "../host/session-api.ts";
import { openSession } from "../host/session.ts";
import { answerWait } from "../journal/answers.ts";
import type { StoredEvent } from "../journal/events.ts";
import { readSession } from "../journal/queries.ts";
import type { RunResult } from "../journal/records.ts";
import type { AgentFactory } from "../runner/adapter.ts";

/** An adapter that hangs is reported, not waited for. */
const RUN_LIMIT_MS = 20_000;

/** A tool for the agent to run itself. `execute` takes `{ text }`. */
export interface ContractTool {
  name: string;
  description: string;
  inputSchema: { type: "object"; properties: { text: { type: "string" } }; required: ["text"] };
  execute(this: void, input: Record<string, unknown>): Promise<string>;
}

export interface Subject {
  /** With `ownsTool` the agent runs the tool, and otherwise the host does. */
  agent(tool: ContractTool): AgentFactory;
  ownsTool: boolean;
  api: Api;
  /** Each call waits for approval, which a later host is given. */
  asks?: boolean;
}

/** A step is a frame for `runner` and `abort`, either side of a commit for `host`, and a model call for `stream`. */
export type Fault = "runner" | "host" | "stream" | "abort";

export interface Trial {
  /** False if the task ended before the step of the fault. */
  wasHit: boolean;
  /** Of the task, and of a second message. */
  results: RunResult[];
  /** What the tool did. */
  notes: string[];
  requests: readonly ScriptedRequest[];
  events: StoredEvent[];
}

export const MESSAGES = ["Take your notes.", "Is that all?"];
export const ANSWERS = ["The notes are taken.", "That is all."];
/** By turn. The last repeats an earlier call on purpose. */
export const NOTES = [["a", "b"], ["a"]];
export const REFUSED_NOTE = "b";

function script({ history, tools }: ScriptedRequest): Step {
  if (tools.length === 0) return { text: "A reply on the side." };
  if (history.some(({ text }) => text.includes(MESSAGES[1] ?? ""))) return { text: ANSWERS[1] };
  const notes = NOTES[history.filter(({ toolCalls }) => toolCalls.length > 0).length];
  if (!notes && !tools.includes("submit")) return { text: ANSWERS[0] };
  if (!notes) return { toolCalls: [{ name: "submit", arguments: { answer: ANSWERS[0] } }] };
  return { text: "I will note that down.", toolCalls: notes.map((text) => ({ name: "note", arguments: { text } })) };
}

/** Gives the agent a task and then a second message, with one fault at the step `at`, counted from 1. */
export async function runTrial({ agent, ownsTool, api, asks }: Subject, fault?: Fault, at = 0): Promise<Trial> {
  let steps = 0;
  const isHit = (kind: Fault): boolean => kind === fault && ++steps === at;
  await using model = await startScriptedModel({
    api,
    script: (request) =>
      isHit("stream") ? { text: "This reply breaks off.", chunkChars: 4, cut: true } : script(request),
  });
  await using store = openMemoryStore();
  const notes: string[] = [];
  const results: RunResult[] = [];
  let session: Session | undefined;
  const tool: ContractTool = {
    name: "note",
    description: "Notes a text down.",
    inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
    execute: ({ text }) => Promise.resolve(`Note ${notes.push(String(text))} is "${String(text)}".`),
  };
  const open = (): Promise<Session> =>
    openSession({
      name: "trial",
      store: failingStore(store, () => isHit("host")),
      runner: watchedRunner(inProcessRunner(agent(tool)), (kill) => {
        if (isHit("runner")) kill();
        if (results.length === 0 && isHit("abort")) void session?.abort();
      }),
      upstream: httpUpstream({ api, baseUrl: model.baseUrl }),
      model: "scripted",
      models: (id) => ({ id }),
      tools: ownsTool ? [] : [tool],
      approve: asks ? () => ({ wait: true }) : undefined,
      retryDelayMs: 1,
      maxTurns: 50,
      maxRunMs: RUN_LIMIT_MS,
    });

  try {
    for (let message = MESSAGES[0]; message !== undefined; message = MESSAGES[results.length]) {
      try {
        session ??= await open();
        const id = String(results.length);
        const [wait] = asks ? await session.send(message, { id }).then(() => session?.paused() ?? []) : [];
        if (wait) {
          await session.close();
          session = undefined;
          await answerWait(store, "trial", wait.id, wait.arguments.text !== REFUSED_NOTE);
        } else results.push(await session.prompt(message, { id }));
      } catch (error) {
        if ((error as { code?: unknown }).code !== "journal_failed") throw error;
        await session?.close();
        session = undefined;
      }
    }
  } finally {
    await session?.close();
  }
  const events = await Array.fromAsync(readSession(store, "trial"));
  return { wasHit: steps >= at, results, notes, requests: model.requests, events };
}

/** Once `fails` says so, nothing more is written, which is all that the journal sees of a host's death. */
function failingStore(store: Store, fails: () => boolean): Store {
  let isDead = false;
  const check = (): void => {
    if ((isDead ||= fails())) throw new Error("The host is dead");
  };
  return {
    async openLog(name, options) {
      const log = await store.openLog(name, options);
      const appendAll = log.appendAll.bind(log);
      log.appendAll = async (...given) => {
        check();
        const seq = await appendAll(...given);
        check();
        return seq;
      };
      return log;
    },
    read: (name, options) => store.read(name, options),
    stat: (name) => store.stat(name),
    list: (options) => store.list(options),
    delete: (name) => store.delete(name),
    close: () => Promise.resolve(),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}

/** Calls `onStep` for each frame, in either direction. */
function watchedRunner(runner: Runner, onStep: (kill: () => void) => void): Runner {
  return {
    async start(context) {
      const instance = await runner.start(context);
      const { transport } = instance;
      let isKilled = false;
      const survives = (): boolean => {
        if (!isKilled) onStep(() => ((isKilled = true), transport.destroy()));
        return !isKilled;
      };
      return {
        ...instance,
        transport: {
          start: (receiver) =>
            transport.start({ ...receiver, onFrame: (frame) => (survives() ? receiver.onFrame(frame) : undefined) }),
          send: (frame) => {
            const sent = transport.send(frame);
            survives();
            return sent;
          },
          close: () => transport.close(),
          destroy: () => transport.destroy(),
        },
      };
    },
  };
}
