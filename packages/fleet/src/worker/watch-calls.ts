import type { Log } from "@fairlead/durable-outbox";
import { z } from "zod";

const callSchema = z.object({ type: z.literal("tool_call"), callId: z.string() });

/**
 * A session's journal that reports each tool call as soon as it is appended. The `tool_call` event comes only after the
 * commit, and a session that is closed in between fails the call without running it.
 */
export function watchCalls(log: Log, onCall: (callId: string) => void): Log {
  function appendAll(...given: Parameters<Log["appendAll"]>): Promise<number> {
    for (const record of given[0]) {
      const { data } = callSchema.safeParse(record);
      if (data) onCall(data.callId);
    }
    return log.appendAll(...given);
  }
  return {
    name: log.name,
    signal: log.signal,
    get head() {
      return log.head;
    },
    get cursor() {
      return log.cursor;
    },
    append: (record) => appendAll([record]),
    appendAll,
    trim: (seq) => log.trim(seq),
    close: () => log.close(),
    [Symbol.asyncDispose]: () => log.close(),
  };
}
