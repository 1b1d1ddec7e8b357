// The history of a session that a command made, opened with the flags that it remembers.
import { resolve } from "node:path";
import {
  type Forked,
  type ForkRequest,
  type GoBackOptions,
  type History,
  openHistory,
  type State,
  type WentBack,
} from "@fairlead/harness";
import { inspectSession, type SessionSummary } from "@fairlead/live-session/host";
import { UsageError } from "../program.ts";
import { describeChanges } from "../terminal/event-printer.ts";
import { oneLine } from "../terminal/safe-text.ts";
import { fileSettings } from "./harness-options.ts";
import { refuseCopy, requireSession, savedSession } from "./saved.ts";

const NOT_REWOUND = "Python's variables, ignored folders and effects outside the workspace are not taken back.";

const ADVICE: Record<string, string> = {
  conflict:
    "Nothing was taken back. Give --force to overwrite them, or --keep-files to take back only the conversation",
  not_covered: "Give --force to take back what the snapshots have, or --keep-files for the conversation alone",
  no_workspace: "Move it back, or fork the session into a new folder and go on there",
  busy: "Wait for it, or give --stop to abort the run first",
};

export interface SessionHistory extends History {
  workspace: string;
  /** Its errors name no flag. */
  plain: Pick<History, "undo" | "rewind">;
}

/**
 * Opens a session's history. A fork made through it keeps the session's flags, with paths moved to the fork's folder.
 */
export async function openSessionHistory(state: State, name: string, signal?: AbortSignal): Promise<SessionHistory> {
  let summary: SessionSummary | undefined = await requireSession(state.store, name, signal);
  const { parent } = summary;
  while (summary?.parent !== undefined) summary = await inspectSession(state.store, summary.parent, { signal });
  const saved = savedSession(name, summary?.metadata);
  refuseCopy(name, saved);
  const flags = { ...saved.flags, cwd: resolve(saved.flags.cwd ?? ".") };
  const { cwd: workspace, repo, isolation } = flags;
  const history = await openHistory({ state, name, workspace, repo, isolation, ...fileSettings(flags), signal });

  function fork(newName: string, request: ForkRequest): Promise<Forked> {
    if (parent !== undefined) throw new UsageError(`Session "${name}" is a sub-agent: fork "${parent}" instead`);
    return history.fork(newName, {
      ...request,
      metadata(moved) {
        const paths = {
          cwd: moved(workspace),
          allowRead: flags.allowRead?.map(moved),
          allowWrite: flags.allowWrite?.map(moved),
        };
        return { ...saved, flags: { ...flags, ...paths }, label: paths.cwd, task: undefined };
      },
    });
  }
  return {
    ...history,
    workspace,
    fork,
    plain: history,
    undo: (options?: GoBackOptions) => history.undo(options).catch(withAdvice),
    rewind: (options) => history.rewind(options).catch(withAdvice),
  };
}

function withAdvice(error: unknown): never {
  const advice = ADVICE[String((error as { code?: unknown }).code)];
  if (advice && error instanceof Error) error.message = `${error.message}. ${advice}`;
  throw error;
}

/** Lines for a person, which are safe to print. */
export function describeWentBack(name: string, outcome: WentBack): string[] {
  const { to, before, changes, untouched, movedHead, isPastCrash } = outcome;
  const lines = [
    `Went back to event ${to}. ${changes.length > 0 ? describeChanges({ changes }) : "No file was changed."}`,
  ];
  if (untouched.length > 0)
    lines.push(`Left as they are, since snapshots leave them out: ${untouched.slice(0, 10).join(", ")}`);
  if (isPastCrash)
    lines.push(
      "Warning: the session crashed during a call. If you edited files before it was next opened, those edits were taken back too.",
    );
  if (movedHead)
    lines.push(
      `Git's HEAD has moved from ${movedHead.from} to ${movedHead.to}. It stays there, so commits are not undone.`,
    );
  return [...lines, NOT_REWOUND, `To take this back: fairlead rewind ${name} --to ${before}`].map(oneLine);
}
