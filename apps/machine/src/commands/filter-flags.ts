import type { RunFilter } from "@fairlead/machine-core";
import { type Command, InvalidArgumentError, Option } from "commander";

export interface FilterFlags extends RunFilter {
  limit?: number;
}

export function score(text: string): number {
  const value = text.trim() ? Number(text) : Number.NaN;
  if (!(value >= 0 && value <= 1)) throw new InvalidArgumentError("Give a number from 0 to 1");
  return value;
}

export function addFilterFlags(command: Command): Command {
  return command
    .option("--machine <name>", "only this machine's runs")
    .option("--version <version>", "only this version of it; the start is enough")
    .option("--session <id>", "only this conversation or suite")
    .option("--min-score <score>", "only graded runs with at least this score", score)
    .option("--max-score <score>", "only graded runs with at most this score", score)
    .addOption(
      new Option("--feedback <kind>", "by the latest feedback").choices(["good", "bad", "correction", "none"]),
    );
}
