import type { ThinkingLevel } from "@earendil-works/pi-agent-core";
import type { Store } from "@fairlead/durable-outbox";
import { MAX_TIMER_MS } from "@fairlead/internals";
import { inProcessRunner, openSession, type RunResult } from "@fairlead/live-session/host";
import type { Price, Upstream } from "@fairlead/llm-sse-bridge";
import { z } from "zod";
import { checked, MachineError } from "../errors.ts";
import { meter } from "../runs/meter.ts";
import type { RunEnd } from "../runs/recorder.ts";
import type { MachineAgent } from "../suites/run-suite.ts";
import { Trajectory } from "./trajectory.ts";

/** The same shape as a session's model, so `lookUpModel` of `@fairlead/live-session/pi-models` gives one. */
export interface MachineModel {
  id: string;
  /** Default 128,000. */
  contextWindow?: number;
  /** For one reply. Default 8,192. */
  maxOutputTokens?: number;
  /** Whether it can think. Default: true if `thinking` asks it to. */
  reasoning?: boolean;
  thinking?: ThinkingLevel;
  images?: boolean;
  price?: Price;
  /** pi's `provider`, `compat` and `thinkingLevelMap`. */
  hints?: Record<string, unknown>;
}

export interface PiMachineAgentOptions {
  upstream: Upstream;
  model: MachineModel;
  /** Replies in one run. Default 200. */
  maxTurns?: number;
  /** Tool calls in one run. Default 25,000. */
  maxToolCalls?: number;
  /** Dollars for one run. Needs `model.price`. */
  maxCost?: number;
  /** Input and output tokens of one run. */
  maxTotalTokens?: number;
  /** The wait before the first of three retries. It doubles each time. Default 2 s. */
  retryDelayMs?: number;
  /**
   * Whether a conversation that nears the model's window is summarised. Default true. The trajectory keeps every step,
   * and not the summary.
   */
  compaction?: boolean;
  /** Where each run is journalled as it goes, as a session with the run's id as its name. Default: nowhere. */
  store?: Store;
}

const MODEL_ATTEMPTS = 4;

const limitsSchema = z.object({
  maxTurns: z.int().positive().default(200),
  maxToolCalls: z.int().nonnegative().optional(),
  maxCost: z.number().nonnegative().optional(),
  maxTotalTokens: z.int().positive().optional(),
  retryDelayMs: z.number().min(1).max(MAX_TIMER_MS).default(2000),
  compaction: z.boolean().optional(),
});

/**
 * Each run is a session of its own, with pi in this process. Its last text is the answer. A run that reaches a limit is
 * graded, with the `stopReason` `turn_limit`. For any but `maxTurns`, its `error` says which. A tool's `callId` is the
 * session's, whereas the trajectory holds the model's id for the call.
 */
export function piMachineAgent({ upstream, model, store, ...given }: PiMachineAgentOptions): MachineAgent {
  const limits = checked(limitsSchema, given, "invalid_option", "The options");
  if (limits.maxCost !== undefined && !model.price)
    throw new MachineError("invalid_option", "maxCost needs model.price");

  return async ({ runId, instructions, input, tools, signal, onMessage }) => {
    // Imported lazily: the module checks its peers with a top-level await, which would stop users from `require`-ing
    // this one.
    const { piAgent } = await import("@fairlead/live-session/pi");
    const metered = meter(upstream, { price: model.price });
    const trajectory = new Trajectory(onMessage);
    const session = await openSession({
      ...limits,
      name: runId,
      store,
      runner: inProcessRunner(trajectory.watchAgent(piAgent())),
      upstream: trajectory.watchUpstream(metered.upstream),
      model,
      system: instructions,
      tools,
      submit: false,
      maxModelAttempts: MODEL_ATTEMPTS,
      // A tool that blocks this process silences the agent too.
      runnerSilenceMs: MAX_TIMER_MS,
    });
    let result: RunResult | undefined;
    try {
      if (!signal.aborted) {
        onMessage({ role: "user", content: input });
        result = await session.prompt(input, { signal });
        trajectory.catchUp();
      }
    } finally {
      await session.close();
    }
    return { ...metered.take(), ...endOf(result) };
  };
}

/** With no `stopReason`, the last reply shows it. */
function endOf(result: RunResult | undefined): Pick<RunEnd, "stopReason" | "error"> {
  if (!result) return { stopReason: "aborted" };
  const { reason, error, isCutOff } = result;
  if (reason === "aborted" || reason === "turn_limit") return { stopReason: reason };
  // Stored runs have one reason for every limit. The error says which it was.
  if (reason === "budget") return { stopReason: "turn_limit", error };
  return reason === "completed" || isCutOff ? { stopReason: undefined } : { stopReason: "error", error };
}
