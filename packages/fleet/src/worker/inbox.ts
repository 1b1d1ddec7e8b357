import { type Session, SessionError } from "@fairlead/live-session/host";
import { z } from "zod";
import type { Database } from "../database.ts";
import { INBOX } from "../schema.ts";
import { type Discarded, sendAgain } from "./discarded.ts";

interface Mail {
  seq: string;
  id: string;
  text: string | null;
  is_answer: boolean;
}

/**
 * Moves a task's messages into its journal, in order. Each is removed only once it is there, and before the next is
 * sent. So a crash repeats at most one: a message, which the session knows by its id, or an abort with nothing to stop.
 * `isFull` says that messages are left, for which the session has no room.
 */
export async function deliverMail(
  db: Database,
  taskId: string,
  session: Session,
  discarded: Discarded,
  signal: AbortSignal,
): Promise<{ isFull: boolean }> {
  const query = <Row extends object>(text: string, ...values: unknown[]): Promise<Row[]> =>
    db.query<Row>(text, [taskId, ...values], signal);

  const hasAbort = async (): Promise<boolean> =>
    (await query(`SELECT FROM ${INBOX} WHERE task = $1 AND text IS NULL LIMIT 1`)).length > 0;
  const crossOff = ({ seq }: Mail): Promise<unknown> => query(`DELETE FROM ${INBOX} WHERE task = $1 AND seq = $2`, seq);

  for (;;) {
    // Answers go first, since a message may find no room until the session has them.
    const [mail] = await query<Mail>(`SELECT * FROM ${INBOX} WHERE task = $1 ORDER BY NOT is_answer, seq LIMIT 1`);
    if (!mail) return { isFull: false };
    if (mail.is_answer) {
      // An approved call must not start in a run that has been aborted since.
      if (!(await hasAbort())) await deliverAnswer(session, mail);
      await crossOff(mail);
      continue;
    }
    const text = mail.text === null ? undefined : z.string().parse(JSON.parse(mail.text));
    const owed = await discarded.find(session);
    try {
      // Resend the discarded messages in the same tick, so that this message joins their run, or this abort discards
      // them.
      await Promise.all([
        sendAgain(session, owed),
        text === undefined ? session.abort() : session.send(text, { id: mail.id }),
      ]);
    } catch (error) {
      if (!(error instanceof SessionError && error.code === "queue_full")) throw error;
      // The message waits for room, but an abort behind it must not.
      if (!(await hasAbort())) return { isFull: true };
      await session.abort();
      continue;
    }
    // `abort` also resolves when the session has closed, with nothing journalled.
    session.signal.throwIfAborted();
    if (text === undefined) {
      const isTooLate = (await session.wait({ signal }))?.reason === "error";
      // If the run failed just as the abort arrived, abort again to discard the messages that it left.
      if ((await discarded.find(session)).size > 0) continue;
      // If the run had already failed, leave the abort in the inbox, or `settle` would try the task again.
      if (
        isTooLate &&
        (await query(`SELECT FROM ${INBOX} WHERE task = $1 AND seq > $2 LIMIT 1`, mail.seq)).length === 0
      )
        return { isFull: false };
    }
    await crossOff(mail);
  }
}

/** Whoever gave an answer that does not count is told so by `Fleet.answer`. */
async function deliverAnswer(session: Session, { id, text }: Mail): Promise<void> {
  await session.answer(z.string().parse(JSON.parse(id)), JSON.parse(text ?? "")).catch((error: unknown) => {
    const isMoot =
      error instanceof SessionError && ["already_answered", "not_found", "invalid_option"].includes(error.code);
    if (!isMoot) throw error;
  });
}

export async function tasksWithMail(db: Database, taskIds: string[]): Promise<Set<string>> {
  const rows = await db.sql.rows<{ task: string }>(`SELECT DISTINCT task FROM ${INBOX} WHERE task = ANY($1)`, taskIds);
  return new Set(rows.map(({ task }) => task));
}
