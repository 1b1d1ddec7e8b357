import { describeError, jsonLine, oneLine, positiveInteger } from "@fairlead/cli-kit";
import { addStateFlag, openState } from "@fairlead/cli-kit/session";
import { deleteSession, inspectSession, listSessions } from "@fairlead/live-session/host";
import type { Command } from "commander";

export function addSessions(program: Command): void {
  const sessions = program.command("sessions").description("List or remove sessions");
  addStateFlag(sessions.command("list", { isDefault: true }))
    .description("List sessions, newest first")
    .option("--limit <n>", "how many", positiveInteger, 50)
    .option("--json", "print one JSON object a line")
    .action(list);
  addStateFlag(sessions.command("remove").alias("rm"))
    .description("Remove sessions for good. One that is running stops")
    .argument("<names...>")
    .action(async (names: string[], flags: { state?: string }) => {
      await using state = await openState(flags.state);
      for (const name of names) await deleteSession(state.store, name);
    });
}

async function list(flags: { state?: string; limit: number; json?: boolean }): Promise<void> {
  await using state = await openState(flags.state);
  const found = await listSessions(state.store, { limit: flags.limit + 1 });
  const rows = [["NAME", "STATUS", "MODEL", "UPDATED"]];
  for (const session of found.slice(0, flags.limit)) {
    const { name, model, createdAt, updatedAt } = session;
    const isReadable = session.status !== "unreadable";
    if (!isReadable)
      await inspectSession(state.store, name).catch((error: unknown) =>
        console.error(`fairlead: ${describeError(error)}`),
      );
    const status = { running: "unfinished", idle: session.lastReason ?? "empty", unreadable: "unreadable" }[
      session.status
    ];
    const usage = isReadable ? session.usage : undefined;
    if (flags.json)
      process.stdout.write(
        jsonLine({ name, status, model, usage, firstMessage: session.firstMessage, createdAt, updatedAt }),
      );
    else rows.push([oneLine(name), status, oneLine(model ?? ""), new Date(updatedAt).toLocaleString("sv")]);
  }
  if (found.length > flags.limit) console.error(`There are more than ${flags.limit}; raise --limit to see them.`);
  if (flags.json) return;
  if (found.length === 0) return console.error("There are no sessions.");
  const widths = [0, 1, 2].map((column) => rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0));
  for (const row of rows) console.log(row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  "));
}
