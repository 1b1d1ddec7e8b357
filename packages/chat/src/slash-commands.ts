import { homedir } from "node:os";
import { resolve } from "node:path";
import type { WentBack } from "@fairlead/harness";
import { promptTokens } from "@fairlead/internals";
import { repositoryRoot } from "@fairlead/internals/project";
import { UsageError, oneLine } from "@fairlead/cli-kit";
import { describeWentBack } from "@fairlead/terminal";
import type { CurrentSession } from "./current-session.ts";
import { renderPatch } from "./diffs.ts";
import type { ChatSource } from "./source.ts";
import { paint } from "./style.ts";
import type { Transcript } from "./transcript.ts";
import type { EventView } from "./event-view.ts";
import { goOnWith } from "./wording.ts";

const COMMAND_LINE = /^\/([^\s/]*)(?: +(.*))?$/;
const SHOWN_DIFF_LINES = 2000;
const RESTARTED = "The sandbox was started anew, with no background jobs or Python variables.";
const COMPACT_MESSAGE = "I have had our conversation summarised. Do nothing yet, and reply only that you are ready.";
const BACK_FLAGS = ["--dry-run", "--yes", "--partial", "--force", "--keep-files"];
const KEYS = [
  ["!COMMAND", "Run it in the sandbox. The model gets the output with your next message"],
  ["!!COMMAND", "The same, and the model is not told"],
  ["Enter", "Send. In mid-run, this steers the agent"],
  ["Ctrl-J", "New line; so is Shift-Enter, or \\ and Enter"],
  ["Up, Down", "Earlier messages"],
  ["Tab", "Complete a command or a path"],
  ["Esc", "Stop the run"],
  ["Ctrl-C", "Clear the editor, or stop the run; twice to quit"],
] as const;

interface CommandContext {
  current: CurrentSession;
  transcript: Transcript;
  view: EventView;
  source: ChatSource;
  quit(): void;
}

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
  if (view.contextTokens !== undefined)
    transcript.line(`Context: ${count(view.contextTokens)} of ${count(current.windowTokens)} tokens`);
  if (usage.cost === undefined && used > 0) transcript.line("Cost: unknown for this model. Give --price to count it");
  else transcript.line(`Cost: $${(usage.cost ?? 0).toFixed(4)}${maxCost === undefined ? "" : ` of $${maxCost}`}`);
}

async function diff({ current, transcript, source }: CommandContext): Promise<void> {
  const history = await current.history();
  const rest = `"${source.diffCommand(current.session.name)}" prints it all`;
  const patch = await renderPatch(history.patch(), SHOWN_DIFF_LINES, rest);
  const { isCovered } = await history.changes();
  if (patch || isCovered) transcript.line(patch || "The session has changed no file.");
  if (!isCovered) transcript.line("Not all changes are known.", "yellow");
}

async function goBack(
  verb: "undo" | "redo",
  { current, transcript, view }: CommandContext,
  argument: string,
): Promise<void> {
  const given = argument.split(/ +/).filter(Boolean);
  const known = verb === "undo" ? BACK_FLAGS : BACK_FLAGS.slice(0, -1);
  if (given.some((flag) => !known.includes(flag)))
    throw new UsageError(`/${verb} takes ${known.join(", ")}, or nothing`);
  const [isDryRun, yes, partial, force, keepsFiles] = BACK_FLAGS.map((flag) => given.includes(flag));
  const history = await current.history();
  const go = (isPreview?: boolean): Promise<WentBack> =>
    history[verb]({ isPreview, yes, partial, force, ...(keepsFiles && { keepsFiles }) });
  const preview = await go(true);
  if (isDryRun) return describeWentBack(preview).forEach((line) => transcript.line(line));
  // This rejects with the cause, while the background jobs and the Python shell are still alive.
  if (!partial && (preview.obstacles?.conflicts.length || preview.obstacles?.uncertain.length)) await go();
  try {
    const outcome = await current.whileClosed(() => go());
    view.contextTokens = undefined;
    for (const line of describeWentBack(outcome, verb === "undo" ? { command: "/redo" } : undefined))
      transcript.line(line);
  } finally {
    transcript.line(RESTARTED, "dim");
  }
}

async function fork({ current, transcript, source }: CommandContext, argument: string): Promise<void> {
  const [, name, folder] = /^(\S+)(?: +(.+))?$/.exec(argument) ?? [];
  if (name === undefined) throw new UsageError("Give the new session a name: /fork NAME [FOLDER]");
  const history = await current.history();
  const workspace = current.opened.folder;
  const beside = `${repositoryRoot(workspace) ?? workspace}-${name.replaceAll("/", "-")}`;
  const into = resolve(workspace, folder?.replace(/^~(?=\/|$)/, homedir) ?? beside);
  const forked = await history.fork(name, { into });
  for (const warning of forked.warnings) transcript.line(`Warning: ${oneLine(warning)}`, "yellow");
  transcript.line(oneLine(`Forked as ${name}, in ${forked.workspace}. This chat stays where it is.`));
  transcript.line(goOnWith(source.chatCommand(name, forked.workspace)));
}

async function model({ current, transcript }: CommandContext, argument: string): Promise<void> {
  const isChange = argument !== "" && argument !== current.opened.model;
  if (isChange) await current.changeModel(argument);
  transcript.line(oneLine(`The model is ${isChange ? "now " : ""}${current.opened.model}.`));
  if (isChange) transcript.line(RESTARTED, "dim");
}

async function compact({ current, transcript }: CommandContext): Promise<void> {
  if (!(await current.session.wait())) return transcript.line("There is nothing to summarise yet.");
  await current.session.send(COMPACT_MESSAGE, { compacts: true });
}
