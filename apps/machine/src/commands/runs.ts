import { jsonLine, positiveInteger, UsageError } from "@fairlead/cli-kit";
import { table } from "@fairlead/cli-kit/table";
import type { RunStore, RunSummary } from "@fairlead/machine-core";
import { type Command, Option } from "commander";
import { MODEL_LABELLED_NOTE, print, shorten, showRun, showScore } from "../output.ts";
import { asUsage, existingStore } from "../places.ts";
import { addFilterFlags, type FilterFlags } from "./filter-flags.ts";

interface RunsFlags extends FilterFlags {
  json?: boolean;
}

const TABLE_ROWS = 20;
const STOP_REASONS = ["completed", "length", "turn_limit", "aborted", "error"];

export function addRuns(program: Command): void {
  const runs = addFilterFlags(program.command("runs").description("list this folder's runs, newest first, or show one"))
    .addOption(new Option("--stop-reason <reason>", "by how the run ended").choices(STOP_REASONS))
    .option("-n, --limit <count>", `default ${TABLE_ROWS}, or all with --json`, positiveInteger)
    .option("--json", "print each whole run as one line")
    .action(async (flags: RunsFlags) => {
      await using store = await existingStore();
      await list(store, flags);
    });
  runs
    .command("show <id>")
    .description("show one run, with its trajectory, feedback and scorecard")
    .action(async (id: string) => {
      await using store = await existingStore();
      if (!store) throw new UsageError("No run is stored in this folder");
      const run = await asUsage(store.get(id));
      await print(runs.opts<RunsFlags>().json ? jsonLine(run) : `${showRun(run)}\n`);
    });
}

async function list(store: RunStore | undefined, flags: RunsFlags): Promise<void> {
  const { json, limit = json ? Number.POSITIVE_INFINITY : TABLE_ROWS } = flags;
  const summaries: RunSummary[] = [];
  let count = 0;
  for await (const summary of store?.list(flags) ?? []) {
    if (!json) summaries.push(summary);
    else if (!(await print(jsonLine(await store?.get(summary.id))))) return;
    if (++count === limit) break;
  }
  if (json) return;
  if (count === 0) return console.error("No runs.");
  const rows = summaries.map((run) => [
    run.id,
    run.startedAt.replace(/\.\d+/, ""),
    run.version.slice(0, 7),
    run.stopReason,
    run.score === null ? "-" : showScore(run.score, run.modelLabelled),
    run.feedback ?? "-",
    shorten(run.excerpt, 50),
  ]);
  const note = summaries.some((run) => run.modelLabelled) ? `${MODEL_LABELLED_NOTE}\n` : "";
  await print(`${table([["RUN", "STARTED", "VERSION", "STOPPED", "SCORE", "FEEDBACK", "INPUT"], ...rows])}\n${note}`);
}
