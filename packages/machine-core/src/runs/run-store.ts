// Each run is one log: the run, then its feedback and scorecards. The log's cursor holds a summary, written in the same
// commit, so listing and filtering read no trajectory. Terminals never share a writer, since they never share a run.
import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type LogInfo, OutboxError, type Store } from "@fairlead/durable-outbox";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { messageOf, notify } from "@fairlead/internals";
import { z } from "zod";
import { checked, MachineError } from "../errors.ts";
import { type Suite, suiteSchema } from "../suites/suite.ts";
import { createRecorder, type Recorder, type RunStart } from "./recorder.ts";
import {
  type Feedback,
  feedbackSchema,
  finishedRunSchema,
  type Run,
  type RunEvent,
  type Scorecard,
  scorecardSchema,
} from "./run.ts";
import { matches, type RunFilter, type RunSummary, summarise, summarySchema, withScorecard } from "./summary.ts";

export interface RunStoreOptions {
  /** Default ".machine". */
  path?: string;
  /** In place of the SQLite file in `path`. It stays open. */
  store?: Store;
  /** `run_ended` and `feedback` come once they are durable. */
  onEvent?(event: RunEvent): unknown;
}

export interface RunStore extends AsyncDisposable {
  /** Nothing is stored until `finish`. */
  begin(start: RunStart): Recorder;
  get(id: string): Promise<Run>;
  /** The last to finish comes first. Stop when you have enough. */
  list(filter?: RunFilter): AsyncIterable<RunSummary>;
  addFeedback(id: string, feedback: Omit<Feedback, "time">): Promise<Feedback>;
  addScorecard(id: string, scorecard: Scorecard): Promise<void>;
  addSuite(suite: Suite): Promise<void>;
  /** Newest first. */
  suites(machine: string): AsyncIterable<Suite>;
  close(): Promise<void>;
}

const FIRST_PAGE = 32;
const LARGEST_PAGE = 1024;
const MAX_ATTEMPTS = 50;

const recordSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("run"), run: finishedRunSchema }),
  z.object({ type: z.literal("feedback"), feedback: feedbackSchema }),
  z.object({ type: z.literal("scorecard"), scorecard: scorecardSchema }),
]);
type RunRecord = z.infer<typeof recordSchema>;

/** It starts with the machine's name, so one machine's logs share a prefix. */
export function newId(machine: string): string {
  return idPrefix(machine) + randomBytes(6).toString("hex");
}

function idPrefix(machine: string | undefined): string {
  return machine === undefined ? "" : `${machine.replace(/[^A-Za-z0-9]+/g, "-").replace(/^-|-$/g, "") || "run"}-`;
}

export async function openRunStore(options: RunStoreOptions = {}): Promise<RunStore> {
  const store = options.store ?? (await openFolder(options.path ?? ".machine"));
  const notFound = (id: string): MachineError => new MachineError("not_found", `There is no run "${id}"`);
  const summaryOf = (name: string, cursor: unknown): RunSummary =>
    checked(summarySchema, cursor, "invalid_record", name);
  const close = async (): Promise<void> => (options.store ? undefined : store.close());

  function emit(event: RunEvent): void {
    // A copy, so that a listener cannot change the record.
    if (options.onEvent) notify(options.onEvent, structuredClone(event));
  }

  async function append(name: string, record: unknown, nextCursor: (cursor: unknown) => unknown): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const log = await store.openLog(name);
      try {
        await log.appendAll([record], { cursor: nextCursor(log.cursor) });
        return;
      } catch (error) {
        // Someone else is adding to the same run. A fenced write did not land, so it can be repeated.
        if (!(error instanceof OutboxError) || error.code !== "fenced" || attempt === MAX_ATTEMPTS) throw error;
      } finally {
        await log.close();
      }
      await sleep(Math.random() * 10 * attempt);
    }
  }

  async function amend(id: string, record: RunRecord, change: (summary: RunSummary) => RunSummary): Promise<void> {
    const name = `run/${id}`;
    if (!(await store.stat(name))?.head) throw notFound(id);
    await append(name, checked(recordSchema, record, "invalid_option", id), (cursor) =>
      change(summaryOf(name, cursor)),
    );
  }

  async function* logs(prefix: string): AsyncGenerator<LogInfo> {
    let before: number | undefined;
    for (let limit = FIRST_PAGE; ; limit = Math.min(limit * 4, LARGEST_PAGE)) {
      const page = await store.list({ prefix, limit, before });
      // A writer that was killed between opening and appending leaves an empty log.
      yield* page.filter(({ head }) => head > 0);
      if (page.length < limit) return;
      before = page.at(-1)?.id;
    }
  }

  return {
    begin: (start) =>
      createRecorder(newId(start.machine.name), start, {
        emit,
        async save(run) {
          const record = checked(recordSchema, { type: "run", run }, "invalid_option", run.id);
          await append(`run/${run.id}`, record, () => summarise(run));
        },
      }),

    async get(id) {
      let run: Run | undefined;
      for await (const entry of store.read(`run/${id}`)) {
        const record = checked(recordSchema, entry.record, "invalid_record", `Record ${entry.seq} of run ${id}`);
        if (record.type === "run") run = { ...record.run, feedback: [], scorecard: null };
        else if (record.type === "feedback") run?.feedback.push(record.feedback);
        else if (run) run.scorecard = record.scorecard;
      }
      if (!run) throw notFound(id);
      return run;
    },

    async *list(filter = {}) {
      for await (const { name, cursor } of logs(`run/${idPrefix(filter.machine)}`)) {
        const summary = summaryOf(name, cursor);
        if (matches(summary, filter)) yield summary;
      }
    },

    async addFeedback(id, { kind, note }) {
      const feedback = { kind, ...(note && { note }), time: new Date().toISOString() };
      await amend(id, { type: "feedback", feedback }, (summary) => ({ ...summary, feedback: kind }));
      emit({ type: "feedback", runId: id, feedback });
      return feedback;
    },

    addScorecard: (id, scorecard) =>
      amend(id, { type: "scorecard", scorecard }, (summary) => withScorecard(summary, scorecard)),

    addSuite: (suite) => append(`suite/${suite.id}`, suite, () => undefined),

    async *suites(machine) {
      for await (const { name } of logs(`suite/${idPrefix(machine)}`)) {
        for await (const { record } of store.read(name)) {
          const suite = checked(suiteSchema, record, "invalid_record", name);
          if (suite.machine === machine) yield suite;
        }
      }
    },

    close,
    [Symbol.asyncDispose]: close,
  };
}

async function openFolder(dir: string): Promise<Store> {
  try {
    const isNew = (await mkdir(dir, { recursive: true, mode: 0o700 })) !== undefined;
    // Transcripts hold whatever the tools read, so they stay out of commits.
    if (isNew) await writeFile(join(dir, ".gitignore"), "*\n");
  } catch (cause) {
    throw new MachineError("invalid_option", `Runs cannot be kept in ${dir}: ${messageOf(cause)}`, { cause });
  }
  return openSqliteStore({ path: join(dir, "runs.db") });
}
