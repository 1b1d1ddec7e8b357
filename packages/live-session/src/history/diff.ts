import type { Store } from "@fairlead/durable-outbox";
import type { Step } from "@fairlead/snapshots";
import { loadSession } from "../journal/reader.ts";
import { Timeline } from "../journal/timeline.ts";

export interface SessionChanges {
  /** For `diff`, `patch` or `apply` of the snapshots. Changes that others made, and runs that were undone, are left out. */
  steps: Step[];
  /** False if a tool call ran without snapshots, and so may have changed more. */
  isCovered: boolean;
  /** The workspace as the session last saw it. */
  lastSnapshot: string | undefined;
}

/** What a session has changed in its workspace. It only reads, so the session may be running. */
export async function readChanges(
  store: Store,
  name: string,
  options: { signal?: AbortSignal } = {},
): Promise<SessionChanges> {
  const timeline = new Timeline();
  const { seq, lastSnapshot } = await loadSession(store, name, { ...options, onRecord: timeline.apply });
  const { steps, isCovered } = timeline.route(0, seq);
  return { steps, isCovered, lastSnapshot };
}
