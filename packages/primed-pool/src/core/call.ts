import { notify } from "@fairlead/internals";
import { amend, asDecisionError, DecisionError, type Dispatch } from "../errors.ts";
import type { Tokens } from "../runtime.ts";
import type { DecisionRequest, Timing, WaitOptions } from "../types.ts";
import type { Mask } from "./secrets.ts";
import { onAbort } from "./waits.ts";

export type CallOptions = WaitOptions & Pick<DecisionRequest, "onSpend">;

type Phase = Exclude<keyof Timing, "totalMs">;

const WAITING_FOR: Record<Phase, string> = {
  waitMs: "a free slot",
  primeMs: "the context to be primed",
  branchMs: "a branch",
  admissionMs: "onAdmission",
  turnMs: "the answer",
};

/** One call to the pool: its deadline and signal, where its time went, and how far its input got. */
export class Call {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #start = performance.now();
  readonly #timeoutMs: number;
  readonly #mask: Mask;
  readonly #onSpend: CallOptions["onSpend"];
  readonly #timer: NodeJS.Timeout;
  readonly #unlisten: (() => void) | undefined;
  readonly #spent = { waitMs: 0, primeMs: 0, branchMs: 0, admissionMs: 0, turnMs: 0 };
  #phase: Phase = "waitMs";
  #phaseStart = this.#start;
  #onAbort: ((error: DecisionError) => void) | undefined;
  #dispatches = 0;
  /** Turns that were sent and are not known to have ended. */
  #unsettled = 0;
  admissionId: string | undefined;

  constructor({ timeoutMs, signal, onSpend }: CallOptions & { timeoutMs: number }, mask: Mask) {
    this.#mask = mask;
    this.#onSpend = onSpend;
    this.#timeoutMs = timeoutMs;
    this.#timer = setTimeout(() => this.#expire(), timeoutMs);
    this.#unlisten =
      signal &&
      onAbort(signal, () =>
        this.abort(new DecisionError("aborted", "The call was aborted.", { cause: signal.reason })),
      );
  }

  get remainingMs(): number {
    return this.#start + this.#timeoutMs - performance.now();
  }

  get dispatch(): Dispatch {
    return this.#dispatches > 0 ? "attempted" : "not_dispatched";
  }

  abort(error: DecisionError): void {
    this.#controller.abort(error);
    this.#onAbort?.(error);
  }

  /** Settles with `work`, or rejects as soon as the call is aborted. For one use. */
  race<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#onAbort = reject;
      if (this.signal.aborted) reject(this.signal.reason);
      work.then(resolve, reject);
    });
  }

  enter(phase: Phase): void {
    const now = performance.now();
    this.#spent[this.#phase] += now - this.#phaseStart;
    this.#phase = phase;
    this.#phaseStart = now;
  }

  /** Throws if the call has ended. The clock is read too, since a blocked event loop delays the timer. */
  throwIfEnded(): void {
    if (this.remainingMs <= 0) this.#expire();
    this.signal.throwIfAborted();
  }

  /** Runs `send`, which writes this call's input, and records its outcome for `dispatch` and `settled`. */
  async dispatching<T>(send: () => Promise<T>): Promise<T> {
    this.enter("turnMs");
    this.#dispatches++;
    this.#unsettled++;
    try {
      const result = await send();
      this.#unsettled--;
      return result;
    } catch (thrown) {
      const { dispatch, settled } = asDecisionError(thrown);
      if (dispatch === "not_dispatched") this.#dispatches--;
      if (dispatch === "not_dispatched" || (settled && !this.signal.aborted)) this.#unsettled--;
      throw thrown;
    }
  }

  noteSpend(tokens: Tokens): void {
    if (this.#onSpend) notify(() => this.#onSpend?.({ ...tokens }), { type: "spend" });
  }

  /** The error that the caller sees. */
  explain(thrown: unknown): DecisionError {
    const { dispatch, admissionId } = this;
    return amend(this.#mask(asDecisionError(thrown)), { dispatch, settled: this.#unsettled === 0, admissionId });
  }

  timing(): Timing {
    this.enter(this.#phase);
    return { ...this.#spent, totalMs: this.#phaseStart - this.#start };
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#unlisten?.();
  }

  #expire(): void {
    const message = `The deadline of ${this.#timeoutMs} ms passed while waiting for ${WAITING_FOR[this.#phase]}.`;
    this.abort(new DecisionError(this.#phase === "waitMs" ? "busy" : "timeout", message));
  }
}
