// The part of a tool's context with which it waits: for an answer, or for a child session.
import { copyJson } from "@fairlead/internals";
import type { ToolAsk } from "../core/inputs.ts";
import type { Children } from "./children.ts";
import type { FileExecutor } from "./file-executor.ts";
import type { SessionToolContext } from "./options.ts";
import type { WaitExecutor } from "./wait-executor.ts";
import { checkWaitRequest } from "./wait-request.ts";

interface Call {
  ask: ToolAsk;
  callId: string;
  /** Aborted when the call is, or has ended. */
  life(this: void): AbortSignal;
  waits: WaitExecutor;
  children: Children;
  files: FileExecutor | undefined;
}

export function callWaits({
  ask,
  callId,
  life,
  waits,
  children,
  files,
}: Call): Pick<SessionToolContext, "waitFor" | "runChild"> {
  let count = 0;
  let isWaiting = false;
  let hasChild = false;

  /** Allows one wait at a time. With two, the session could not tell whether the tool needs both answers or either. */
  async function alone<Result>(method: string, wait: () => Promise<Result>): Promise<Result> {
    if (!ask.isIdempotent)
      throw new TypeError(`${method} needs a tool that is idempotent, since a restart runs the tool again`);
    if (isWaiting)
      throw new TypeError(`${method} was called while the call still waits: it can wait for one thing at a time`);
    isWaiting = true;
    try {
      return await wait();
    } finally {
      isWaiting = false;
    }
  }

  return {
    waitFor: (request) =>
      alone("waitFor", async () => {
        const { key = String(++count), details, ...rest } = checkWaitRequest(request);
        const signal = request.signal ? AbortSignal.any([life(), request.signal]) : life();
        const wait = { ...rest, id: `${callId}.${key}`, callId, name: ask.name, arguments: ask.arguments };
        const { outcome, answer } = await waits.ask({ ...wait, details: copyJson(details) }, signal);
        await files?.at({ moment: "run_resumes" });
        if (outcome === "cancelled") throw signal.reason ?? new Error("The wait was cancelled");
        return { isExpired: outcome === "expired", answer: structuredClone(answer) };
      }),
    runChild: (request) =>
      alone("runChild", () => {
        if (hasChild) throw new TypeError("A tool call has one child at most: start others through callTool");
        hasChild = true;
        return children.run(request, { ask, callId, signal: life() });
      }),
  };
}
