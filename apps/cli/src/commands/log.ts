import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { jsonLine, oneLine, UsageError } from "@fairlead/cli-kit";
import type { Store } from "@fairlead/durable-outbox";
import { readCheckedResult } from "@fairlead/harness";
import { isSteerable } from "@fairlead/internals/host-files";
import { realPath } from "@fairlead/internals/project";
import { inspectSession, readSession } from "@fairlead/live-session/host";
import { describeUsage } from "@fairlead/page/format";
import { EventPrinter, untilStopped } from "@fairlead/terminal";
import { type Command, Option } from "commander";
import { addOutputFlags } from "../session/flags.ts";
import { openSessionHistory } from "../session/history.ts";
import { addStateFlag, openState } from "../session/state.ts";

interface LogFlags {
  state?: string;
  follow?: boolean;
  full?: boolean;
  json?: boolean;
  html?: string;
}

export function addLog(program: Command): void {
  addOutputFlags(addStateFlag(program.command("log")))
    .argument("<name>", "the session")
    .option("-f, --follow", "keep showing what happens, until Ctrl-C")
    .option("--full", "show each call's arguments and result whole")
    .addOption(new Option("--html <file>", "write it as one self-contained page").conflicts(["follow", "json"]))
    .action((name: string, flags: LogFlags) =>
      flags.html === undefined ? log(name, flags) : writePage(name, flags.html, flags),
    );
}

async function writePage(name: string, path: string, flags: LogFlags): Promise<void> {
  const { renderPage } = await import("@fairlead/page/static");
  await using state = await openState(flags.state);
  // Rendered first, so that a session that cannot be read leaves an older page as it was.
  const { store } = state;
  // A session that another program made keeps its snapshots elsewhere, so its page only names the files.
  await using history = await openSessionHistory(state, name).catch(() => undefined);
  const page = await renderPage(name, { events: (session) => readSession(store, session), review: history?.review });
  if (history && isSteerable(resolve(path), [realPath(history.workspace)]))
    throw new UsageError(`${path} goes through a link that the agent could have made: name the file itself`);
  await writeFile(path, page, { mode: 0o600 });
}

async function log(name: string, flags: LogFlags): Promise<void> {
  using leave = untilStopped();
  const { signal } = leave;
  await using state = await openState(flags.state);
  const printer = new EventPrinter({
    stream: process.stdout,
    showsUserMessages: true,
    showsSteps: true,
    isFull: flags.full,
  });
  try {
    for await (const event of readSession(state.store, name, { follow: flags.follow, signal })) {
      if (flags.json) process.stdout.write(jsonLine(event));
      else printer.print(event);
      if (process.stdout.writableNeedDrain) await once(process.stdout, "drain", { signal });
    }
    if (!flags.json && !signal.aborted) await printFamily(state.store, name, printer);
    // A verdict is a note, and no event. Without it, the log of a failed check would end in "completed".
    const check = flags.json || signal.aborted ? undefined : (await readCheckedResult(state.store, name))?.check;
    if (check) for (const type of ["check_started", "check_result"] as const) printer.print({ type, at: 0, ...check });
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

/** A session's tokens and cost include those of its children. */
async function printFamily(store: Store, name: string, printer: EventPrinter, depth = 0): Promise<void> {
  const session = await inspectSession(store, name);
  if (!session || (depth === 0 && session.children.length === 0)) return;
  const { status, lastResult, usage, children } = session;
  if (depth === 0) printer.line("The family, each with all that it and its sub-agents used:", "bold");
  const outcome = status === "idle" ? (lastResult?.reason ?? "empty") : status;
  printer.line(`${"  ".repeat(depth)}${oneLine(name)}: ${outcome}, ${describeUsage(usage)}`);
  for (const child of children) await printFamily(store, child, printer, depth + 1);
}
