// The program's tool calls, from the reply or hook that names one until the session has its result.
import type { AgentSetup, OwnResult } from "@fairlead/live-session/runner";
import type { AgentProfile } from "./profile.ts";
import type { Transcript } from "./transcript.ts";

const FACT_CHARS = 1000;
const STOPPED =
  "outcome unknown: the call was stopped before it gave a result. It may have had all, some or none of its effect.";
const HELD_BACK = "The call was not run, because it was stopped together with another";

/** The main conversation's. */
export const MAIN = "";

export interface Call {
  id: string;
  name: string;
  input: Record<string, unknown>;
  /** `MAIN`, or a sub-agent. */
  thread: string;
  /** The gate announced it, and no hook will. */
  isGated?: boolean;
  /** The program has been let go ahead with it. */
  isReleased?: boolean;
  /** What a hook said that it gave. The next request has the words that the model gets, which are preferred. */
  heard?: OwnResult;
  /** Present once it has been announced. It resolves when the session has its result. */
  settled?: Promise<void>;
  finish?(result: OwnResult): void;
  /** For a call that the gate has let through earlier: the program starts it now. */
  onStart?: (() => void) | undefined;
}

/** The session lets a call go ahead, under an id of its own. Gives the call's `onStart`. */
type OnAdmitted = (call: Call, callId: string, ended: Promise<unknown>) => Call["onStart"];

export class Calls {
  readonly #open = new Set<Call>();
  readonly #runTool: AgentSetup["runTool"];
  readonly #profile: AgentProfile;
  readonly #transcript: Transcript;
  readonly #onAdmitted: OnAdmitted;

  constructor(runTool: AgentSetup["runTool"], profile: AgentProfile, transcript: Transcript, onAdmitted: OnAdmitted) {
    this.#onAdmitted = onAdmitted;
    this.#runTool = runTool;
    this.#profile = profile;
    this.#transcript = transcript;
  }

  /** Those that have no result yet. */
  open(thread?: string): Call[] {
    return [...this.#open].filter((call) => thread === undefined || call.thread === thread);
  }

  add(call: Call): Call {
    this.#open.add(call);
    return call;
  }

  /** Resolves once the call is approved and durable, or else with the reason why it must not run. */
  announce(call: Call): Promise<string | undefined> {
    const { id, name, input, isGated } = call;
    const [verdict, outcome] = [Promise.withResolvers<string | undefined>(), Promise.withResolvers<OwnResult>()];
    const delegates = this.#profile.delegatingTools?.includes(name);
    const readOnly = delegates === true || this.#profile.readOnlyTools?.includes(name);
    call.finish = outcome.resolve;
    let hasStarted = false;
    const execute = ({ callId }: { callId: string }): Promise<OwnResult> => {
      hasStarted = true;
      call.onStart = this.#onAdmitted(call, callId, outcome.promise);
      verdict.resolve(undefined);
      return outcome.promise;
    };
    const announced = { id, name, arguments: input, readOnly, delegates, startsWithSiblings: isGated };
    call.settled = this.#runTool(announced, execute).then((result) => {
      if (!hasStarted) this.#close(call, result);
      verdict.resolve(result.content);
    });
    return verdict.promise;
  }

  /** Resolves once the session has the result. It gets none for a call that was never announced. */
  async end(call: Call, given?: OwnResult): Promise<void> {
    const unfinished = call.isReleased
      ? ({ content: STOPPED, isError: true, outcome: "unknown" } as const)
      : ({ content: HELD_BACK, isError: true, outcome: "not_run" } as const);
    const result = given ?? call.heard ?? unfinished;
    if (call.finish ?? given) this.#close(call, result);
    this.#open.delete(call);
    call.finish?.(result);
    await call.settled;
  }

  async endAll(thread?: string): Promise<void> {
    await Promise.all(this.open(thread).map((call) => this.end(call)));
  }

  #close(call: Call, { content }: OwnResult): void {
    if (!this.#open.delete(call)) return;
    const line = `${call.name} ${clip(JSON.stringify(call.input))}: ${clip(content) || "finished, with no output"}`;
    this.#transcript.addFact(call.thread === MAIN ? "agent" : "subagent", line);
  }
}

function clip(text: string): string {
  return text.length > FACT_CHARS ? `${text.slice(0, FACT_CHARS)}…` : text;
}
