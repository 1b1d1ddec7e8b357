import type { ApprovalContext } from "@fairlead/harness";
import type { ApprovalRequest } from "@fairlead/live-session/host";
import { oneLine, verdictOf } from "@fairlead/cli-kit";

export interface Question {
  /** The call, ready for the screen. */
  preview: string;
  choices: string;
  answer(text: string): void;
}

interface Parts {
  preview(call: ApprovalRequest): Promise<string>;
  /** Shows a question, or with undefined takes it away. */
  show(question: Question | undefined): void;
}

/** Asks about calls one at a time, and remembers until the chat ends which tools are always allowed. */
export class Approvals {
  readonly #parts: Parts;
  readonly #allowed = new Set<string>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  readonly approve = (call: ApprovalRequest, context: ApprovalContext): Promise<boolean | string> => {
    if (!context.isHost && this.#allowed.has(call.name)) return Promise.resolve(true);
    const verdict = this.#queue.then(() => this.#ask(call, context));
    this.#queue = verdict.catch(() => {});
    return verdict;
  };

  async #ask(call: ApprovalRequest, { signal, offer, isHost }: ApprovalContext): Promise<boolean | string> {
    if (signal.aborted) return false;
    if (!isHost && this.#allowed.has(call.name)) return true;
    const preview = isHost
      ? `A command wants to connect to ${oneLine(String(call.arguments.host))}.`
      : await this.#parts.preview(call);
    if (signal.aborted) return false;
    const { promise, resolve } = Promise.withResolvers<string>();
    const giveUp = (): void => resolve("no");
    signal.addEventListener("abort", giveUp);
    const lasting = offer ? ` · p: allow ${oneLine(offer.what)} in this project` : "";
    const choices = isHost
      ? `Allow it? y: this once${lasting} · n: no. Then Enter.`
      : `Run it? y: yes · a: always allow ${oneLine(call.name)}${lasting} · n: no · or say why not. Then Enter.`;
    this.#parts.show({ preview, choices, answer: resolve });
    const answer = (await promise).trim();
    signal.removeEventListener("abort", giveUp);
    this.#parts.show(undefined);
    if (!/^a(lways)?$/i.test(answer)) return verdictOf(answer, offer);
    if (!isHost) this.#allowed.add(call.name);
    return true;
  }
}
