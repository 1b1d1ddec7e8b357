import type { Store } from "@fairlead/durable-outbox";
import { readSession, SessionError } from "@fairlead/live-session/host";
import { jobInResult } from "@fairlead/sandbox/tools";

const MAX_NAMED_JOBS = 16;
const MAX_COMMAND_CHARS = 120;

/** What earlier hosts of a session left behind. */
interface Past {
  isResumed: boolean;
  /** When the session was first opened; for a new one, now. */
  startedAt: number;
  /** The commands of the jobs that the model last saw running, by id. */
  lostJobs: Map<number, string>;
  nextJobId: number;
}

export async function readPast(
  store: Store | undefined,
  name: string | undefined,
  signal?: AbortSignal,
): Promise<Past> {
  const past: Past = { isResumed: false, startedAt: Date.now(), lostJobs: new Map(), nextJobId: 1 };
  if (!store || name === undefined) return past;
  // Only calls about jobs are followed, since a plain command can print anything.
  const calls = new Map<string, string | undefined>();
  try {
    for await (const event of readSession(store, name, { signal })) {
      if (!past.isResumed) past.startedAt = event.at;
      past.isResumed = true;
      if (event.type === "tool_call" && event.name === "bash") {
        const { background, job, command } = Object(event.arguments) as Record<string, unknown>;
        if (job) calls.set(event.callId, undefined);
        else if (background) calls.set(event.callId, String(command).slice(0, MAX_COMMAND_CHARS));
      }
      if (event.type !== "tool_result" || !calls.has(event.callId)) continue;
      const command = calls.get(event.callId);
      calls.delete(event.callId);
      const job = jobInResult(event.content);
      if (!job) continue;
      past.nextJobId = Math.max(past.nextJobId, job.id + 1);
      if (!job.isRunning) past.lostJobs.delete(job.id);
      else if (command !== undefined) past.lostJobs.set(job.id, command);
    }
  } catch (error) {
    if (!(error instanceof SessionError && error.code === "not_found")) throw error;
  }
  // The host died while such a call waited for the job's first words.
  for (const command of calls.values()) if (command !== undefined) past.lostJobs.set(past.nextJobId++, command);
  return past;
}

/** A line for the system prompt, if any job was lost. */
export function describeLostJobs(jobs: Past["lostJobs"]): string[] {
  const named = [...jobs].slice(-MAX_NAMED_JOBS).map(([id, command]) => `job ${id} (${JSON.stringify(command)})`);
  if (named.length === 0) return [];
  return [
    `This session was resumed, and these background jobs are gone: ${named.join(", ")}. Start again any that you need.`,
  ];
}
