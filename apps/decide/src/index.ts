import { addSettings, collect, createProgram, positiveInteger, positiveNumber, runProgram } from "@fairlead/cli-kit";
import { InvalidArgumentError, Option } from "commander";
import type { Flags } from "./flags.ts";
import { run } from "./run.ts";

/** Runs `fairlead decide` and gives its exit status. */
export async function main(args: string[]): Promise<number> {
  let status = 0;
  const program = addSettings(createProgram("fairlead decide"), ["Endpoint", "price"])
    .description("Asks a model about each row of a file, paying for the shared context once. Prints JSON lines or CSV.")
    .requiredOption("--instructions <file>", "what to do with each row")
    .option("--context <file>", "the long text that all rows share")
    .option("-i, --input <file>", 'JSONL or CSV with an "input" field; - or none for stdin')
    .addOption(new Option("--format <name>", "default: by the file's name or first line").choices(["jsonl", "csv"]))
    .option("--field <name>", "the field or column to ask about (default input); may be repeated", collect)
    .option("--keep <name>", "a field or column to copy into the output; may be repeated", collect)
    .option("--encoding <name>", "of the input, such as windows-1252 (default: UTF-8, or by its byte order mark)")
    .option("-o, --out <file>", "write here; run the same command again to go on after a kill or failures")
    .addOption(new Option("--out-format <name>", "default: by the name of --out, or jsonl").choices(["jsonl", "csv"]))
    .addOption(
      new Option("--out-delimiter <name>", "between the cells of CSV output (default comma, or tab for .tsv)").choices([
        "comma",
        "semicolon",
        "tab",
      ]),
    )
    .option("--max-cost <dollars>", "start no further row once this run has cost so much", positiveNumber)
    .option("--schema <file>", 'a JSON Schema that each answer must fit; adds "value"')
    .option("--native-schema", "have the provider enforce the schema too")
    .option("--concurrency <n>", "rows in flight (default 8; 4 for claude-cli, or 1 on its login)", positiveInteger)
    .option("--timeout <seconds>", "for one row, rate limits aside", positiveNumber, 300)
    .option("--retries <n>", "further tries after a server error, a lost connection or a bad answer", wholeNumber, 0)
    .option("--max-output-tokens <n>", "of one answer; not for the CLIs", positiveInteger)
    .option("--effort <level>", "reasoning effort, such as low or high")
    .option("--no-cache-key", "send no cache fields, for an OpenAI-compatible server that refuses them")
    .option("--login", "use the CLI's own login even though a key is set")
    .option("--command <path>", "the CLI to run (default claude or codex)")
    .addHelpText(
      "after",
      "\n--model also takes claude-cli/ID and codex-cli/ID, which use your login unless a key is set.",
    )
    .action(async (flags: Flags) => {
      status = await run(flags);
    });
  return (await runProgram(program, args)) || status;
}

function wholeNumber(text: string): number {
  if (!/^\d{1,6}$/.test(text)) throw new InvalidArgumentError("Give a whole number of 0 or more");
  return Number(text);
}
