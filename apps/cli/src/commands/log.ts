import { once } from "node:events";
import { jsonLine } from "@fairlead/cli-kit";
import {
  addOutputFlags,
  addStateFlag,
  EventPrinter,
  onInterrupt,
  onTerminate,
  openState,
} from "@fairlead/cli-kit/session";
import { readSession } from "@fairlead/live-session/host";
import type { Command } from "commander";

export function addLog(program: Command): void {
  addOutputFlags(addStateFlag(program.command("log")))
    .description("Show what happened in a session")
    .argument("<name>", "the session")
    .option("-f, --follow", "keep showing what happens, until Ctrl-C")
    .action(log);
}

async function log(name: string, flags: { state?: string; follow?: boolean; json?: boolean }): Promise<void> {
  const leave = new AbortController();
  const { signal } = leave;
  using _interrupts = onInterrupt(() => leave.abort());
  using _terminations = onTerminate(() => leave.abort());
  await using state = await openState(flags.state);
  const printer = new EventPrinter({ stream: process.stdout, showsUserMessages: true });
  try {
    for await (const event of readSession(state.store, name, { follow: flags.follow, signal })) {
      if (flags.json) process.stdout.write(jsonLine(event));
      else printer.print(event);
      if (process.stdout.writableNeedDrain) await once(process.stdout, "drain", { signal });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
