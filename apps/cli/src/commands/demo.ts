import { addOutputFlags } from "@fairlead/cli-kit/session";
import type { Command } from "commander";

export function addDemo(program: Command): void {
  addOutputFlags(program.command("demo"))
    .description("Watch the agent repair a failing test and survive a kill, with no key and no network")
    .action(async (flags: { json?: boolean }) => {
      const { runDemo } = await import("../demo/run-demo.ts");
      process.exitCode = await runDemo(flags);
    });
}
