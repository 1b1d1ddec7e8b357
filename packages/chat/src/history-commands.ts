// The slash commands that go back, branch off, or go to another session.
import { resolve } from "node:path";
import { oneLine, UsageError } from "@fairlead/cli-kit";
import type { WentBack } from "@fairlead/harness";
import { homeFolder } from "@fairlead/internals";
import { repositoryRoot } from "@fairlead/internals/project";
import { type ListedSession, readSession } from "@fairlead/live-session/host";
import { Story } from "@fairlead/live-session/story";
import { describeApplied, describeWentBack } from "@fairlead/terminal";
import type { CommandContext } from "./command-context.ts";
import { typedPart } from "./shell-commands.ts";
import { paint } from "./style.ts";
import { goOnWith } from "./wording.ts";

const MERGE_FLAGS = ["--dry-run", "--yes", "--partial", "--force"];
const [LISTED, LISTED_CHARS] = [20, 80];

/** Says for each of the merge's flags, and then for each of `more`, whether it is given. */
function readFlags(verb: string, argument: string, ...more: string[]): boolean[] {
  const [given, known] = [argument.split(/ +/).filter(Boolean), [...MERGE_FLAGS, ...more]];
  if (given.some((flag) => !known.includes(flag)))
    throw new UsageError(`/${verb} takes ${known.join(", ")}, or nothing`);
  return known.map((flag) => given.includes(flag));
}

/** `to` is for a rewind. Gives false for a dry run. */
async function go(
  verb: "undo" | "redo" | "rewind",
  context: CommandContext,
  argument: string,
  to = 0,
): Promise<boolean> {
  const { current, transcript, view } = context;
  const [isDryRun, yes, partial, force, keepsFiles] = readFlags(
    verb,
    argument,
    ...(verb === "redo" ? [] : ["--keep-files"]),
  );
  const run = async (isPreview?: boolean): Promise<WentBack> =>
    (await current.history())[verb]({ isPreview, yes, partial, force, to, ...(keepsFiles && { keepsFiles }) });
  const preview = await run(true);
  if (isDryRun) {
    for (const line of describeWentBack(preview)) transcript.line(line);
    return false;
  }
  // A job of the session's own may be what has the file open, as a server has its log.
  const inUse = preview.obstacles?.inUse ?? [];
  if (inUse.length > 0 && !force) {
    const advice = "Give --force to end the background jobs first, or --partial to leave that and do the rest";
    throw new UsageError(`A program has this open for writing: ${inUse.join(", ")}. Nothing was changed. ${advice}`);
  }
  if (inUse.length > 0) {
    await current.restart();
    transcript.line("The sandbox was started anew, with no background jobs or Python variables.", "dim");
  }
  const outcome = await current.whileClosed(() => run());
  view.contextTokens = undefined;
  for (const line of describeWentBack(outcome, verb === "redo" ? undefined : { command: "/redo" }))
    transcript.line(line);
  return true;
}

export async function goBack(verb: "undo" | "redo", context: CommandContext, argument: string): Promise<void> {
  await go(verb, context, argument);
}

/** The messages are numbered from the first, so that a number means the same after more has been said. */
export async function rewind(context: CommandContext, argument: string): Promise<void> {
  const { current, transcript } = context;
  const story = new Story();
  for await (const event of readSession(current.opened.store, current.session.name)) story.add(event);
  const messages = story.entries.flatMap((entry) =>
    entry.type === "user_message" && !(entry.isUndone || entry.isSteer || entry.isFollowUp) ? entry : [],
  );
  if (messages.length === 0) throw new UsageError("There is no message to go back to");
  if (argument === "") {
    const lines = messages.map(
      ({ text, compacts }, at) => `${paint("cyan", String(at + 1))}  ${compacts ? "/compact" : start(typedPart(text))}`,
    );
    for (const line of lines.slice(-LISTED)) transcript.line(line);
    return transcript.line("/rewind NUMBER goes back to just before that message.", "dim");
  }
  const [, number, flags = ""] = /^(\d+)(?: +(.*))?$/.exec(argument) ?? [];
  const message = messages[Number(number) - 1];
  if (!message) throw new UsageError(`Give a message's number, from 1 to ${messages.length}. /rewind alone lists them`);
  if ((await go("rewind", context, flags, message.seq - 1)) && !message.compacts)
    context.offer(typedPart(message.text));
}

export async function resume({ current, transcript, switchTo }: CommandContext, name: string): Promise<void> {
  const listed: ListedSession[] = [];
  for await (const other of current.opened.others()) {
    if (other.name === name) return switchTo(name);
    if (name === "" && listed.push(other) === LISTED) break;
  }
  if (name !== "") throw new UsageError(`This folder has no other session named "${name}". /resume alone lists them`);
  for (const { name: other, updatedAt, firstMessage = "" } of listed)
    transcript.line(
      `${paint("cyan", oneLine(other))}  ${paint("dim", new Date(updatedAt).toLocaleString())}  ${start(firstMessage)}`,
    );
  transcript.line(listed.length > 0 ? "/resume NAME goes on with one." : "This folder has no other session.", "dim");
}

export async function apply({ current, transcript }: CommandContext, argument: string): Promise<void> {
  const [isPreview, yes, partial, force, isBack] = readFlags("apply", argument, "--undo");
  const outcome = await (await current.history()).apply({ isPreview, yes, partial, force, isBack });
  for (const line of describeApplied(outcome, { isPreview })) transcript.line(line);
  if (!isPreview && !isBack && outcome.changes.length > 0) transcript.line("To take this back: /apply --undo");
}

export async function fork({ current, transcript, source }: CommandContext, argument: string): Promise<void> {
  const [, name, folder] = /^(\S+)(?: +(.+))?$/.exec(argument) ?? [];
  if (name === undefined) throw new UsageError("Give the new session a name: /fork NAME [FOLDER]");
  const history = await current.history();
  const workspace = current.opened.folder;
  const beside = `${repositoryRoot(workspace) ?? workspace}-${name.replaceAll("/", "-")}`;
  const into = resolve(workspace, folder?.replace(/^~(?=\/|$)/, homeFolder) ?? beside);
  const forked = await history.fork(name, { into });
  for (const warning of forked.warnings) transcript.line(`Warning: ${oneLine(warning)}`, "yellow");
  transcript.line(oneLine(`Forked as ${name}, in ${forked.workspace}. This chat stays where it is.`));
  transcript.line(goOnWith(source.chatCommand(name, forked.workspace)));
}

function start(text: string): string {
  const line = oneLine(text.slice(0, 2 * LISTED_CHARS));
  return line.length > LISTED_CHARS ? `${line.slice(0, LISTED_CHARS).toWellFormed()}…` : line;
}
