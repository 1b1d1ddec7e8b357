import { createInterface } from "node:readline/promises";
import { jsonLine, oneLine, UsageError } from "@fairlead/cli-kit";
import type { History, State } from "@fairlead/harness";
import { codeOf } from "@fairlead/internals";
import { describeApplied, describeWentBack, printDiff, untilStopped } from "@fairlead/terminal";
import { type Command, InvalidArgumentError } from "commander";
import { commandFor } from "../session/commands.ts";
import { addTakeOverFlag } from "../session/flags.ts";
import { openSessionHistory } from "../session/history.ts";
import { refuseHosted } from "../session/hosted.ts";
import { parseSaved, requireOpening } from "../session/saved.ts";
import { addStateFlag, openState } from "../session/state.ts";

interface Flags {
  state?: string;
  json?: boolean;
}

interface MergeFlags extends Flags {
  force?: boolean;
  yes?: boolean;
  partial?: boolean;
  dryRun?: boolean;
}

interface ApplyFlags extends MergeFlags {
  cwd?: string;
  undo?: boolean;
}

interface BackFlags extends MergeFlags {
  stop?: boolean;
  takeOver?: boolean;
  keepFiles?: boolean;
  to?: number;
}

export function addHistory(program: Command): void {
  const command = (name: string): Command => addStateFlag(program.command(name)).argument("<name>", "the session");

  command("diff")
    .option("--json", "print a { path, kind } line for each file")
    .action(async (name: string, flags: Flags) => {
      if (!(await handToWorkers("diff", name, flags)))
        await withHistory(name, flags, (history) => diff(history, flags));
    });

  addBackFlags(command("undo")).action((name: string, flags: BackFlags) => goBack("undo", name, flags));
  addBackFlags(command("rewind"))
    .requiredOption("--to <seq>", 'the event\'s number, which "fairlead log" gives in brackets', parseSeq)
    .action((name: string, flags: BackFlags) => goBack("rewind", name, flags));
  addTakeOverFlag(addMergeFlags(command("redo"))).action((name: string, flags: BackFlags) =>
    goBack("redo", name, flags),
  );

  addMergeFlags(command("apply"))
    .option("--cwd <dir>", "another folder to apply it to")
    .option("--undo", "take back the last apply to that folder")
    .action(apply);

  command("fork")
    .argument("<new-name>", "the new session")
    .requiredOption("--cwd <dir>", "its folder, which must be empty or missing")
    .option("--at <seq>", 'the event\'s number, which "fairlead log" gives in brackets (default: the last)', parseSeq)
    .option("--no-ignored", "do not copy ignored folders, such as node_modules")
    .option("--json", "print the outcome as JSON")
    .action((name: string, newName: string, flags: Flags & { cwd: string; at?: number; ignored: boolean }) =>
      withHistory(name, flags, async (history) => {
        const forked = await history.fork(newName, { into: flags.cwd, at: flags.at, copiesIgnored: flags.ignored });
        for (const warning of forked.warnings) console.error(`Warning: ${oneLine(warning)}`);
        if (flags.json) return void process.stdout.write(jsonLine({ name: newName, ...forked }));
        console.log(oneLine(`Forked ${name} at event ${forked.at} as ${newName}, in ${forked.workspace}`));
        const ignored = flags.ignored ? "copied as they are now" : "left out";
        console.log(`The fork starts without Python's variables. Ignored folders are ${ignored}.`);
        console.log(`Go on with: ${commandFor(["resume"], [newName], flags)} "MESSAGE"`);
        console.log(`Bring its work back with: ${commandFor(["apply"], [newName], flags)}`);
      }),
    );
}

function addMergeFlags(command: Command): Command {
  return command
    .option("--dry-run", "list the files that would change, and what is in the way")
    .option("--partial", "leave the files that are in the way, and do the rest")
    .option("-y, --yes", "include the changes of which it is not known who made them")
    .option("--force", "as --yes, and also overwrite lines that someone else has changed")
    .option("--json", "print the outcome as JSON");
}

function addBackFlags(command: Command): Command {
  return addTakeOverFlag(addMergeFlags(command))
    .option("--stop", "first abort a run that is unfinished or waiting")
    .option("--keep-files", "take back only the conversation");
}

async function diff(history: History, { json }: Flags): Promise<void> {
  const { changes, isCovered, steps } = await history.changes();
  if (!isCovered) console.error("Warning: tools ran without snapshots, so the session may have changed more than this");
  await printDiff(changes, { json, patch: () => history.patch(steps) });
}

function goBack(verb: "undo" | "redo" | "rewind", name: string, flags: BackFlags): Promise<void> {
  const { force, partial, dryRun: isPreview, stop, keepFiles: keepsFiles, to = 0 } = flags;
  return withHistory(name, flags, async (history, { store }) => {
    if (!isPreview && !stop) await refuseHosted(store, name, flags);
    const outcome = await askingIfUncertain(flags, (yes) =>
      history[verb]({ force, yes, partial, isPreview, stop, keepsFiles, to }),
    );
    const hasWayBack = !isPreview && (verb !== "redo" || force);
    const lines = describeWentBack(outcome, hasWayBack ? { command: commandFor(["redo"], [name], flags) } : undefined);
    process.stdout.write(flags.json ? jsonLine(outcome) : `${lines.join("\n")}\n`);
  });
}

async function apply(name: string, flags: ApplyFlags): Promise<void> {
  const { cwd: into, force, partial, dryRun: isPreview, undo: isBack } = flags;
  if (await handToWorkers("apply", name, flags)) return;
  await withHistory(name, flags, async (history) => {
    const outcome = await askingIfUncertain(flags, (yes) =>
      history.apply({ into, force, yes, partial, isPreview, isBack }),
    );
    const lines = describeApplied(outcome, { isPreview });
    const words = ["apply", "--undo", ...(into === undefined ? [] : ["--cwd", into])];
    if (!isPreview && !isBack && outcome.changes.length > 0)
      lines.push(`To take this back: ${commandFor(words, [name], flags)}`);
    process.stdout.write(flags.json ? jsonLine(outcome) : `${lines.join("\n")}\n`);
  });
}

/** On a terminal, the user is asked in place of being told to give `--yes`. */
async function askingIfUncertain<Result>(
  { yes, json }: MergeFlags,
  work: (yes?: boolean) => Promise<Result>,
): Promise<Result> {
  try {
    return await work(yes);
  } catch (error) {
    if (codeOf(error) !== "uncertain" || json || !process.stdin.isTTY || !process.stderr.isTTY) throw error;
    const { paths } = error as { paths: string[] };
    console.error(["These changed while a tool ran, by it or by someone else:", ...paths.map(oneLine)].join("\n  "));
    const keyboard = createInterface({ input: process.stdin, output: process.stderr });
    const answer = await keyboard
      .question("Are these changes the session's? [y/N] ")
      .catch(() => "")
      .finally(() => keyboard.close());
    if (/^\s*y(es)?\s*$/i.test(answer)) return work(true);
    throw error;
  }
}

/** A task's private copy is in the fleet's tables. Says whether this is such a task. */
async function handToWorkers(verb: "diff" | "apply", name: string, flags: ApplyFlags): Promise<boolean> {
  {
    await using state = await openState(flags.state);
    if (parseSaved(await requireOpening(state.store, name))?.task !== "copy") return false;
  }
  // None of a task's changes is uncertain, and nothing here would keep what --force overwrote.
  if (flags.force)
    throw new UsageError("A task cannot be applied with --force. Give --partial, and merge the rest by hand");
  const [{ withFleet }, files] = await Promise.all([import("../fleet/connect.ts"), import("../fleet/task-files.ts")]);
  await withFleet(flags, (fleet) => files[verb](fleet, name, flags));
  return true;
}

async function withHistory(
  name: string,
  flags: Flags,
  use: (history: History, state: State) => Promise<void>,
): Promise<void> {
  using leave = untilStopped();
  await using state = await openState(flags.state);
  await using history = await openSessionHistory(state, name, leave.signal);
  await use(history, state);
}

function parseSeq(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("Give an event's number");
  return Number(text);
}
