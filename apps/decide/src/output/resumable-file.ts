import { createHash } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  createReadStream,
  existsSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readSync,
  statSync,
} from "node:fs";
import { createInterface } from "node:readline";
import { UsageError } from "@fairlead/cli-kit";
import { z } from "zod";
import type { Row } from "../input/rows.ts";
import { type Journal, openJournal } from "./journal.ts";
import { resultLine, type Sink } from "./sink.ts";

const writtenShape = z.object({ row: z.int(), fingerprint: z.string(), content: z.string().optional() });
const LINE_START = '{"row":';

/**
 * The file holds results in input order, so a row that ends early is first kept in a journal beside it. Each line's
 * fingerprint ties it to the task and to its input, so that the answers of different runs are never mixed.
 */
export async function openResumableFile(path: string, task: unknown): Promise<Sink> {
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false)
    throw new UsageError(`--out ${path} is not a plain file`);
  const taskPrint = digest(task);
  const fingerprintOf = ({ id, input }: Row): string => `${taskPrint}-${digest([id, input])}`;
  const refuse = (problem: string): UsageError =>
    new UsageError(`${path} ${problem}: give another --out, or delete it`);
  const checkTask = (fingerprint: string): void => {
    if (!fingerprint.startsWith(taskPrint))
      throw refuse("holds answers from another model, instructions, context or schema");
  };

  const journalPath = `${path}.journal`;
  const hadJournal = existsSync(journalPath);
  const journal = openJournal(journalPath);
  let fd: number;
  try {
    if (existsSync(path)) await journal.atomically(() => importAnswers(path, journal, checkTask, refuse));
    else journal.clear();
    checkTask(journal.last()?.fingerprint ?? taskPrint);
    fd = openSync(path, "a+");
  } catch (error) {
    journal.close({ remove: !hadJournal });
    throw error;
  }

  /** How much of the file is right as it stands. It is cut there only when a line differs. */
  let intactBytes: number | undefined = 0;
  let isJournalNeeded = hadJournal;
  const cut = (): void => {
    if (intactBytes !== undefined) ftruncateSync(fd, intactBytes);
    intactBytes = undefined;
    isJournalNeeded = true;
  };
  return {
    recall(row) {
      const earlier = journal.get(row.row);
      if (!earlier || earlier.fingerprint === fingerprintOf(row)) return earlier?.line;
      throw refuse(`has an answer for row ${row.row}, but line ${row.line} of the input has changed since`);
    },
    keep(result) {
      if (!result.decision) return;
      isJournalNeeded = true;
      const fingerprint = fingerprintOf(result.item);
      journal.put({ row: result.item.row, fingerprint, line: resultLine(result, fingerprint) });
    },
    write(result) {
      const bytes = Buffer.from(resultLine(result, fingerprintOf(result.item)));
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
    },
    finish(rows) {
      const lastRow = journal.last()?.row ?? 0;
      if (lastRow > rows) throw refuse(`has an answer for row ${lastRow}, but the input has only ${rows}`);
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

async function importAnswers(
  path: string,
  journal: Journal,
  checkTask: (fingerprint: string) => void,
  refuse: (problem: string) => UsageError,
): Promise<void> {
  let number = 0;
  let isTorn = false;
  const source = createReadStream(path);
  try {
    for await (const text of createInterface({ input: source, crlfDelay: Number.POSITIVE_INFINITY })) {
      number++;
      if (!text.trim()) continue;
      const value = parseJson(text);
      const written = writtenShape.safeParse(value).data;
      // A kill can cut the last line short, and no other.
      const mayBeTorn = value === undefined && (text.startsWith(LINE_START) || LINE_START.startsWith(text));
      if (isTorn || !(written || mayBeTorn)) throw refuse(`is not the output of this command (line ${number})`);
      isTorn = mayBeTorn;
      if (written?.content === undefined) continue;
      checkTask(written.fingerprint);
      journal.put({ row: written.row, fingerprint: written.fingerprint, line: `${text}\n` });
    }
  } finally {
    source.destroy();
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);
}
