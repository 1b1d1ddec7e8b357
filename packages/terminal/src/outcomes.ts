// What an undo, a redo or an apply did or would do, as lines for a person, which are safe to print.
import type { Applied, WentBack } from "@fairlead/harness";
import { describeChange } from "./event-printer.ts";
import { oneLine } from "@fairlead/cli-kit";

const MAX_LISTED = 200;
const MAX_NAMED = 20;

type Files = Pick<Applied, "changes" | "untouched" | "lost"> &
  Partial<Pick<Applied, "conflicts" | "uncertain" | "inUse">>;

/** `back` names the command that reverses it. */
export function describeWentBack(outcome: WentBack, back?: { command: string }): string[] {
  const { to, obstacles, notKept, movedHead, isPastCrash, isPastUnheard, isResumed } = outcome;
  const went = isResumed ? "Finished an undo that had been cut off, and went" : obstacles ? "Would go" : "Went";
  const notes = [
    naming("Removed for good, for lack of room to keep it", notKept),
    isPastUnheard && "Some tools do not report their writes here, so what they changed inside ignored folders stays.",
    isPastCrash &&
      "The session crashed during a call. Files that you edited before it was next opened count as the session's.",
    movedHead &&
      `Git's HEAD has moved from ${movedHead.from} to ${movedHead.to}. It stays there, so commits are not undone.`,
    back && "Effects outside the workspace, such as a shell's variables, are not taken back.",
    back && `To take this back: ${back.command}`,
  ];
  const files = describeFiles(`${went} to event ${to}.`, { ...outcome, ...obstacles }, obstacles !== undefined);
  return [...files, ...notes.flatMap((note) => (note ? oneLine(note) : []))];
}

export function describeApplied(
  outcome: Omit<Applied, "version">,
  { isPreview = false }: { isPreview?: boolean | undefined },
): string[] {
  return describeFiles(`In ${oneLine(outcome.workspace)}:`, outcome, isPreview);
}

function describeFiles(start: string, files: Files, isPreview: boolean): string[] {
  const { changes, untouched, lost, conflicts = [], uncertain = [], inUse = [] } = files;
  const count = `${changes.length} ${changes.length === 1 ? "file" : "files"}`;
  const none = isPreview ? "No file would change." : "No file was changed.";
  const listed = changes.slice(0, MAX_LISTED).map((change) => `  ${describeChange(change)}`);
  if (changes.length > MAX_LISTED) listed.push(`  and ${changes.length - MAX_LISTED} more, which --json lists`);
  const notes = [
    naming("In the way, since someone else changed the same lines", conflicts),
    naming("In the way, since it is not known who changed them", uncertain),
    naming("In the way, since a running program has them open for writing", inUse),
    naming("Left as they are, since someone else may have changed them or has them open", untouched),
    naming("Cannot be brought back, since it could not be kept", lost),
  ];
  const heading = `${start} ${changes.length === 0 ? none : `${isPreview ? "Would change" : "Changed"} ${count}:`}`;
  return [heading, ...listed, ...notes.filter((note) => note !== undefined)];
}

function naming(words: string, paths: readonly string[]): string | undefined {
  const more = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : "";
  return paths.length > 0 ? oneLine(`${words}: ${paths.slice(0, MAX_NAMED).join(", ")}${more}`) : undefined;
}
