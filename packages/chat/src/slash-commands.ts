import { promptTokens } from "@fairlead/internals";
import { UsageError, oneLine } from "@fairlead/cli-kit";
import type { CommandContext } from "./command-context.ts";
import { renderPatch } from "./diffs.ts";
import { apply, fork, goBack, resume, rewind } from "./history-commands.ts";
import { paint } from "./style.ts";

const COMMAND_LINE = /^\/([^\s/]*)(?: +(.*))?$/;
const SHOWN_DIFF_LINES = 2000;
const COMPACT_MESSAGE = "I have had our conversation summarised. Do nothing yet, and reply only that you are ready.";
const KEYS = [
  ["@FILE", "In a message: send that file of the workspace with it"],
  ["!COMMAND", "Run it in the sandbox. The model gets the output with your next message"],
  ["!!COMMAND", "The same, and the model is not told"],
  ["Enter", "Send. In mid-run, this steers the agent"],
  ["Ctrl-J", "New line; so is Shift-Enter, or \\ and Enter"],
  ["Up, Down", "Earlier messages"],
  ["Tab", "Complete a command or a path"],
  ["Esc", "Stop the run"],
  ["Ctrl-C", "Clear the editor, or stop the run; twice to quit"],
] as const;

interface Command {
  name: string;
  /** Without it, the command takes none. */
  argumentHint?: string;
  description: string;
  /** It changes the session or its files, so nothing else may be under way. */
  needsIdle?: true;
  run(context: CommandContext, argument: string): void | Promise<void>;
}

export const COMMANDS: Command[] = [
  { name: "help", description: "List the commands and keys", run: help },
  { name: "cost", description: "Show the session's tokens and cost", run: cost },
  { name: "diff", description: "Show all that the session has changed", run: diff },
  {
    name: "undo",
    argumentHint: "[FLAG]",
    description: "Take back the last run: its files and its messages",
    needsIdle: true,
    run: (context, argument) => goBack("undo", context, argument),
  },
  {
    name: "redo",
    argumentHint: "[FLAG]",
    description: "Take back the last undo",
    needsIdle: true,
    run: (context, argument) => goBack("redo", context, argument),
  },
  {
    name: "rewind",
    argumentHint: "[NUMBER] [FLAG]",
    description: "List your messages, or go back to just before one",
    needsIdle: true,
    run: rewind,
  },
  {
    name: "new",
    description: "Start a new session in this folder",
    needsIdle: true,
    run: (context) => context.switchTo(undefined),
  },
  {
    name: "resume",
    argumentHint: "[NAME]",
    description: "List this folder's other sessions, or go on with one",
    needsIdle: true,
    run: resume,
  },
  {
    name: "apply",
    argumentHint: "[FLAG]",
    description: "In a fork: bring its changes into the folder that it came from",
    needsIdle: true,
    run: apply,
  },
  {
    name: "fork",
    argumentHint: "NAME [FOLDER]",
    description: "Copy the session and its folder, to try another way",
    needsIdle: true,
    run: fork,
  },
  {
    name: "model",
    argumentHint: "[PROVIDER/ID]",
    description: "Show or change the model",
    needsIdle: true,
    run: model,
  },
  { name: "compact", description: "Summarise the conversation, to free the context", needsIdle: true, run: compact },
  {
    name: "quit",
    description: "Leave, as Ctrl-D does. An unfinished run can be resumed",
    run: (context) => context.quit(),
  },
];

/** False for a message that starts with a path. */
export function isSlashCommand(text: string): boolean {
  return COMMAND_LINE.test(text);
}

/** It throws for a command that is mistyped. */
export function parseCommand(text: string): { command: Command; argument: string } {
  const [, name, argument = ""] = COMMAND_LINE.exec(text) ?? [];
  const command = COMMANDS.find((known) => known.name === (name === "exit" ? "quit" : name));
  if (!command) throw new UsageError(`There is no command /${name}: see /help. To send it, put a space before it`);
  if (argument && !command.argumentHint) throw new UsageError(`/${name} takes no argument`);
  return { command, argument };
}

function help({ transcript }: CommandContext): void {
  const commands = COMMANDS.map(
    ({ name, argumentHint = "", description }) => [`/${name} ${argumentHint}`, description] as const,
  );
  const rows = [...commands, ...KEYS];
  const width = Math.max(...rows.map(([keys]) => keys.length));
  for (const [keys, meaning] of rows) transcript.line(`${paint("cyan", keys.padEnd(width))}  ${meaning}`);
}

function cost({ current, transcript, view }: CommandContext): void {
  const { usage } = current.session;
  const { maxCost } = current.opened;
  const count = (tokens: number): string => tokens.toLocaleString("en-US");
  const used = promptTokens(usage);
  transcript.line(
    `Tokens: ${count(used)} in (${count(usage.cacheReadTokens)} cached), ${count(usage.outputTokens)} out`,
  );
  if (usage.isEstimated) transcript.line("Some of this is estimated, since the provider did not report it.", "dim");
  if (view.contextTokens !== undefined)
    transcript.line(`Context: ${count(view.contextTokens)} of ${count(current.windowTokens)} tokens`);
  if (usage.cost === undefined && used > 0) transcript.line("Cost: unknown for this model. Give --price to count it");
  else transcript.line(`Cost: $${(usage.cost ?? 0).toFixed(4)}${maxCost === undefined ? "" : ` of $${maxCost}`}`);
}

async function diff({ current, transcript, source }: CommandContext): Promise<void> {
  const history = await current.history();
  const rest = `"${source.diffCommand(current.session.name)}" prints it all`;
  const { isCovered, steps } = await history.changes();
  const patch = await renderPatch(history.patch(steps), SHOWN_DIFF_LINES, rest);
  if (patch || isCovered) transcript.line(patch || "The session has changed no file.");
  if (!isCovered) transcript.line("Not all changes are known.", "yellow");
}

async function model({ current, transcript }: CommandContext, argument: string): Promise<void> {
  const isChange = argument !== "" && argument !== current.opened.model;
  if (isChange) await current.changeModel(argument);
  transcript.line(oneLine(`The model is ${isChange ? "now " : ""}${current.opened.model}.`));
}

async function compact({ current, transcript }: CommandContext): Promise<void> {
  if (!(await current.session.wait())) return transcript.line("There is nothing to summarise yet.");
  await current.session.send(COMPACT_MESSAGE, { compacts: true });
}
