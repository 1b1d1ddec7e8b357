import { setTimeout as sleep } from "node:timers/promises";
import { abortable, messageOf } from "@fairlead/internals";
import { SessionError } from "../errors.ts";
import { Connection, type ConnectionParts } from "./connection.ts";
import type { RunnerInstance } from "./runner.ts";

const FIRST_RESTART_DELAY_MS = 50;
const LONGEST_RESTART_DELAY_MS = 5000;
/** With no progress between them. Later ones are not journalled, so that a runner cannot fill the disk for free. */
const MAX_REATTACHMENTS_JOURNALLED = 20;

export interface SupervisorParts extends ConnectionParts {
  /** A new runner is about to be given the session. */
  onRewind(): void;
  onLost(): void;
  /** No further runner will be started for this run. `retryable`: the runners were lost, and not found unfit. */
  onGiveUp(error: SessionError, retryable: boolean): void;
}

/** One stretch of supervision, over as many runners as it takes. */
interface Watch {
  controller: AbortController;
  ready: PromiseWithResolvers<Connection>;
  /** Someone has asked for a runner since the last one was lost. */
  isAwaited: boolean;
}

/** Keeps a runner alive for as long as one is needed. One that is lost while idle is replaced at the next need. */
export class Supervisor {
  readonly #parts: SupervisorParts;
  readonly #stopping = new Set<Promise<void>>();
  #current: Watch | undefined;
  #connection: Connection | undefined;
  #hasStarted = false;
  #reattachments = { progress: 0, count: 0 };

  constructor(parts: SupervisorParts) {
    this.#parts = parts;
  }

  get connection(): Connection | undefined {
    return this.#connection;
  }

  /** Resolves when a runner is ready. The promise need not be awaited. */
  ensure(): Promise<Connection> {
    if (!this.#current) {
      const current = { controller: new AbortController(), ready: pending(), isAwaited: true };
      this.#current = current;
      const work = this.#supervise(current).finally(() => this.#stopping.delete(work));
      this.#stopping.add(work);
      return current.ready.promise;
    }
    this.#current.isAwaited = true;
    return this.#current.ready.promise;
  }

  /** Stops the present runner and starts no other. It is not heard from after this call; the promise is for its end. */
  async dismiss(reason: SessionError): Promise<void> {
    this.#current?.ready.reject(reason);
    this.#current?.controller.abort(reason);
    void this.#connection?.close();
    this.#current = this.#connection = undefined;
    await Promise.all(this.#stopping);
  }

  get #progress(): number {
    const { modelCalls, toolCalls } = this.#parts.journal.state;
    return modelCalls + toolCalls;
  }

  #onReattached(): void {
    if (this.#reattachments.progress !== this.#progress) this.#reattachments = { progress: this.#progress, count: 0 };
    if (++this.#reattachments.count > MAX_REATTACHMENTS_JOURNALLED) return;
    void this.#parts.journal.write({ type: "runner_reattached" });
  }

  async #supervise(current: Watch): Promise<void> {
    const { journal, settings } = this.#parts;
    const { state } = journal;
    const { signal } = current.controller;
    for (let losses = 0; ; ) {
      const before = this.#progress;
      const { cause, report } = await this.#live(current);
      if (signal.aborted) return current.ready.reject(signal.reason);
      losses = this.#progress > before ? 1 : losses + 1;
      const isFatal = cause instanceof SessionError;
      const message = isFatal ? cause.message : (report ?? messageOf(cause));
      if (!isFatal) void journal.write({ type: "runner_lost", message });
      if (isFatal || losses >= settings.limits.maxRunnerLosses) {
        const error = isFatal
          ? cause
          : new SessionError("runner_failed", `The runner was lost ${losses} times in a row. ${message}`, { cause });
        this.#current = undefined;
        current.ready.reject(error);
        return this.#parts.onGiveUp(error, !isFatal);
      }
      if (!state.isRunning && !current.isAwaited) {
        this.#current = undefined;
        return;
      }
      const delay = losses === 1 ? 0 : Math.min(FIRST_RESTART_DELAY_MS * 2 ** (losses - 2), LONGEST_RESTART_DELAY_MS);
      if (delay > 0) await sleep(delay, undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
    }
  }

  /** One runner's life, to its end. */
  async #live(watch: Watch): Promise<{ cause: unknown; report: string | undefined }> {
    const { signal } = watch.controller;
    const { journal, settings } = this.#parts;
    const { startTimeoutMs } = settings.limits;
    const life = new AbortController();
    const timeout = new Error(`The runner was not ready within ${startTimeoutMs} ms`);
    const timer = setTimeout(() => life.abort(timeout), startTimeoutMs);
    const wanted = AbortSignal.any([signal, life.signal]);
    let instance: RunnerInstance | undefined;
    let connection: Connection | undefined;
    let wasReady = false;
    let cause: unknown;
    try {
      const starting = settings.runner.start({
        signal: wanted,
        onReattached: () => this.#onReattached(),
      });
      // A start that ignores its signal is not waited for, but what it brings later is still ended.
      instance = await abortable(starting, wanted).catch((error: unknown) => {
        starting.then((late) => (late.transport.destroy(), late.stop())).catch(() => {});
        throw error;
      });
      wanted.throwIfAborted();
      void journal.write({ type: "runner_started", pid: instance.pid, isRestart: this.#hasStarted });
      this.#hasStarted = true;
      this.#parts.onRewind();
      this.#connection = connection = new Connection(instance, this.#parts);
      const usable = AbortSignal.any([wanted, connection.signal]);
      await connection.start(usable);
      clearTimeout(timer);
      wasReady = true;
      watch.ready.resolve(connection);
      await abortable(new Promise<never>(() => {}), usable);
    } catch (error) {
      cause = error;
    }
    clearTimeout(timer);
    if (this.#connection === connection) this.#connection = undefined;
    if (wasReady) {
      watch.ready = pending();
      watch.isAwaited = false;
    }
    if (!signal.aborted) this.#parts.onLost();
    if (connection) await connection.close();
    else instance?.transport.destroy();
    life.abort();
    const report = await instance?.stop().catch(messageOf);
    // An orderly close says nothing; the runner's own end says more. Any other cause comes first.
    const isPlainClose = cause instanceof Error && "code" in cause && cause.code === "closed";
    return { cause, report: isPlainClose || !report ? report : `${messageOf(cause)}. ${report}` };
  }
}

function pending(): PromiseWithResolvers<Connection> {
  const ready = Promise.withResolvers<Connection>();
  ready.promise.catch(() => {});
  return ready;
}
