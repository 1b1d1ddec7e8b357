import { jsonLine, positiveInteger } from "@fairlead/cli-kit";
import { toChatExample } from "@fairlead/machine-core";
import type { Command } from "commander";
import { print } from "../output.ts";
import { existingStore } from "../places.ts";
import { addFilterFlags, type FilterFlags } from "./filter-flags.ts";

export function addExport(program: Command): void {
  addFilterFlags(program.command("export").description("print completed runs as chat JSONL, for fine-tuning"))
    .option("-n, --limit <count>", "only the latest; default all", positiveInteger)
    .action(exportRuns);
}

async function exportRuns(flags: FilterFlags): Promise<void> {
  await using store = await existingStore();
  let exported = 0;
  let rejected = 0;
  for await (const { id, feedback } of store?.list({ ...flags, stopReason: "completed" }) ?? []) {
    // Nobody means to train on a reply that they called wrong, unless they ask for it.
    if (!flags.feedback && (feedback === "bad" || feedback === "correction")) {
      rejected++;
      continue;
    }
    if (!store || !(await print(jsonLine(toChatExample(await store.get(id)))))) return;
    if (++exported === flags.limit) break;
  }
  console.error(`Runs exported: ${exported}.${rejected > 0 ? ` Left out as bad or corrected: ${rejected}.` : ""}`);
}
