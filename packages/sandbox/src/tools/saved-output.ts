import { closeSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, codeOf } from "@fairlead/internals";
import type { Sandbox } from "../sandbox.ts";

const MAX_FILES = 16;
const MAX_TRIES = 100;

export interface OutputFile {
  append(chunk: Buffer): void;
  /** Where the model finds it, and whether it is whole. */
  describe(): string;
  close(): void;
}

/** Files in the sandbox's temporary folder for output that is too long to show. The latest 16 finished ones are kept. */
export class SavedOutputs {
  readonly #folder: string;
  readonly #folderInside: string;
  readonly #maxBytes: number;
  readonly #finished: string[] = [];
  #count = 0;

  constructor({ tempDir, binds }: Sandbox, maxBytes: number) {
    this.#folder = tempDir;
    this.#folderInside = binds.find(({ source }) => source === tempDir)?.target ?? tempDir;
    this.#maxBytes = maxBytes;
  }

  /** Undefined if no file can be made. A full disk costs only the file, never the command. */
  create(): OutputFile | undefined {
    const opened = this.#maxBytes > 0 ? this.#open() : undefined;
    if (!opened) return undefined;
    const { name, file } = opened;
    let bytes = 0;
    let isCut = false;
    return {
      append: (chunk) => {
        if (isCut) return;
        const part = chunk.subarray(0, this.#maxBytes - bytes);
        const isWritten = attempt(() => writeFileSync(file, part) ?? true) ?? false;
        if (isWritten) bytes += part.length;
        isCut = !isWritten || part.length < chunk.length;
      },
      describe: () => `${isCut ? `the first ${bytes} bytes are` : "all of it is"} in ${join(this.#folderInside, name)}`,
      close: () => {
        attempt(() => closeSync(file));
        this.#finished.push(name);
        for (const old of this.#finished.splice(0, this.#finished.length - MAX_FILES))
          attempt(() => unlinkSync(join(this.#folder, old)));
      },
    };
  }

  /** Commands write here too. An exclusive open, straight in the folder, follows no link of theirs. */
  #open(): { name: string; file: number } | undefined {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const name = `output-${++this.#count}.log`;
      try {
        return { name, file: openSync(join(this.#folder, name), "wx", 0o600) };
      } catch (error) {
        if (codeOf(error) !== "EEXIST") break;
      }
    }
    return undefined;
  }
}
