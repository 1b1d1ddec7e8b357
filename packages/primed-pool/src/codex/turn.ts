import { abortable } from "@fairlead/internals";
import { amend, DecisionError } from "../errors.ts";
import { readReply, violation } from "../replies.ts";
import type { Answer, JsonSchema, Tokens } from "../runtime.ts";
import type { AppServer } from "./app-server.ts";
import { itemNotice, readTokens, readTurnError, turnNotice, turnReply, usageNotice } from "./wire.ts";

export interface TurnRequest {
  threadId: string;
  text: string;
  effort: string | undefined;
  outputSchema?: JsonSchema;
  /** The thread's total before this turn. A fork inherits the total of the thread that it was made from. */
  usedBefore?: Tokens;
}

export interface TurnResult {
  answer: Answer;
  /** All that the thread has used, with this turn. */
  threadTotal: Tokens | undefined;
}

const TEXT_ITEMS = new Set(["userMessage", "agentMessage", "reasoning"]);

/** Runs one turn. After an abort or a violation that turn alone is interrupted; the others on the server go on. */
export async function runTurn(server: AppServer, request: TurnRequest, signal: AbortSignal): Promise<TurnResult> {
  if (server.failure) throw amend(server.failure, { dispatch: "not_dispatched" });
  const { threadId, text, usedBefore, ...settings } = request;
  const answer = Promise.withResolvers<Answer>();
  const over = Promise.withResolvers<void>();
  let isOver = false;
  let responses = 0;
  let content: string | undefined;
  let nativeUsage: unknown;
  let threadTotal: Tokens | undefined;

  function endTurn(): void {
    isOver = true;
    over.resolve();
  }

  function onNotice(method: string, params: unknown): void {
    if (method === "item/started" || method === "item/completed") {
      const { item } = readReply(itemNotice, params);
      if (item.type === "contextCompaction")
        throw new DecisionError("native_failed", "The context is too long for the model.");
      if (!TEXT_ITEMS.has(item.type)) throw violation(item.type, { settled: false });
      if (method === "item/completed" && item.type === "agentMessage" && item.phase !== "commentary")
        content = item.text;
    } else if (method === "turn/started" || method === "error") {
      responses = 0;
    } else if (method === "thread/tokenUsage/updated") {
      const { last, total } = readReply(usageNotice, params).tokenUsage;
      threadTotal = readTokens(total);
      // A call to a tool that was not offered makes no item. Codex refuses it and asks the model again, without end.
      if (++responses > 1) throw violation("one that was not offered", { settled: false });
      nativeUsage = last;
    } else if (method === "turn/completed") {
      endTurn();
      const { turn } = readReply(turnNotice, params);
      if (turn.status !== "completed") throw readTurnError(turn.error ?? { message: `The turn was ${turn.status}.` });
      const incomplete = content === undefined ? "the reply has no text" : undefined;
      const tokens = readTokens(nativeUsage);
      answer.resolve({ content: content ?? "", incomplete, tokens, nativeUsage, turnId: turn.id });
    }
  }

  const unlisten = server.listen(threadId, {
    onNotice(method, params) {
      try {
        onNotice(method, params);
      } catch (error) {
        answer.reject(error);
      }
    },
    onRequest: (method) => answer.reject(violation(method, { settled: false })),
    onEnd(error) {
      endTurn();
      answer.reject(error);
    },
  });
  const starting = server
    .request("turn/start", { threadId, input: [{ type: "text", text }], ...settings })
    .then((reply) => readReply(turnReply, reply).turn.id);
  starting.catch(answer.reject);

  try {
    return { answer: await abortable(answer.promise, signal), threadTotal };
  } catch (error) {
    // Codex refuses the interrupt if the turn has just ended. `turn/completed` still arrives then.
    const interrupt = (turnId: string): Promise<void> => {
      server.request("turn/interrupt", { threadId, turnId }).catch(() => {});
      return over.promise;
    };
    if (!isOver) await server.orRestart(starting.then(interrupt));
    // After a failure, Codex may repeat the previous turn's usage as `last`. Only the thread's total can be trusted.
    const tokens = threadTotal && growth(usedBefore, threadTotal);
    throw tokens && error instanceof DecisionError ? amend(error, { tokens }) : error;
  } finally {
    unlisten();
  }
}

/** Undefined if nothing was added. */
function growth(before: Tokens | undefined, after: Tokens): Tokens | undefined {
  const added = (kind: keyof Tokens): number => Math.max(0, (after[kind] ?? 0) - (before?.[kind] ?? 0));
  const tokens = {
    input: added("input"),
    output: added("output"),
    cacheRead: added("cacheRead"),
    cacheWrite: added("cacheWrite"),
  };
  return Object.values(tokens).some(Boolean) ? tokens : undefined;
}
