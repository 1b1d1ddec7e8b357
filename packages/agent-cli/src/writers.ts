// Whose write is it? Each process inherits a mark that names the calls which were at work when the program started it.
import { readFileSync } from "node:fs";
import { attempt } from "@fairlead/internals";
import type { Write, WriteListener } from "@fairlead/tool-stream";

/** The writes of a command that is older still count as the program's own. */
const MAX_MARKS = 20_000;
const MAX_ANCESTORS = 64;

export interface Writer {
  id: string;
  input: Record<string, unknown>;
  willWrite: WriteListener;
}

/** For one start of the program. */
export class Writers {
  readonly #setMark: (mark: number) => void;
  readonly #marks = new Map<number, readonly Writer[]>();
  #atWork: readonly Writer[] = [];
  #lastMark = 0;

  constructor(setMark: (mark: number) => void) {
    this.#setMark = setMark;
  }

  get latest(): Writer | undefined {
    return this.#atWork.at(-1);
  }

  /** Call it before the program is let go ahead, and again if it says later that the call starts. */
  begin(writer: Writer): void {
    this.#change([...this.#atWork.filter((other) => other !== writer), writer]);
  }

  end(writer: Writer): void {
    this.#change(this.#atWork.filter((other) => other !== writer));
  }

  /** Undefined if no call has started the process. */
  of({ origin }: Write): Writer | undefined {
    const candidates = (origin && this.#marks.get(origin.mark)) ?? [];
    return (origin && candidates.length > 1 && namedBy(origin.thread, candidates)) || candidates.at(-1);
  }

  #change(atWork: readonly Writer[]): void {
    this.#atWork = atWork;
    if (atWork.length === 0) return this.#setMark(0);
    this.#marks.set(++this.#lastMark, atWork).delete(this.#lastMark - MAX_MARKS);
    this.#setMark(this.#lastMark);
  }
}

/** Among calls that run at once: the one whose id is in the environment of the process or an ancestor, or whose command that runs. */
function namedBy(thread: number, candidates: readonly Writer[]): Writer | undefined {
  const commands = candidates.map(({ input }) => lettersOf(input.command ?? input.cmd ?? input.input));
  for (let [pid, depth] = [thread, 0]; pid > 1 && pid !== process.pid && depth < MAX_ANCESTORS; depth++) {
    const read = (name: string): string => attempt(() => readFileSync(`/proc/${pid}/${name}`, "utf8")) ?? "";
    const environment = read("environ");
    // Of a shell only its script, which may be a part of what a call gave.
    const line = lettersOf(read("cmdline").replace(/^[^\0]*sh\0-l?c\0/, ""));
    const named = candidates.filter(({ id }) => environment.includes(`=${id}\0`));
    const running = candidates.filter((_writer, at) => {
      const command = commands[at];
      return command && line && (line.includes(command) || command.includes(line));
    });
    const [only] = [named, running].find(({ length }) => length === 1) ?? [];
    if (only) return only;
    pid = Number(/^PPid:\t(\d+)/m.exec(read("status"))?.[1]);
  }
  return undefined;
}

/** A shell's quoting leaves these as they are. */
function lettersOf(text: unknown): string {
  return typeof text === "string" ? text.replace(/[^\p{L}\p{N}]+/gu, "") : "";
}
