import { once } from "node:events";
import { safeText } from "@fairlead/cli-kit";
import type { Row } from "../input/rows.ts";
import { type Answer, type Format, recordOf, type Result } from "./record.ts";

/** Where results go. */
export interface Sink {
  /** The answer that an earlier run got for this row. */
  recall(row: Row): Answer | undefined;
  /** Called as soon as a row ends, which may be out of input order. */
  keep(result: Result): void;
  /** Called in input order. */
  write(result: Result): void | Promise<void>;
  /** Called once every row is written. */
  finish(rows: number): void;
  close(): void;
}

export function stdoutSink(format: Format, signal: AbortSignal): Sink {
  // The header waits for the first row, so that an input that is refused prints nothing.
  let { header } = format;
  function print(text: string): boolean {
    const whole = header + text;
    header = "";
    return process.stdout.write(process.stdout.isTTY ? safeText(whole) : whole);
  }
  return {
    recall: () => undefined,
    keep() {},
    async write(result) {
      if (!print(format.render(recordOf(result)))) await once(process.stdout, "drain", { signal });
    },
    finish() {
      if (header) print("");
    },
    close() {},
  };
}
