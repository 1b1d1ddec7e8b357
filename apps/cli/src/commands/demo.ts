import { UsageError } from "@fairlead/cli-kit";
import type { Command } from "commander";
import { addOutputFlags } from "../session/flags.ts";
import { addPortFlag } from "./serve.ts";

export function addDemo(program: Command): void {
  addPortFlag(
    addOutputFlags(program.command("demo")).option("--serve", "show it in a browser, where you approve its edit"),
  ).action(async (flags: { json?: boolean; serve?: boolean; port?: number }) => {
    if (flags.serve) return (await import("../demo/serve-demo.ts")).serveDemo(flags);
    if (flags.port !== undefined) throw new UsageError("--port needs --serve");
    const { runDemo } = await import("../demo/run-demo.ts");
    process.exitCode = await runDemo(flags);
  });
}
