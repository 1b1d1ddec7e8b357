// Ending the run of a session that no host has open. The machine does it, as it would for a host with no runner.
import type { Store } from "@fairlead/durable-outbox";
import { addUsage, usageSince } from "@fairlead/internals";
import type { Input } from "../core/inputs.ts";
import { decide } from "../core/machine.ts";
import { newMemory } from "../core/memory.ts";
import { removeWaitLogs } from "../journal/answers.ts";
import { Journal } from "../journal/journal.ts";
import { loadState } from "../journal/reader.ts";
import type { SessionUsage } from "../journal/records.ts";
import type { SessionState } from "../journal/state.ts";
import { readSummary } from "../journal/summary.ts";
import { limitsSchema } from "../limits.ts";
import { FileExecutor, type FileSettings } from "./file-executor.ts";

/** Aborts the run and those of its children. With `files`, what its last calls changed is journalled too. */
export async function endStoredRun(journal: Journal, files?: FileSettings): Promise<void> {
  const dispatch = (input: Input): void => {
    const { records, commands } = decide(memory, input, { now: Date.now(), random: 0 });
    journal.append(records);
    for (const command of commands) tracker?.execute(command);
  };
  const tracker = files && new FileExecutor(journal, files, dispatch);
  const memory = newMemory(journal.state, {
    limits: limitsSchema.parse({}),
    maxOutputTokens: 0,
    toolNames: new Set(),
    needsApproval: false,
    needsOutput: false,
    isTurnScoped: false,
    files: tracker?.kind,
    releasesRunner: false,
  });
  dispatch({ type: "opened", lostCalls: await tracker?.recover() });
  // A message that came after an earlier stop is a run of its own.
  while (journal.state.isRunning) {
    dispatch({ type: "stop", end: { reason: "aborted" } });
    if (memory.run.windUp !== "begun") continue;
    await journal.written();
    await endStoredChildren(journal, dispatch);
    dispatch({ type: "wound_up", files: await tracker?.endRun(true) });
  }
  await tracker?.close();
  await journal.written();
  await removeWaitLogs(journal.store, journal.name);
}

/** Ends each child that has not given its result, and tells `dispatch` what it had used. */
export async function endStoredChildren(
  { store, name: parent, state }: Journal,
  dispatch: (input: Input) => void,
): Promise<void> {
  for (const name of state.waits.children()) {
    if ((await readSummary(store, name))?.parent !== parent) continue;
    const journal = await Journal.open({ store, name });
    try {
      await endStoredRun(journal);
    } finally {
      await journal.close();
    }
    dispatch({ type: "child_changed", session: name, usage: journal.state.usage });
  }
}

/** What each unfinished child has used. A host may have died before it could journal the last of that. */
export async function readChildUsage(store: Store, parent: SessionState): Promise<Map<string, SessionUsage>> {
  const found = new Map<string, SessionUsage>();
  for (const name of parent.waits.children()) {
    const summary = await readSummary(store, name);
    if (!summary || summary.parent !== parent.opened?.name) continue;
    found.set(name, summary.usage);
    if (!summary.childCount) continue;
    const state = await loadState(store, name);
    for (const [below, usage] of await readChildUsage(store, state))
      addUsage(summary.usage, usageSince(state.children.get(below) ?? usage, usage));
  }
  return found;
}
