// How the flags decide who is asked about a tool call, and when.
import type { Approve, Session } from "@fairlead/live-session/host";
import type { LastingFlags } from "@fairlead/cli-kit/session/flags";

/** An approved Python cell can do whatever these tools do, so its calls to them need no further approval. */
const WORKSPACE_TOOLS = ["bash", "read", "write", "edit"];

/** `askNow` asks the person who is at the terminal or the editor, but not about a call that has been approved. */
export function chooseApprove({ ask, askLater, trustReads }: LastingFlags, askNow: Approve): Approve | undefined {
  if (!ask && !askLater) return undefined;
  const decide = askLater ? putOff : askNow;
  return (call, context) => call.isApproved || (trustReads && call.isReadOnly) || decide(call, context);
}

const putOff: Approve = ({ name, parentCallId }) => {
  if (parentCallId === undefined) return { wait: true };
  // A cell does not outlive its host, so a call that it makes cannot wait.
  return WORKSPACE_TOOLS.includes(name) || "it needs approval, which a call inside a Python cell cannot wait for";
};

/** Asks now about the calls that an earlier host left waiting. */
export function askAboutWaits(session: Session, askNow: Approve): void {
  for (const { id, kind, name, arguments: input, session: child } of session.waits) {
    if (kind !== "approval") continue;
    const over = new AbortController();
    const signal = AbortSignal.any([over.signal, session.signal]);
    const answer = async (): Promise<void> => {
      const verdict = await askNow({ callId: id, name, arguments: input, session: child }, { signal });
      if (!signal.aborted && typeof verdict !== "object") await session.answer(id, verdict);
    };
    // Someone else may answer first, or the run may be aborted.
    const watch = async (): Promise<void> => {
      for await (const _event of session.events({ signal })) if (!session.waits.some((wait) => wait.id === id)) return;
    };
    void Promise.race([answer(), watch()])
      .catch(() => {})
      .finally(() => over.abort());
  }
}
