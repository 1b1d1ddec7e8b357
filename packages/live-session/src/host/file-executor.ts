// Carries out the machine's looks at the workspace, and passes on what tools say of their writes. It decides nothing.
import { abortable, messageOf } from "@fairlead/internals";
import type { Change, Look, Step, Tracker } from "@fairlead/snapshots";
import type { Tool, ToolFiles, WriteFollower, WriteListener } from "@fairlead/tool-stream";
import type { Command } from "../core/commands.ts";
import type { FilesAnswer, FilesAsk, Input } from "../core/inputs.ts";
import { addStep, USER } from "../journal/files.ts";
import type { Journal } from "../journal/journal.ts";
import { LOG_PREFIX } from "../journal/reader.ts";
import type { CallFiles, RunFiles } from "../journal/records.ts";
import type { Workspace } from "../workspace.ts";

const MAX_LISTED = 100;
const MAX_LATE_CALLS = 20;
const SLOW_MS = 10_000;

type LookCommand = Extract<Command, { type: "look_at_files" }>;

export interface FileSettings {
  workspace: Workspace;
  /** Keeps the snapshots from being collected. */
  owner: string;
  readRevision?(this: void): Promise<string | undefined>;
  /** For a child that shares its parent's workspace. The parent makes the looks for both. */
  outer?: { files: FileExecutor; callId: string } | undefined;
}

export class FileExecutor {
  readonly kind: "shared" | "private";
  readonly #journal: Journal;
  readonly #settings: FileSettings;
  readonly #dispatch: (input: Input) => void;
  readonly #tracker: Tracker;
  readonly #askers = new WeakMap<FilesAsk, (answer: FilesAnswer) => void>();
  /** Receipts, each with the `seq` that must be durable before the workspace may forget them. */
  readonly #receipts: { seq: number; receipts: string[] }[] = [];
  #forgetting: Promise<unknown> = Promise.resolve();
  #stopLooking = new AbortController();
  #isClosing = false;
  /** What the names of this session's writers start with, in the top session's journal. */
  #prefix = "";

  constructor(journal: Journal, settings: FileSettings, dispatch: (input: Input) => void) {
    const { workspace, owner, outer } = settings;
    const { name, state } = journal;
    this.#journal = journal;
    this.#settings = settings;
    this.#dispatch = dispatch;
    this.#tracker = outer
      ? outer.files.#tracker
      : workspace.track({ owner, name, receipts: state.files.receipts, evicts: LOG_PREFIX });
    this.kind = workspace.isPrivate ? "private" : "shared";
    journal.listeners.add(() => this.#forgetDurable());
  }

  /** Resolves once the machine has dealt with this moment, and what it has recorded is durable. */
  async at(ask: FilesAsk): Promise<FilesAnswer> {
    const answer = await this.#ask(ask);
    this.#journal.flush();
    await this.#journal.written().catch(() => {});
    this.#forgetDurable();
    return answer;
  }

  execute(command: Command): void {
    if (command.type === "answer_files") this.#askers.get(command.ask)?.(command.answer);
    if (command.type === "look_at_files") void this.#look(command);
  }

  /** Finishes a rewind that was killed, and gives what each call that a dead host left running has changed. */
  async recover(): Promise<Map<string, CallFiles>> {
    const { run, files } = this.#journal.state;
    if (files.unfinished) {
      await this.#settings.workspace.carryOut(files.unfinished, { isResumed: true }).catch((error: unknown) => {
        this.#journal.emit({
          type: "warning",
          message: `An undo was cut off, and its files could not be finished: ${messageOf(error)}`,
        });
      });
    }
    const { isCovered } = await this.at({ moment: "opened" });
    const found = new Map<string, CallFiles>();
    for (const { id } of isCovered && !run.isWaiting ? run.effects.unsettledCalls() : [])
      found.set(id, (await this.#filesOf(id)) ?? { changes: [], count: 0, from: "", to: "" });
    return found;
  }

  /** Runs a tool call between two looks. If `signal` aborts before the first is over, `run` is called without them. */
  async track<Result>(
    call: { callId: string; tool: Pick<Tool, "writes">; input: Record<string, unknown>; signal: AbortSignal },
    run: (files?: ToolFiles) => Promise<Result>,
  ): Promise<[Result, CallFiles | undefined]> {
    const { callId, tool, input, signal } = call;
    const followers: (WriteFollower | void)[] = [];
    const message = "A tool call waits for a snapshot of the workspace. The first one of a large folder takes a while";
    const timer = setTimeout(() => this.#journal.emit({ type: "warning", message }), SLOW_MS);
    const begin = async (): Promise<ToolFiles> => {
      // A tool that cannot say what it writes is run all the same, and gives its own error.
      const named =
        this.kind === "private" ? undefined : await (async () => tool.writes?.(input))().catch(() => undefined);
      signal.throwIfAborted();
      const { writer } = await this.at({ moment: "call_begins", callId, reportsWrites: named !== undefined });
      const files = this.#toolFiles(writer, followers);
      for (const path of signal.aborted ? [] : (named ?? []))
        await files.willWrite?.({ action: "change", path, isDeep: true });
      return files;
    };
    const files = await abortable(begin(), signal).catch(() => undefined);
    clearTimeout(timer);
    const result = await run(files);
    for (const follower of followers) follower?.({ type: "done" });
    // Its record is committed with the call's result.
    const ended = this.#ask({ moment: "call_ended", callId });
    if (!files) return [result, undefined];
    await ended;
    return [result, await this.#filesOf(callId)];
  }

  /** Work that is no tool call. Only the writes that it reports count. */
  async aside<Result>(run: (files: ToolFiles) => Promise<Result>): Promise<Result> {
    const followers: (WriteFollower | void)[] = [];
    try {
      return await run(this.#toolFiles("host", followers));
    } finally {
      for (const follower of followers) follower?.({ type: "done" });
      if (!this.#isClosing) await abortable(this.at({ moment: "aside" }), this.#journal.signal).catch(() => {});
    }
  }

  /** Hears traced writes that belong to no call. Undefined if the workspace needs none. */
  get hostWrites(): WriteListener | undefined {
    return this.#toolFiles("host", []).willWrite;
  }

  /** The call only waits for its child meanwhile, so it is no suspect. */
  async whileChildRuns<Result>(callId: string, run: () => Promise<Result>): Promise<Result> {
    const reportsWrites = !this.#journal.state.files.suspects.some((writer) => writer.split("/").at(-1) === callId);
    if (reportsWrites) return run();
    await this.at({ moment: "call_ended", callId });
    return run().finally(() => this.at({ moment: "call_begins", callId, reportsWrites }));
  }

  async endRun(isStopped: boolean): Promise<RunFiles> {
    const { isCovered, leftOut } = await this.#ask({ moment: "run_ends", isStopped });
    const { fileSteps, lateSteps } = this.#journal.state.run;
    const changes = fileSteps.length > 0 ? await this.#settings.workspace.diff(fileSteps).catch(() => undefined) : [];
    const late: NonNullable<RunFiles["late"]> = [];
    // In a private folder no write is heard, so there is no evidence of whose it is.
    for (const [callId, { resultSeq, steps }] of this.kind === "private" ? [] : [...lateSteps].slice(-MAX_LATE_CALLS)) {
      const own = await this.#settings.workspace.diff(steps).catch(() => []);
      if (own.length > 0) late.push({ callId, resultSeq, ...listed(own) });
    }
    return {
      ...listed(changes ?? []),
      ...(late.length > 0 && { late }),
      isCovered: isCovered && changes?.every(({ isLost }) => !isLost) === true,
      leftOut,
    };
  }

  /** Aborts any scan, and journals what jobs have written since the last look. */
  async close(): Promise<void> {
    this.#stopLooking.abort();
    this.#stopLooking = new AbortController();
    this.#isClosing = true;
    await this.at({ moment: "closing" });
    await this.#forgetting;
  }

  #ask(ask: FilesAsk): Promise<FilesAnswer> {
    return new Promise((resolve) => {
      this.#askers.set(ask, resolve);
      this.#dispatch({ type: "files_asked", ask });
    });
  }

  async #look({ request, next }: LookCommand): Promise<void> {
    const { outer, readRevision } = this.#settings;
    const signal = AbortSignal.any([this.#journal.signal, this.#stopLooking.signal]);
    let seen: Omit<Extract<Input, { type: "files_seen" }>, "type"> = {};
    try {
      signal.throwIfAborted();
      if (outer) seen = await this.#lookThrough(outer, next);
      else if (!this.#isClosing || request.snapshot === "none") {
        // The revision only labels a snapshot, so a failure to read it must not stop one.
        const revision =
          request.snapshot === "none" ? undefined : await (async () => readRevision?.())().catch(() => undefined);
        seen = { look: await this.#tracker.look({ ...request, signal }), revision };
      }
    } catch (error) {
      if (!signal.aborted) seen = { failure: messageOf(error) };
    }
    await Promise.resolve();
    this.#dispatch({ type: "files_seen", ...seen });
    if (seen.look?.receipts.length) this.#receipts.push({ seq: this.#journal.state.seq, receipts: seen.look.receipts });
  }

  /** The child gets those of its parent's steps that are its own, and that it has not journalled yet. */
  async #lookThrough(
    { files: parent, callId }: NonNullable<FileSettings["outer"]>,
    suspects: string[],
  ): Promise<{ look?: Look; failure?: string }> {
    const { writer, look, failure, isCovered } = await parent.at({ moment: "child", callId, suspects });
    const start = `${writer}/`;
    this.#prefix = parent.#prefix + start;
    const all = parent.#stepsOf(callId).flatMap((step) => {
      const by = step.by.flatMap((name) => (name.startsWith(start) ? name.slice(start.length) : []));
      return by.length > 0 ? { ...step, by } : [];
    });
    const steps = all.slice(this.#journal.state.files.stepCount);
    return {
      look: look && { ...look, isCovered: isCovered || look.isCovered, steps, receipts: [], evicted: [] },
      failure,
    };
  }

  #toolFiles(writer: string, followers: (WriteFollower | void)[]): ToolFiles {
    const by = this.#prefix + writer;
    const willWrite: WriteListener = (write) => {
      const heard = this.#tracker.willWrite(by, write);
      if (write.isTraced) return heard;
      return Promise.resolve(heard).then((follower) => (followers.push(follower), follower));
    };
    return {
      willWrite: this.kind === "private" ? undefined : willWrite,
      isOwnChange: (path, seen) =>
        this.#tracker.isOwnChange(
          this.#journal.state.files.steps.filter(({ by }) => by[0] !== USER),
          path,
          seen,
        ),
    };
  }

  #stepsOf(callId: string): Look["steps"] {
    const effect = this.#journal.state.run.effects.get(callId);
    return (effect?.kind === "tool" && effect.steps) || [];
  }

  async #filesOf(callId: string): Promise<CallFiles | undefined> {
    const { workspace, owner } = this.#settings;
    const steps: Step[] = [];
    for (const step of this.#stepsOf(callId)) addStep(steps, step);
    try {
      const step = steps.length > 1 ? await workspace.join(steps, { owner }) : steps[0];
      const changes = step ? await workspace.diff([step]) : [];
      return step && changes.length > 0 ? { ...step, ...listed(changes) } : undefined;
    } catch {
      // The steps are journalled, and the run's result says if they cannot be read.
      return undefined;
    }
  }

  #forgetDurable(): void {
    while (this.#receipts[0] && this.#receipts[0].seq <= this.#journal.durableSeq) {
      const { receipts = [] } = this.#receipts.shift() ?? {};
      this.#forgetting = Promise.allSettled([this.#forgetting, this.#tracker.forget(receipts)]).then(() => {});
    }
  }
}

function listed(changes: Change[]): { changes: Change[]; count: number } {
  const lost = changes.slice(MAX_LISTED).filter(({ isLost }) => isLost);
  return { changes: [...changes.slice(0, MAX_LISTED), ...lost.slice(0, MAX_LISTED)], count: changes.length };
}
