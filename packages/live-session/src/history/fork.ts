import { randomBytes } from "node:crypto";
import type { Store } from "@fairlead/durable-outbox";
import { codeOf, isPlain } from "@fairlead/internals";
import { SessionError } from "../errors.ts";
import { addToIndex } from "../journal/owners.ts";
import { loadSession, loadState, logName } from "../journal/reader.ts";
import { JOURNAL_FORMAT, type JournalRecord } from "../journal/records.ts";
import { startOf } from "../journal/removed.ts";
import { summarise } from "../journal/summary.ts";
import { Timeline } from "../journal/timeline.ts";
import type { Workspace } from "../workspace.ts";
import { findCut } from "./cut.ts";

export interface ForkOptions {
  /** The `seq` of the event just after which it forks. Default: the last. */
  at?: number;
  /** The fork keeps the snapshots of its history in these, so that they outlive the first session. */
  snapshots?: Workspace;
  /** In place of the first session's. */
  metadata?: Record<string, unknown>;
  /** The first session's are not copied, since they name its folder. */
  storedSettings?: Record<string, unknown> | undefined;
  /**
   * Makes the fork's workspace, before the session exists. `snapshot` has the files of that step, if any was taken, and
   * `revision` is what `readRevision` gave then. If this throws, there is no fork.
   */
  prepare?(step: { snapshot: string | undefined; revision: string | undefined; isCovered: boolean }): Promise<void>;
  signal?: AbortSignal;
}

/** Makes an idle session with another's conversation up to some event. The first one is only read, and may be running. */
export async function forkSession(
  store: Store,
  name: string,
  newName: string,
  options: ForkOptions = {},
): Promise<{ at: number }> {
  const { snapshots, signal } = options;
  const taken = new SessionError("name_taken", `There is already a session named "${newName}"`);
  if ((await store.stat(logName(newName)))?.head) throw taken;
  const timeline = new Timeline();
  const { seq: head, opened, owner } = await loadSession(store, name, { signal, onRecord: timeline.apply });
  const start = (await store.stat(logName(name)))?.trimmed ?? 0;
  const at = Math.max(start + 1, await findCut(store, name, options.at ?? head, head));
  const state = await loadState(store, name, { through: at, signal });
  const { snapshot, revision } = timeline.at(at);
  // With no snapshot of that step, the fork can only have the files as they are now.
  const { isCovered } = timeline.route(0, snapshot === undefined ? head : at);
  await options.prepare?.({ snapshot, revision, isCovered });

  const { api = "", model = "", metadata } = opened ?? {};
  const idSuffix = `_${randomBytes(3).toString("hex")}`;
  // A task's notes may have been lifted from beside the journal, where the copy does not reach.
  const notes = state.notes.ofTask();
  const added: JournalRecord[] = [
    { type: "forked", at: Date.now(), from: name, idSuffix, snapshot, notes },
    {
      type: "session_opened",
      at: Date.now(),
      format: JOURNAL_FORMAT,
      name: newName,
      api,
      model,
      owner,
      hasNotes: true,
      metadata: options.metadata ?? metadata,
      settings: options.storedSettings,
    },
  ];
  for (const record of added) state.apply(record);
  const copied = await Array.fromAsync(
    store.read(logName(name), { limit: at - start, signal }),
    ({ record }) => record,
  );
  const log = await store.openLog(logName(newName), { takeOver: false }).catch((error: unknown) => {
    throw codeOf(error) === "held" ? taken : error;
  });
  try {
    if (log.head > 0) throw taken;
    if (owner !== undefined) await addToIndex(store, owner, newName);
    // The store lacks what has given way to newer history, and what was taken on another machine.
    await snapshots?.keep(logName(newName), [...timeline.ids], { skipsUnknown: true });
    // The copy keeps its numbers, unless an earlier session of the new name had some of them.
    const shift = Math.max(0, (await startOf(store, newName)) - start);
    state.openedSeq += shift;
    const records = [...copied.map((record) => moved(record, shift)), ...added];
    // One commit: a part of the copy would be a session that goes on in the first one's workspace.
    await log.appendAll(records, { cursor: summarise(state), startAfter: start + shift });
  } finally {
    await log.close();
  }
  return { at };
}

/** Only a rewind names another record by its `seq`. */
function moved(stored: unknown, shift: number): unknown {
  if (!isPlain(stored) || stored.type !== "rewound" || !stored.to) return stored;
  return { ...stored, to: Number(stored.to) + shift };
}
