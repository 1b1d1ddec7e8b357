import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { jsonLine } from "@fairlead/cli-kit";
import {
  addOutputFlags,
  addStateFlag,
  EventPrinter,
  onInterrupt,
  onTerminate,
  openState,
} from "@fairlead/cli-kit/session";
import { readCheckedResult } from "@fairlead/harness";
import { readSession } from "@fairlead/live-session/host";
import { type Command, Option } from "commander";
import { renderPage } from "../page/page.ts";

interface LogFlags {
  state?: string;
  follow?: boolean;
  full?: boolean;
  json?: boolean;
  html?: string;
}

export function addLog(program: Command): void {
  addOutputFlags(addStateFlag(program.command("log")))
    .description("Show what happened in a session")
    .argument("<name>", "the session")
    .option("-f, --follow", "keep showing what happens, until Ctrl-C")
    .option("--full", "show each call's arguments and result whole")
    .addOption(new Option("--html <file>", "write it as one self-contained page").conflicts(["follow", "json"]))
    .action((name: string, flags: LogFlags) =>
      flags.html === undefined ? log(name, flags) : writePage(name, flags.html, flags),
    );
}

async function writePage(name: string, path: string, flags: LogFlags): Promise<void> {
  await using state = await openState(flags.state);
  // Rendered first, so that a session that cannot be read leaves an older page as it was.
  const pieces = await Array.fromAsync(renderPage(name, readSession(state.store, name)));
  await writeFile(path, pieces, { mode: 0o600 });
}

async function log(name: string, flags: LogFlags): Promise<void> {
  const leave = new AbortController();
  const { signal } = leave;
  using _interrupts = onInterrupt(() => leave.abort());
  using _terminations = onTerminate(() => leave.abort());
  await using state = await openState(flags.state);
  const printer = new EventPrinter({ stream: process.stdout, showsUserMessages: true, isFull: flags.full });
  try {
    for await (const event of readSession(state.store, name, { follow: flags.follow, signal })) {
      if (flags.json) process.stdout.write(jsonLine(event));
      else printer.print(event);
      if (process.stdout.writableNeedDrain) await once(process.stdout, "drain", { signal });
    }
    // The last verdict is kept beside the journal, and without it a failed check would end in "completed".
    const check = flags.json || signal.aborted ? undefined : (await readCheckedResult(state.store, name))?.check;
    if (check) for (const type of ["check_started", "check_result"] as const) printer.print({ type, at: 0, ...check });
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
