import { randomUUID } from "node:crypto";
import { abortable } from "@fairlead/internals";
import type { CliProcess, Launch, Launcher } from "../cli/launcher.ts";
import { amend, asDecisionError, DecisionError } from "../errors.ts";
import { readReply } from "../replies.ts";
import type { Answer, RuntimeHost } from "../runtime.ts";
import {
  type AssistantFrame,
  claudeFrame,
  FRAME_TYPES,
  readResult,
  streamLimits,
  tokensSoFar,
  toolViolation,
  userFrame,
} from "./wire.ts";

/** One run of the Claude CLI, good for one turn. */
export class ClaudeProcess {
  /** Resolves once it can take input. Nothing has been sent to the model by then. */
  readonly ready: Promise<unknown>;
  readonly ended: Promise<unknown>;
  readonly #process: CliProcess;
  readonly #host: RuntimeHost;
  readonly #answer = Promise.withResolvers<Answer>();
  readonly #controls = new Map<string, PromiseWithResolvers<unknown>>();
  #last: AssistantFrame | undefined;
  #failure: DecisionError | undefined;

  constructor(launcher: Launcher, host: RuntimeHost, args: string[], launch: Launch) {
    this.#host = host;
    this.#process = launcher.start(args, launch, (frame) => {
      try {
        this.#receive(frame);
      } catch (thrown) {
        this.#fail(asDecisionError(thrown));
      }
    });
    this.ended = this.#process.ended.then((error) => this.#fail(error));
    this.ready = this.control({ subtype: "initialize" });
    this.ready.catch(() => {});
    this.#answer.promise.catch(() => {});
  }

  get hasFailed(): boolean {
    return this.#failure !== undefined;
  }

  async control(request: object): Promise<unknown> {
    if (this.#failure) throw this.#failure;
    const id = randomUUID();
    const reply = Promise.withResolvers<unknown>();
    this.#controls.set(id, reply);
    this.#process.send({ type: "control_request", request_id: id, request });
    return reply.promise;
  }

  /** After a failure or an abort, the process and its connection are gone by the time this rejects. */
  async turn(text: string, signal: AbortSignal): Promise<Answer> {
    if (this.#failure) throw amend(this.#failure, { dispatch: "not_dispatched" });
    try {
      this.#process.send(userFrame(text));
      return await abortable(this.#answer.promise, signal);
    } catch (error) {
      await this.terminate();
      throw error;
    }
  }

  stop(): Promise<void> {
    return this.#process.stop();
  }

  terminate(): Promise<void> {
    return this.#process.terminate();
  }

  #receive(raw: unknown): void {
    if (typeof raw !== "object" || raw === null || !("type" in raw) || !FRAME_TYPES.has(raw.type)) return;
    const frame = readReply(claudeFrame, raw);
    if (frame.type === "control_response") {
      const { request_id: id, error, response } = frame.response;
      if (error === undefined) this.#controls.get(id)?.resolve(response);
      else this.#controls.get(id)?.reject(new DecisionError("native_failed", error));
    } else if (frame.type === "rate_limit_event") {
      this.#host.reportLimits(streamLimits(frame.rate_limit_info));
    } else if (frame.type === "assistant") {
      this.#last = frame;
      const violation = toolViolation(frame);
      if (violation) throw violation;
    } else if (frame.type === "user") {
      if (!this.#last) return;
      // At the output limit the CLI asks the model to go on, and its result would then hold the last part alone.
      const message = "The answer is incomplete: the model stopped early, as it does at its output limit.";
      const content = this.#last.message.content.map(({ text }) => text ?? "").join("");
      throw new DecisionError("invalid_answer", message, { content, settled: false, tokens: tokensSoFar(this.#last) });
    } else {
      const outcome = readResult(frame, this.#last);
      if (outcome instanceof DecisionError) throw outcome;
      this.#answer.resolve(outcome);
    }
  }

  #fail(error: DecisionError): void {
    this.#failure ??= error;
    this.#answer.reject(error);
    for (const control of this.#controls.values()) control.reject(error);
  }
}
