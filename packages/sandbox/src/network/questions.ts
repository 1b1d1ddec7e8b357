// Asks about hosts that have no grant. A package manager opens many connections, and all of them share one answer.
import { abortable } from "@fairlead/internals";
import { authority } from "./allowlist.ts";

const MAX_HOSTS = 64;

export type ApproveHost = (
  this: void,
  request: { host: string; port: number },
  context: { signal: AbortSignal },
) => boolean | Promise<boolean>;

export class HostQuestions {
  readonly #approve: ApproveHost;
  readonly #answers = new Map<string, Promise<boolean>>();
  readonly #settled = new Set<string>();
  /** One for each running command, oldest first. */
  readonly #commands = new Set<AbortController>();

  constructor(approve: ApproveHost) {
    this.#approve = approve;
  }

  /** An answer holds until the next command starts. */
  commandStarts(ended: Promise<unknown>): void {
    for (const key of this.#settled) this.#answers.delete(key);
    this.#settled.clear();
    const command = new AbortController();
    this.#commands.add(command);
    void ended.then(() => {
      this.#commands.delete(command);
      command.abort();
    });
  }

  /** The question is withdrawn when the latest command ends. */
  async ask(host: string, port: number): Promise<boolean> {
    const key = authority(host, port);
    const signal = [...this.#commands].at(-1)?.signal;
    if (signal && !this.#answers.has(key) && this.#answers.size < MAX_HOSTS) {
      const asking = (async () => (await this.#approve({ host, port }, { signal })) === true)();
      const answer = abortable(asking, signal).catch(() => false);
      this.#answers.set(
        key,
        answer.finally(() => this.#settled.add(key)),
      );
    }
    return (await this.#answers.get(key)) ?? false;
  }
}
