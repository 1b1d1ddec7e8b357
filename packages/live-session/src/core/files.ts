// When the workspace is looked at, and who is suspected of a change that no one has reported. The looks are made one at
// a time, and journalled in that order.
import type { Look } from "@fairlead/snapshots";
import { clip } from "../clip.ts";
import type { FilesAsk, Input } from "./inputs.ts";
import type { Decision, FilesMemory, Memory } from "./memory.ts";
import { stopRun } from "./run.ts";

const WAIVER = "Make room or raise the limit, or turn snapshots off to go on without an undo";

export function onFilesAsked(decision: Decision, ask: FilesAsk): void {
  const { files } = decision.memory;
  // A run that is stopped before it has changed anything does not wait for its first snapshot.
  if (ask.moment === "run_ends" && ask.isStopped && !files.hasActed) return answer(decision, ask);
  files.queue.push(ask);
}

export function lookNext(decision: Decision): void {
  const { memory, command } = decision;
  const { files, journalled, rules } = memory;
  for (let [ask] = files.queue; ask && !files.isLooking; [ask] = files.queue) {
    const wasPaused = files.isPaused;
    takeIn(memory, ask);
    if (ask.moment !== "run_resumes" || wasPaused) {
      const { lastSnapshot: since, suspects } = journalled.files;
      const next = suspectsOf(files);
      const snapshot = extentOf(memory, ask);
      const isPrivate = rules.files === "private";
      // In a private folder every change is the session's, and goes to whichever call is at work.
      const blamed = isPrivate
        ? [ask.moment === "call_ended" ? writerOf(memory, ask.callId) : (files.atWork ?? "")]
        : suspects;
      const needsSnapshot = (isPrivate && snapshot !== "none") || next.length > 0;
      const request = { since, suspects: since === undefined && isPrivate ? [] : blamed, snapshot, needsSnapshot };
      if (snapshot === "none" && isPrivate) request.suspects = [];
      files.isLooking = true;
      return command({ type: "look_at_files", request: { ...request, startsRun: ask.moment === "run_begins" }, next });
    }
    answer(decision, files.queue.shift() ?? ask);
  }
}

/** Notes who will be at work after this look. */
function takeIn(memory: Memory, ask: FilesAsk): void {
  const { files } = memory;
  if (ask.moment === "run_waits") files.isPaused = true;
  else if (!["run_begins", "call_ended", "aside", "closing"].includes(ask.moment)) files.isPaused = false;
  if (ask.moment === "run_ends" || ask.moment === "closing") files.unheard.clear();
  if (ask.moment === "call_ended") files.unheard.delete(ask.callId);
  if (ask.moment !== "call_begins" && ask.moment !== "child") return;
  const writer = writerOf(memory, ask.callId);
  const own =
    ask.moment === "child" ? ask.suspects.map((inner) => `${writer}/${inner}`) : ask.reportsWrites ? [] : [writer];
  files.unheard.set(ask.callId, own);
}

function suspectsOf({ isPaused, unheard }: FilesMemory): string[] {
  return isPaused ? [] : [...unheard.values()].flat();
}

function extentOf({ journalled, files, rules }: Memory, ask: FilesAsk): "none" | "quick" | "scan" {
  switch (ask.moment) {
    case "opened":
      return journalled.run.effects.unsettledCalls().length > 0 && !journalled.run.isWaiting ? "quick" : "none";
    case "run_begins":
      return "scan";
    case "run_ends":
      // A scan finds what the watcher has missed, such as a write through `mmap`.
      return !files.hasActed ? "none" : rules.files === "private" ? "scan" : "quick";
    case "aside":
    case "closing":
      return "none";
    default:
      return "quick";
  }
}

export function onFilesSeen(
  decision: Decision,
  { look, revision, failure }: Extract<Input, { type: "files_seen" }>,
): void {
  const { memory, write } = decision;
  const { files, journalled, rules } = memory;
  const ask = files.queue.shift();
  if (!ask) return;
  files.isLooking = false;
  const isPrivate = rules.files === "private";
  const next = suspectsOf(files);
  if (look?.isCovered === false || (failure !== undefined && journalled.files.suspects.length > 0)) {
    const why = failure ?? look?.problem ?? "the snapshot from before is not on this machine, or has given way";
    write({
      type: "warning",
      code: "not_covered",
      message: clip(`Not all that this run changed can be undone: ${why}`),
    });
  }
  // A call that is about to be refused is no suspect.
  const lack = failure ?? (isPrivate || next.length > 0 ? look?.problem : undefined);
  if (look) record(decision, look, { revision, suspects: isPrivate || lack !== undefined ? [] : next });
  if (failure !== undefined) files.hasFailed = true;
  if (ask.moment === "call_begins" || ask.moment === "child") {
    files.hasActed = true;
    files.atWork = ask.moment === "child" ? ask.suspects[0] && next[0] : writerOf(memory, ask.callId);
  }
  answer(decision, ask, look, failure);
  if (lack !== undefined && !["opened", "run_ends", "aside", "closing"].includes(ask.moment))
    stopRun(decision, {
      reason: "error",
      error: clip(`The run was stopped, since it could not be undone. ${lack}. ${WAIVER}`),
    });
}

function record(decision: Decision, look: Look, given: { revision: string | undefined; suspects: string[] }): void {
  const { memory, write, command } = decision;
  const { files, journalled } = memory;
  const { snapshot, problem, steps, receipts, evicted } = look;
  const known = journalled.files;
  if (snapshot !== undefined) files.leftOut = look.leftOut;
  if (problem !== undefined && !files.hasWarned) {
    files.hasWarned = true;
    command({
      type: "warn",
      message: clip(`No snapshot could be taken, so a fork cannot have this step's files. ${problem}`),
    });
  }
  if (evicted.length > 0) {
    const names = evicted.map((owner) => owner.slice(owner.indexOf("/") + 1)).join(", ");
    command({ type: "warn", message: clip(`To make room, the oldest history of files was dropped, from: ${names}`) });
  }
  if (look.isOverLimit && !files.hasWarnedOfLimit) {
    files.hasWarnedOfLimit = true;
    const message =
      "What this run removed is more than the history of files may hold. Undo now if you need it back: the next run drops it";
    command({ type: "warn", message });
  }
  const isTaken = snapshot !== undefined || problem !== undefined;
  const [id, revision] = isTaken ? [snapshot, given.revision] : [known.lastSnapshot, known.revision];
  const isNews =
    id !== known.lastSnapshot ||
    revision !== known.revision ||
    steps.length > 0 ||
    known.unfinished !== undefined ||
    given.suspects.join() !== known.suspects.join() ||
    (isTaken && journalled.isRunning && !journalled.run.hasSnapshot);
  if (!isNews) return;
  const lists = { steps, receipts, suspects: given.suspects };
  write({
    type: "snapshot",
    id,
    revision,
    ...Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0)),
  });
}

function answer({ memory, command }: Decision, ask: FilesAsk, look?: Look, failure?: string): void {
  const { files, journalled } = memory;
  const isCovered = !journalled.run.isUncovered && !files.hasFailed;
  if (ask.moment === "run_ends")
    Object.assign(files, { hasActed: false, hasFailed: false, hasWarnedOfLimit: false, atWork: undefined });
  const writer = "callId" in ask ? writerOf(memory, ask.callId) : "";
  command({ type: "answer_files", ask, answer: { writer, isCovered, leftOut: files.leftOut, look, failure } });
}

/** A call's id, after those of the calls that led to it. */
function writerOf(memory: Memory, callId: string): string {
  const effect = memory.journalled.run.effects.get(callId);
  const parent = effect?.kind === "tool" ? effect.call?.parentCallId : undefined;
  return parent === undefined ? callId : `${writerOf(memory, parent)}/${callId}`;
}
