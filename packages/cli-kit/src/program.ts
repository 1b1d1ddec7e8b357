import { codeOf, messageOf } from "@fairlead/internals";
import { Command, CommanderError } from "commander";
import { maskPasswords } from "./terminal/mask-passwords.ts";
import { oneLine } from "./terminal/safe-text.ts";
import { watchStdout } from "./terminal/stdout.ts";

/** The user asked for something that cannot be done as asked. The message names the cause and the fix. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

/** Subcommands made with `.command()` inherit its one-line errors. */
export function createProgram(name: string): Command {
  return new Command(name).exitOverride().configureOutput({
    outputError: (text, write) => write(`fairlead: ${describeError(text.replace(/^error: /, ""))}; see --help\n`),
  });
}

/**
 * Runs the chosen action and gives the exit status: what it left in `process.exitCode`, 2 for misuse, 1 for a failure.
 * Output that could not be written is a failure, whatever the action says.
 */
export async function runProgram(program: Command, args: readonly string[]): Promise<number> {
  const lostOutput = watchStdout();
  let status: number;
  try {
    await program.parseAsync(args, { from: "user" });
    status = Number(process.exitCode ?? 0);
  } catch (error) {
    if (error instanceof CommanderError) status = error.exitCode === 0 ? 0 : 2;
    else status = error === (await lostOutput()) ? 1 : report(error);
  }
  const cause = await lostOutput();
  return cause ? report(new Error(`The output cannot be written: ${cause.message}`, { cause })) : status;
}

function report(error: unknown): number {
  const hasAdvice = codeOf(error) === "isolation_unavailable";
  const lines = hasAdvice ? messageOf(error).split("\n") : [error];
  console.error(process.env.FAIRLEAD_DEBUG ? error : `fairlead: ${lines.map(describeError).join("\n")}`);
  return isMisuse(error) ? 2 : 1;
}

/**
 * Every `HarnessError` is about settings. It is recognised by name, so that a command need not load the harness for
 * this.
 */
function isMisuse(error: unknown): boolean {
  const { name } = error instanceof Error ? error : { name: "" };
  return (
    error instanceof UsageError ||
    name === "HarnessError" ||
    (name === "SandboxError" && codeOf(error) === "invalid_option")
  );
}

export function describeError(error: unknown): string {
  return oneLine(maskPasswords(messageOf(error)));
}
