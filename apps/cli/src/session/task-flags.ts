import { outputFromJsonSchema } from "@fairlead/harness";
import { type Command, InvalidArgumentError, Option } from "commander";
import { collect } from "@fairlead/cli-kit";
import { parseSeconds } from "@fairlead/cli-kit/session/flags";
import { readJsonFile } from "@fairlead/cli-kit/session/json-file";

/** For the commands that do one task and then exit. */
export function addTaskFlags(command: Command): Command {
  return command
    .optionsGroup("Task:")
    .option("--attach <file>", "send this text or image with the message; - is stdin; may be repeated", collect)
    .option(
      "--check <command>",
      "must pass in the sandbox when the agent is done, or the exit status is 1",
      parseCommand,
    )
    .option("--no-check", "drop it, in a resumed session")
    .option("--check-retries <n>", "how many failures go back to the model (default 3)", parseRetries)
    .option("--check-timeout <seconds>", "time for one check (default 600)", parseSeconds)
    .addOption(askLaterOption())
    .option("--output-schema <file>", "the answer is JSON that fits this JSON Schema", readSchema)
    .option("--no-output-schema", "drop it, in a resumed session")
    .optionsGroup("Options:");
}

export function askLaterOption(): Option {
  return new Option("--ask-later", "stop at each tool call, until it is approved or denied by command").conflicts(
    "ask",
  );
}

export function addContinueFlag(command: Command): Command {
  return addTakeOverFlag(command).addOption(
    new Option("-c, --continue", "go on with this folder's last session").conflicts("session"),
  );
}

export function addTakeOverFlag(command: Command): Command {
  return command.option("--take-over", "if another process has the session open, stop it there");
}

/** An empty command, as from a variable that is not set, would always pass. */
function parseCommand(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError('Give a command, such as "npm test"');
  return text;
}

function parseRetries(text: string): number {
  if (!/^\d{1,6}$/.test(text)) throw new InvalidArgumentError("Give a whole number of 0 or more");
  return Number(text);
}

function readSchema(path: string): unknown {
  const schema = readJsonFile(path, "--output-schema");
  outputFromJsonSchema(schema, `--output-schema ${path}`);
  return schema;
}
