import { once } from "node:events";
import { isReaderGone, jsonLine, safeText } from "@fairlead/cli-kit";

/** A line of JSON for each change, or else the patch. It ends quietly if its reader has had enough. */
export async function printDiff(
  changes: readonly object[],
  { patch, json }: { patch(this: void): AsyncIterable<string>; json: boolean | undefined },
): Promise<void> {
  const { stdout } = process;
  try {
    // A patch must reach a file or a pipe byte for byte, but must not control a terminal.
    for await (const piece of json ? changes.map(jsonLine) : patch())
      if (!stdout.write(stdout.isTTY ? safeText(piece) : piece)) await once(stdout, "drain");
  } catch (error) {
    if (!isReaderGone(error as Error)) throw error;
  }
}
