import { createHash } from "node:crypto";
import { appendFileSync, closeSync, existsSync, fsyncSync, ftruncateSync, openSync, readSync, statSync } from "node:fs";
import { jsonLine, UsageError } from "@fairlead/cli-kit";
import type { Flags } from "../flags.ts";
import { parseAsWritten } from "../input/jsonl.ts";
import type { Row } from "../input/rows.ts";
import type { Task } from "../task.ts";
import { chooseFormat } from "./choose-format.ts";
import { dialectOf, readAnswers, refusal } from "./earlier-output.ts";
import { openJournal } from "./journal.ts";
import { answerShape, type Format, recordOf } from "./record.ts";
import type { Sink } from "./sink.ts";

/**
 * The file holds results in input order, so a row that ends early is first kept in a journal beside it. Each record's
 * fingerprint ties it to the task and to its input, so that the answers of different runs are never mixed.
 */
export async function openResumableFile(
  path: string,
  { flags, task, say }: { flags: Flags; task: Task; say: (text: string) => void },
): Promise<Sink> {
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false)
    throw new UsageError(`--out ${path} is not a plain file`);
  const taskPrint = digest({ model: flags.model, effort: flags.effort, ...task });
  const fingerprintOf = ({ id, input }: Row): string => `${taskPrint}-${digest([id, input])}`;
  const refuse = (problem: string): UsageError => refusal(path, problem);
  const checkTask = (fingerprint: string): void => {
    if (!fingerprint.startsWith(taskPrint))
      throw refuse("holds answers from another model, instructions, context or schema");
  };

  /** Puts the file's answers in the journal, and gives the format in which to go on. */
  async function takeOver(): Promise<Format> {
    if (!existsSync(path)) journal.clear();
    const present = existsSync(path) ? dialectOf(path) : undefined;
    const chosen = chooseFormat(flags, task, present);
    if (!present) return chosen;
    await journal.atomically(() =>
      readAnswers(path, present, (answered, columns) => {
        checkTask(answered.fingerprint);
        const dropped = columns?.find((name) => chosen.columns?.includes(name) === false);
        if (dropped !== undefined) throw refuse(`has the column "${dropped}", which would be lost without its --keep`);
        journal.put(answered);
      }),
    );
    if (!chosen.columns && chooseFormat(flags, task).columns)
      say(`${path} holds JSON lines, and goes on so; add --out-format csv to convert it`);
    return chosen;
  }

  const journalPath = `${path}.journal`;
  const hadJournal = existsSync(journalPath);
  const journal = openJournal(journalPath);
  let format: Format;
  let fd: number;
  try {
    format = await takeOver();
    checkTask(journal.last()?.fingerprint ?? taskPrint);
    fd = openSync(path, "a+");
  } catch (error) {
    journal.close({ remove: !hadJournal });
    throw error;
  }

  /** How many bytes of the old file match this run's output. The file is truncated there when a line differs. */
  let intactBytes: number | undefined = 0;
  let isJournalNeeded = hadJournal;
  const cut = (): void => {
    if (intactBytes !== undefined) ftruncateSync(fd, intactBytes);
    intactBytes = undefined;
    isJournalNeeded = true;
  };
  // The header waits for the first row, so that an input that is refused leaves the file as it was.
  let { header } = format;
  function put(text: string): void {
    const bytes = Buffer.from(header + text);
    header = "";
    if (intactBytes !== undefined) {
      const present = Buffer.alloc(bytes.length);
      readSync(fd, present, 0, bytes.length, intactBytes);
      if (present.equals(bytes)) {
        intactBytes += bytes.length;
        return;
      }
    }
    cut();
    appendFileSync(fd, bytes);
  }
  return {
    recall(row) {
      const earlier = journal.get(row.row);
      if (!earlier) return undefined;
      if (earlier.fingerprint === fingerprintOf(row)) return answerShape.parse(parseAsWritten(earlier.line));
      throw refuse(
        `has an answer for row ${row.row}, but line ${row.line} of the input has changed since, or --field has`,
      );
    },
    keep(result) {
      if (!result.decision) return;
      isJournalNeeded = true;
      const fingerprint = fingerprintOf(result.item);
      journal.put({ row: result.item.row, fingerprint, line: jsonLine(recordOf(result, fingerprint)) });
    },
    write: (result) => put(format.render(recordOf(result, fingerprintOf(result.item)))),
    finish(rows) {
      const lastRow = journal.last()?.row ?? 0;
      if (lastRow > rows) throw refuse(`has an answer for row ${lastRow}, but the input has only ${rows}`);
      put("");
      cut();
      fsyncSync(fd);
      isJournalNeeded = false;
    },
    close() {
      closeSync(fd);
      journal.close({ remove: !isJournalNeeded });
    },
  };
}

function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);
}
