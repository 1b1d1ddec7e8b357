import { abortable, codeOf, messageOf } from "@fairlead/internals";
import type { Input } from "../core/inputs.ts";
import { SessionError } from "../errors.ts";
import { Connection, type ConnectionParts } from "./connection.ts";
import { OwnTools } from "./own-tools.ts";
import type { RunnerInstance } from "./runner.ts";

/** One runner, from its start to its end. The machine hears of each step, until it dismisses the runner. */
export class RunnerLife {
  /** Resolves when the runner, and all that it started, is gone. */
  readonly ended: Promise<void>;
  connection: Connection | undefined;
  readonly #parts: ConnectionParts;
  /** Aborted when this runner is no longer wanted, or is lost. */
  readonly #life = new AbortController();
  #isDismissed = false;

  constructor(parts: ConnectionParts, maxSharers: number) {
    const dispatch = (input: Input): void => (this.#isDismissed ? undefined : parts.dispatch(input));
    this.#parts = { ...parts, dispatch };
    this.ended = this.#live(maxSharers);
  }

  dismiss(): void {
    this.#isDismissed = true;
    this.#life.abort(new SessionError("closed", "The runner is no longer wanted"));
    void this.connection?.close();
  }

  /** If the round trip fails, the runner is lost, and the machine hears of that instead. */
  sync(): void {
    this.connection?.sync().then(
      () => this.#parts.dispatch({ type: "agent_synced" }),
      () => {},
    );
  }

  async #live(maxSharers: number): Promise<void> {
    const { settings, files, dispatch } = this.#parts;
    const ownTools = new OwnTools(files?.hostWrites);
    const willWrite = files?.hostWrites && ownTools.willWrite;
    const { startTimeoutMs } = settings.limits;
    const { signal } = this.#life;
    const onTimeout = (): void => this.#life.abort(new Error(`The runner was not ready within ${startTimeoutMs} ms`));
    const timer = setTimeout(onTimeout, startTimeoutMs);
    let instance: RunnerInstance | undefined;
    let cause: unknown;
    try {
      const onReattached = (): void => dispatch({ type: "runner_reattached" });
      const starting = (async () =>
        settings.runner.start({ signal, willWrite, contextOf: ownTools.contextOf, maxSharers, onReattached }))();
      // Do not wait for a start that ignores its signal. If it gives a runner later, that runner is stopped.
      instance = await abortable(starting, signal).catch((error: unknown) => {
        starting.then((late) => (late.transport.destroy(), late.stop())).catch(() => {});
        throw error;
      });
      signal.throwIfAborted();
      ownTools.reportsWrites = instance.reportsWrites === true;
      const connection = (this.connection = new Connection(instance.transport, this.#parts, ownTools));
      dispatch({ type: "runner_spawned", pid: instance.pid });
      const usable = AbortSignal.any([signal, connection.signal]);
      await connection.start(usable);
      clearTimeout(timer);
      await abortable(new Promise<never>(() => {}), usable);
    } catch (error) {
      cause = error;
    }
    clearTimeout(timer);
    // A `Runner` throws this when no other attempt would do better.
    if (cause instanceof SessionError) dispatch({ type: "runner_unfit", fault: cause });
    else dispatch({ type: "runner_lost" });
    if (this.connection) await this.connection.close();
    else instance?.transport.destroy();
    this.#life.abort();
    const sharers = instance?.sharers?.();
    const report = await instance?.stop().catch(messageOf);
    ownTools.close();
    // A plain close explains nothing, so the runner's exit is reported instead. Any other cause is reported first.
    const isPlainClose = codeOf(cause) === "closed";
    const message = report && isPlainClose ? report : [messageOf(cause), report].filter(Boolean).join(". ");
    dispatch({ type: "runner_exited", message, sharers });
  }
}
