import type { Approve, Session } from "@fairlead/live-session/host";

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
