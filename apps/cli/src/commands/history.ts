import { once } from "node:events";
import { jsonLine, oneLine, safeText } from "@fairlead/cli-kit";
import {
  addStateFlag,
  describeWentBack,
  onInterrupt,
  onTerminate,
  openSessionHistory,
  openState,
} from "@fairlead/cli-kit/session";
import type { History } from "@fairlead/harness";
import { type Command, InvalidArgumentError } from "commander";

interface Flags {
  state?: string;
  json?: boolean;
}

interface BackFlags extends Flags {
  force?: boolean;
  stop?: boolean;
  keepFiles?: boolean;
  to?: number;
}

export function addHistory(program: Command): void {
  const command = (name: string, description: string): Command =>
    addStateFlag(program.command(name)).description(description).argument("<name>", "the session");

  command("diff", "Print a patch of all that a session has changed")
    .option("--json", "print a { path, kind } line for each file")
    .action((name: string, flags: Flags) => withHistory(name, flags, (history) => diff(history, flags)));

  addBackFlags(command("undo", "Take back a session's last run: its files and its conversation")).action(goBack);
  addBackFlags(command("rewind", "Put a session's files and conversation as they were just after an event"))
    .requiredOption("--to <seq>", 'the event\'s number, which "fairlead log" gives in brackets', parseSeq)
    .action(goBack);

  command("fork", "Make a new session and folder from a step of another")
    .argument("<new-name>", "the new session")
    .requiredOption("--cwd <dir>", "its folder, which must be empty or missing")
    .option("--at <seq>", 'the event\'s number, which "fairlead log" gives in brackets (default: the last)', parseSeq)
    .option("--no-ignored", "do not copy ignored folders, such as node_modules")
    .option("--json", "print the outcome as JSON")
    .action((name: string, newName: string, flags: Flags & { cwd: string; at?: number; ignored: boolean }) =>
      withHistory(name, flags, async (history) => {
        const forked = await history.fork(newName, { into: flags.cwd, at: flags.at, copiesIgnored: flags.ignored });
        for (const warning of forked.warnings) console.error(`Warning: ${oneLine(warning)}`);
        if (flags.json) return write(jsonLine({ name: newName, ...forked }));
        console.log(oneLine(`Forked ${name} at event ${forked.at} as ${newName}, in ${forked.workspace}`));
        const ignored = flags.ignored ? "copied as they are now" : "left out";
        console.log(`The fork starts without Python's variables. Ignored folders are ${ignored}.`);
        console.log(oneLine(`Go on with: fairlead resume ${newName} "MESSAGE"`));
      }),
    );
}

function addBackFlags(command: Command): Command {
  return command
    .option("--force", "also overwrite files that you have changed since")
    .option("--stop", "first abort a run that is unfinished or waiting")
    .option("--keep-files", "take back only the conversation")
    .option("--json", "print the outcome as JSON");
}

async function diff(history: History, { json }: Flags): Promise<void> {
  const { changes, isCovered } = await history.changes();
  if (!isCovered) console.error("Warning: tools ran without snapshots, so the session may have changed more than this");
  if (json) for (const change of changes) await write(jsonLine(change));
  // A patch must reach a file or a pipe byte for byte, but must not control a terminal.
  else for await (const piece of history.patch()) await write(process.stdout.isTTY ? safeText(piece) : piece);
}

function goBack(name: string, flags: BackFlags): Promise<void> {
  const { force, stop, keepFiles: keepsFiles, to } = flags;
  return withHistory(name, flags, async (history) => {
    const options = { force, stop, keepsFiles };
    const outcome = await (to === undefined ? history.undo(options) : history.rewind({ ...options, to }));
    await write(flags.json ? jsonLine(outcome) : `${describeWentBack(name, outcome).join("\n")}\n`);
  });
}

async function withHistory(name: string, flags: Flags, use: (history: History) => Promise<void>): Promise<void> {
  const leave = new AbortController();
  using _interrupts = onInterrupt(() => leave.abort(new Error("Stopped")));
  using _terminations = onTerminate(() => leave.abort(new Error("Stopped")));
  await using state = await openState(flags.state);
  await using history = await openSessionHistory(state, name, leave.signal);
  await use(history);
}

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

function parseSeq(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("Give an event's number");
  return Number(text);
}
