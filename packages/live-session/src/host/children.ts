// A session's child sessions. Each is a real session in the same store, which the host of its parent runs.
import type { GuardedUpstream } from "@fairlead/llm-sse-bridge";
import type { Input, ToolAsk } from "../core/inputs.ts";
import { invalid, SessionError } from "../errors.ts";
import { digestOf } from "../journal/digest.ts";
import type { SessionEvent } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import { logName } from "../journal/reader.ts";
import type { RunResult, SessionUsage } from "../journal/records.ts";
import { CHILD, toWait } from "../journal/waits.ts";
import type { FileExecutor } from "./file-executor.ts";
import type { ChildOptions, ChildRequest, ChildResult, SessionOptions, Settings } from "./options.ts";
import type { Session } from "./session-api.ts";
import { endStoredChildren } from "./stored-run.ts";
import type { WaitExecutor, WaitRelay } from "./wait-executor.ts";

/**
 * Tries at a child. A fenced host may still open the child, and so fence us, before it learns that it lost the parent.
 */
const MAX_TAKEOVERS = 3;
const LONGEST_STEM = 100;

/** What a child session gets from its parent. */
export interface Parent {
  name: string;
  callId: string;
  /** 1 for a child of the first session. */
  depth: number;
  /** The owner of the snapshots of the top-level session and all its descendants. */
  owner: string;
  budget: GuardedUpstream;
  /** If the child shares the workspace. */
  files: FileExecutor | undefined;
  relay: WaitRelay;
  /** Aborted when the parent's host is about to close. */
  leaving: AbortSignal;
  /** Is told what the child's journal has, once that is durable. */
  report(usage: SessionUsage, waitsFor: string[] | undefined): void;
}

export interface FamilyParts {
  journal: Journal;
  settings: Settings;
  parent: Parent | undefined;
  waits: WaitExecutor;
  files: FileExecutor | undefined;
  budget(): GuardedUpstream;
  leaving: AbortSignal;
  dispatch(this: void, input: Input): void;
  openChild(options: SessionOptions, parent: Parent): Promise<Session>;
}

interface ParentCall {
  ask: ToolAsk;
  callId: string;
  signal: AbortSignal;
}

export class Children {
  readonly #parts: FamilyParts;
  readonly #running = new Map<AbortController, Promise<unknown>>();

  constructor(parts: FamilyParts) {
    this.#parts = parts;
  }

  async run(request: ChildRequest, call: ParentCall): Promise<ChildResult> {
    const { journal, settings, parent, waits, dispatch } = this.#parts;
    const { ask, callId, signal } = call;
    const { maxChildDepth } = settings.limits;
    if ((parent?.depth ?? 0) >= maxChildDepth) {
      throw invalid(`Child sessions may go ${maxChildDepth} deep at most (maxChildDepth)`);
    }
    signal.throwIfAborted();
    const session = childName(journal.name, callId);
    const id = `${callId}/${CHILD}`;
    const ending = waits.ask({ id, kind: CHILD, callId, name: ask.name, arguments: {}, session });
    if (journal.state.waits.get(id)) {
      const stop = new AbortController();
      const hosting = this.#host(session, request, { ...call, signal: AbortSignal.any([signal, stop.signal]) });
      this.#running.set(stop, hosting);
      const answer = await hosting.finally(() => this.#running.delete(stop));
      dispatch({ type: "wait_ended", id, end: { outcome: "answered", answer } });
      if (journal.state.waits.get(id)) throw new SessionError("closed", `Session "${journal.name}" is closed`);
    }
    const { outcome, answer } = await ending;
    if (outcome !== "answered") throw new Error("The child session was not started, since the run is over");
    return { ...(structuredClone(answer) as RunResult), session };
  }

  /** Aborts every child that has not given its result, whether or not this host has it open. */
  async endAll(): Promise<void> {
    const { journal, dispatch } = this.#parts;
    for (const stop of this.#running.keys()) stop.abort();
    await this.settled();
    await journal.written();
    await endStoredChildren(journal, dispatch);
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#running.values());
  }

  async #host(name: string, { prompt, equip, ...own }: ChildRequest, call: ParentCall): Promise<RunResult> {
    const { journal, files } = this.#parts;
    const { store } = journal;
    await journal.written();
    await using equipment = await equip?.({ name, store, signal: call.signal });
    const run = async (): Promise<RunResult> => {
      for (let attempt = 1; ; attempt++) {
        try {
          return await this.#runOnce(name, prompt, { ...own, ...equipment }, call);
        } catch (error) {
          const isTakenOver = error instanceof SessionError && error.code === "taken_over";
          if (!isTakenOver || call.signal.aborted || attempt === MAX_TAKEOVERS) throw error;
          // A commit shows whether this host still has the parent. A child that was removed is not started again.
          await journal.confirm();
          if (!(await store.stat(logName(name)))) throw error;
        }
      }
    };
    try {
      return await (files?.whileChildRuns(call.callId, run) ?? run());
    } finally {
      // The parent may have been removed just before this child's journal was made.
      if (journal.signal.aborted && !(await store.stat(logName(journal.name)).catch(() => true)))
        await store.delete(logName(name));
    }
  }

  async #runOnce(
    name: string,
    prompt: ChildRequest["prompt"],
    own: ChildOptions,
    call: ParentCall,
  ): Promise<RunResult> {
    const { signal } = call;
    await using child = await this.#parts.openChild(this.#optionsFor(name, own, call), this.#linkTo(name, own, call));
    // A parent that is closing leaves the child's run in its journal, as it does its own.
    const stop = (): void =>
      void (signal.reason instanceof SessionError ? child.close() : child.abort()).catch(() => {});
    const result = child.prompt(prompt, { id: "task" });
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    return await result.finally(() => signal.removeEventListener("abort", stop));
  }

  #optionsFor(name: string, own: ChildOptions, { ask, signal }: ParentCall): SessionOptions {
    const { journal, settings, parent } = this.#parts;
    const { approve, limits } = settings;
    const isLastGeneration = (parent?.depth ?? 0) + 1 >= limits.maxChildDepth;
    const tools = own.tools ?? [...settings.tools.values()];
    const given = Object.entries(own).filter(
      ([option, value]) => CHILD_OPTIONS.includes(option) && value !== undefined,
    );
    return {
      ...settings.options,
      output: undefined,
      submit: undefined,
      metadata: undefined,
      storedSettings: undefined,
      conversationScope: undefined,
      readRevision: undefined,
      ...Object.fromEntries(given),
      maxTurns: Math.min(own.maxTurns ?? limits.maxTurns, limits.maxTurns),
      maxToolCalls: Math.min(own.maxToolCalls ?? limits.maxToolCalls, limits.maxToolCalls),
      name,
      store: journal.store,
      tools: tools.filter((tool) => !isLastGeneration || tool.name !== ask.name),
      approve: approve && ((call, context) => approve({ session: name, ...call }, context)),
      onEvent: (event: SessionEvent) =>
        journal.emit(event.type === "child_event" ? event : { type: "child_event", session: name, event }),
      signal,
    };
  }

  #linkTo(session: string, own: ChildOptions, { callId }: ParentCall): Parent {
    const { journal, parent, waits, files, dispatch } = this.#parts;
    return {
      name: journal.name,
      callId,
      depth: (parent?.depth ?? 0) + 1,
      owner: parent?.owner ?? logName(journal.name),
      budget: this.#parts.budget(),
      files: own.snapshots ? undefined : files,
      leaving: this.#parts.leaving,
      relay: {
        ask: (wait) => waits.ask({ session, ...toWait(wait), callId, needsHost: wait.needsHost, isRelayed: true }),
        cancel: (id) => waits.cancel(id),
      },
      report: (usage, waitsFor) => dispatch({ type: "child_changed", session, usage, waitsFor }),
    };
  }
}

const CHILD_OPTIONS: readonly string[] = [
  "system",
  "model",
  "upstream",
  "output",
  "maxRunMs",
  "snapshots",
] satisfies (keyof ChildOptions)[];

/** The name is the same after any restart, which keeps a child from starting twice. */
function childName(parent: string, callId: string): string {
  const stem =
    parent.length > LONGEST_STEM
      ? `${parent.slice(0, LONGEST_STEM).toWellFormed()}~${digestOf(parent).slice(0, 8)}`
      : parent;
  return `${stem}.${callId}`;
}
