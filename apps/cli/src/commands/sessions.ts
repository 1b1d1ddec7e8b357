import { isAbsolute } from "node:path";
import { describeError, jsonLine, oneLine, positiveInteger } from "@fairlead/cli-kit";
import { table } from "@fairlead/cli-kit/table";
import { removeSession } from "@fairlead/harness";
import { homeFolder } from "@fairlead/internals";
import { inspectSession, type ListedSession, listSessions } from "@fairlead/live-session/host";
import type { Command } from "commander";
import { addTakeOverFlag } from "../session/flags.ts";
import { recentSessions } from "../session/folders.ts";
import { refuseHosted } from "../session/hosted.ts";
import { addStateFlag, openState } from "../session/state.ts";

const SHOWN_MESSAGE_CHARS = 50;

export function addSessions(program: Command): void {
  const sessions = program.command("sessions");
  addStateFlag(sessions.command("list", { isDefault: true }))
    .description("List sessions, the most recently updated first")
    .option("--limit <n>", "how many", positiveInteger, 50)
    .option("--waiting", "only those that wait for an answer")
    .option("--json", "print one JSON object a line")
    .action(list);
  addTakeOverFlag(addStateFlag(sessions.command("remove")))
    .description("Remove sessions for good, with their sub-agents and snapshots")
    .argument("<names...>")
    .action(async (names: string[], flags: { state?: string; takeOver?: boolean }) => {
      await using state = await openState(flags.state);
      for (const name of names) await refuseHosted(state.store, name, flags);
      for (const name of names) await removeSession(state, name);
    });
}

async function list(flags: { state?: string; limit: number; waiting?: boolean; json?: boolean }): Promise<void> {
  await using state = await openState(flags.state);
  const found = flags.waiting
    ? await listSessions(state.store, { status: "waiting", limit: flags.limit + 1 })
    : inFamilies(await recentSessions(state.store));
  const headings = ["NAME", "STATUS", "MODEL", "UPDATED", "COST", "FOLDER", "FIRST MESSAGE"];
  const rows = [{ cells: headings, notes: [] as string[] }];
  for (const session of found.slice(0, flags.limit)) {
    const { name, isHosted, model, label, firstMessage, createdAt, updatedAt, waits, parent } = session;
    const isReadable = session.status !== "unreadable";
    if (!isReadable)
      await inspectSession(state.store, name).catch((error: unknown) =>
        console.error(`fairlead: ${describeError(error)}`),
      );
    const status = statusOf(session);
    const usage = isReadable ? session.usage : undefined;
    const folder = label !== undefined && isAbsolute(label) ? label : undefined;
    if (flags.json) {
      process.stdout.write(
        jsonLine({ name, status, isHosted, model, usage, firstMessage, folder, createdAt, updatedAt, waits, parent }),
      );
      continue;
    }
    const updated = localTime(updatedAt);
    const cost = usage?.cost === undefined ? "-" : `$${usage.cost.toFixed(4)}`;
    const shownName = parent === undefined ? name : `└ ${name}`;
    const shownStatus = status !== "unfinished" ? status : isHosted ? "running" : "interrupted";
    const cells = [shownName, shownStatus, model ?? "", updated, cost, fromHome(folder ?? "-"), startOf(firstMessage)];
    const own = parent === undefined ? (waits ?? []) : [];
    rows.push({
      cells,
      notes: own.map((wait) => `waits for ${wait.kind} ${wait.id}: ${wait.name} ${wait.preview}`),
    });
  }
  if (found.length > flags.limit) console.error(`There are more than ${flags.limit}; raise --limit to see them.`);
  if (flags.json) return;
  if (found.length === 0) return console.error("There are no sessions.");
  const lines = table(rows.map(({ cells }) => cells)).split("\n");
  for (const [index, { notes }] of rows.entries())
    console.log([lines[index], ...notes.map((note) => `  ${oneLine(note)}`)].join("\n"));
}

/** Puts each sub-agent after its parent, whose cost includes the sub-agent's. */
function inFamilies(sessions: ListedSession[]): ListedSession[] {
  const names = new Set(sessions.map(({ name }) => name));
  const byParent = Map.groupBy(sessions, ({ parent }) =>
    parent !== undefined && names.has(parent) ? parent : undefined,
  );
  const family = (session: ListedSession): ListedSession[] => [
    session,
    ...(byParent.get(session.name) ?? []).sort((a, b) => a.createdAt - b.createdAt).flatMap(family),
  ];
  return (byParent.get(undefined) ?? []).flatMap(family);
}

function statusOf(session: ListedSession): string {
  if (session.status !== "idle") return session.status === "running" ? "unfinished" : session.status;
  if (session.lastReason !== "completed") return session.lastReason ?? "empty";
  const check = session.notes?.["fairlead.check.status"]?.[""];
  return check === "failed" ? "check_failed" : check === "unfinished" ? "unfinished" : "completed";
}

function fromHome(folder: string): string {
  const home = homeFolder();
  return `${folder}/`.startsWith(`${home}/`) ? `~${folder.slice(home.length)}` : folder;
}

function startOf(message = ""): string {
  const characters = Array.from(oneLine(message));
  return characters.slice(0, SHOWN_MESSAGE_CHARS).join("") + (characters.length > SHOWN_MESSAGE_CHARS ? "…" : "");
}

/** `toLocaleString` would first load its tables, which slows the command's start. */
function localTime(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}
