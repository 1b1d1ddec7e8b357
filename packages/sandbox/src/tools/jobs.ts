import type { WriteListener } from "@fairlead/tool-stream";
import { Command, type CommandContext, describeExit } from "./command.ts";

const MAX_ENDED_JOBS = 32;
const STATUS_LINE = /\[Job (\d{1,9}) (is running|is over)[^\n]*\]$/;

export interface JobOptions {
  maxJobs: number;
  firstJobId: number;
  onJob?(this: void, ended: Promise<void>): void;
}

/** The background jobs of one set of tools. The sandbox ends them, as it does every child. */
export class Jobs {
  readonly #context: CommandContext;
  readonly #options: JobOptions;
  readonly #jobs = new Map<number, Command>();
  #nextId: number;

  constructor(context: CommandContext, options: JobOptions) {
    this.#context = context;
    this.#options = options;
    this.#nextId = options.firstJobId;
  }

  start(command: string, onWrite: WriteListener | undefined): number {
    const { maxJobs, onJob } = this.#options;
    const running = this.#ids("running");
    if (running.length >= maxJobs)
      throw new Error(`At most ${maxJobs} jobs may run at once. Stop one of these first: ${running.join(", ")}`);
    for (const id of this.#ids("ended").slice(0, -MAX_ENDED_JOBS)) this.#jobs.delete(id);
    const job = new Command(command, this.#context, { isJob: true, onWrite });
    this.#jobs.set(this.#nextId, job);
    onJob?.(job.ended);
    return this.#nextId++;
  }

  get(id: number): Command {
    const job = this.#jobs.get(id);
    if (job) return job;
    const fate = id < this.#nextId ? "is gone: it ended long ago, or with an earlier host" : "does not exist";
    throw new Error(`Job ${id} ${fate}. Running: ${this.#ids("running").join(", ") || "none"}`);
  }

  #ids(state: "running" | "ended"): number[] {
    return [...this.#jobs].filter(([, { exit }]) => (exit ? "ended" : "running") === state).map(([id]) => id);
  }
}

/** The last line of every result about a job. */
export function jobStatus(id: number, { exit }: Command): string {
  return exit ? `Job ${id} is over. ${describeExit(exit)}` : `Job ${id} is running`;
}

/** What a result of `bash` says of a job, if anything. A host that resumes a session learns from it which jobs it lost. */
export function jobInResult(content: string): { id: number; isRunning: boolean } | undefined {
  const [, id, state] = STATUS_LINE.exec(content.slice(-200)) ?? [];
  return id === undefined ? undefined : { id: Number(id), isRunning: state === "is running" };
}
