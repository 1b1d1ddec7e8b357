import type { RunResult, Session } from "@fairlead/live-session/host";

export const INTERRUPTED_STATUS = 130;
/** How long running tool calls may go on after a request to end. With the closing, it fits in the 10 s of `docker stop`. */
export const GRACE_MS = 5000;
export const STOPPING: string = `Stopping. Running tool calls have ${GRACE_MS / 1000} s to finish; Ctrl-C ends them now.`;

/** Begins to close a session, or shortens its grace. Whoever disposes of it waits for the end, and gets any error. */
export function beginClosing(session: Session | undefined, graceMs: number = GRACE_MS): void {
  session?.close({ graceMs }).catch(() => {});
}

export function exitStatus({ reason }: RunResult): number {
  if (reason === "completed") return 0;
  return reason === "aborted" ? INTERRUPTED_STATUS : 1;
}
