import type { NoteKind, NoteReader, Notes, WriteListener } from "@fairlead/tool-stream";
import { z } from "zod";
import { Command, type CommandContext, describeExit } from "./command.ts";

const MAX_ENDED_JOBS = 32;
const MAX_NAMED_JOBS = 16;
const MAX_COMMAND_CHARS = 120;

/** Each job by its id, as the model last saw it. */
const JOB: NoteKind<{ command: string; isRunning: boolean }> = {
  name: "fairlead.job",
  schema: z.object({ command: z.string(), isRunning: z.boolean() }),
};

export interface JobOptions {
  maxJobs: number;
  onJob?(this: void, ended: Promise<void>): void;
}

/** The background jobs of one set of tools. The sandbox ends them, as it does every child. */
export class Jobs {
  readonly #context: CommandContext;
  readonly #options: JobOptions;
  readonly #jobs = new Map<number, Command>();
  #lastId = 0;

  constructor(context: CommandContext, options: JobOptions) {
    this.#context = context;
    this.#options = options;
  }

  async start(command: string, onWrite: WriteListener | undefined, notes: Notes | undefined): Promise<number> {
    this.#requireRoom();
    const id = (this.#lastId = this.#highestId(notes) + 1);
    notes?.set(JOB, String(id), { command: command.slice(0, MAX_COMMAND_CHARS), isRunning: true });
    // The call may go on to wait for the job, and the host may die meanwhile.
    await notes?.save();
    try {
      this.#requireRoom();
      for (const ended of this.#ids("ended").slice(0, -MAX_ENDED_JOBS)) this.#jobs.delete(ended);
      const job = new Command(command, this.#context, { isJob: true, onWrite });
      this.#jobs.set(id, job);
      this.#options.onJob?.(job.ended);
      return id;
    } catch (error) {
      notes?.set(JOB, String(id), undefined);
      throw error;
    }
  }

  get(id: number, notes: NoteReader | undefined): Command {
    const job = this.#jobs.get(id);
    if (job) return job;
    const fate =
      id <= this.#highestId(notes) ? "is gone: it ended long ago, or with an earlier host" : "does not exist";
    throw new Error(`Job ${id} ${fate}. Running: ${this.#ids("running").join(", ") || "none"}`);
  }

  /** The last line of every result about a job. */
  report(id: number, { exit }: Command, notes: Notes | undefined): string {
    if (!exit) return `Job ${id} is running`;
    const noted = notes?.get(JOB, String(id));
    if (noted?.isRunning) notes?.set(JOB, String(id), { ...noted, isRunning: false });
    return `Job ${id} is over. ${describeExit(exit)}`;
  }

  /** Names the jobs that the model takes to be running, and that ended with an earlier host. */
  describeLost(notes: NoteReader): string | undefined {
    const lost = [...notes.all(JOB)].filter(([id, { isRunning }]) => isRunning && !this.#jobs.has(Number(id)));
    if (lost.length === 0) return undefined;
    const named = lost.slice(-MAX_NAMED_JOBS).map(([id, { command }]) => `job ${id} (${JSON.stringify(command)})`);
    return `This session was resumed, and these background jobs are gone: ${named.join(", ")}. Start again any that you need.`;
  }

  #requireRoom(): void {
    const [{ maxJobs }, running] = [this.#options, this.#ids("running")];
    if (running.length >= maxJobs)
      throw new Error(`At most ${maxJobs} jobs may run at once. Stop one of these first: ${running.join(", ")}`);
  }

  #highestId(notes: NoteReader | undefined): number {
    return Math.max(this.#lastId, ...Array.from(notes?.all(JOB).keys() ?? [], Number));
  }

  #ids(state: "running" | "ended"): number[] {
    return [...this.#jobs].filter(([, { exit }]) => (exit ? "ended" : "running") === state).map(([id]) => id);
  }
}
