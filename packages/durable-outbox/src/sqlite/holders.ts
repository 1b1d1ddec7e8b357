import { randomBytes } from "node:crypto";
import { closeSync, mkdirSync, openSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "@fairlead/internals";
import type { LogRow, StoredRow } from "../core/backend.ts";
import { isLocked, lockFile } from "./file-lock.ts";

const HOLDER = /^[0-9a-f]{16}(?=\/|$)/;

/** Which stores on this machine live. One that has opened a log keeps an empty file locked, until it closes or dies. */
export class Holders {
  readonly own: string = randomBytes(8).toString("hex");
  readonly #folder: string;
  #unlock: (() => void) | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Also clears away the files of the dead. Call it under the store's lock, or a file that is not locked yet could go. */
  join(): void {
    if (this.#unlock) return;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    for (const holder of readdirSync(this.#folder))
      if (HOLDER.test(holder)) attempt(() => this.#lives(holder) || rmSync(join(this.#folder, holder)));
    const path = join(this.#folder, this.own);
    // Made here, since it needs no sync: a power cut ends every holder.
    closeSync(openSync(path, "w", 0o600));
    this.#unlock = lockFile(path, "EXCLUSIVE");
  }

  /** Looks at each holder once. */
  describe(rows: StoredRow[]): LogRow[] {
    const seen = new Map<string, boolean>();
    return rows.map((row) => {
      const holder = HOLDER.exec(row.writer)?.[0];
      if (holder === undefined) return { ...row, isHeld: false };
      const isHeld = seen.get(holder) ?? this.#lives(holder);
      seen.set(holder, isHeld);
      return { ...row, isHeld };
    });
  }

  describeOne(row: StoredRow | undefined): LogRow | undefined {
    return row && this.describe([row])[0];
  }

  close(): void {
    if (!this.#unlock) return;
    this.#unlock();
    attempt(() => rmSync(join(this.#folder, this.own)));
  }

  #lives(holder: string): boolean {
    return holder === this.own || isLocked(join(this.#folder, holder));
  }
}
