import { positiveInteger } from "@fairlead/cli-kit";
import { type Command, InvalidArgumentError } from "commander";
import { addCopyFlags } from "../fleet/copy-flags.ts";
import type { ServeFlags } from "../serve/flags.ts";
import { addSessionFlags } from "../session/flags.ts";

export function addServe(program: Command): void {
  const command = addSessionFlags(program.command("serve"), "python", "Task")
    .option("--json", "print the address and the token as JSON")
    .optionsGroup("Server:");
  addPortFlag(command)
    .option("--token <token>", "what clients must send (default $FAIRLEAD_TOKEN, or a random one)")
    .option("--origin <url>", "also answer under this address, behind a proxy of yours", parseOrigin)
    .option("--forks <dir>", "where forks get their folders (default: beside the state's folder)")
    .option("--max-sessions <n>", "sessions that are open at once (default 64)", positiveInteger)
    .option("--max-streams <n>", "event streams at once (default 4096)", positiveInteger)
    .option("--idle <seconds>", "how long a resting session keeps its jobs and shell (default 1800)", positiveInteger)
    .option("--fleet", 'leave the work to "fairlead worker", on the Postgres of --state');
  addCopyFlags(command.optionsGroup("With --fleet:")).action(async (flags: ServeFlags) => {
    const { serve } = await import("../serve/serve.ts");
    await serve(flags);
  });
  for (const option of command.options) if (["attach", "record"].includes(option.name())) option.hideHelp();
}

export function addPortFlag(command: Command): Command {
  return command.option("--port <n>", "to listen on; 0 takes a free one (default 7411)", parsePort);
}

function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give 0 to 65535");
  return Number(text);
}

function parseOrigin(text: string): string {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`)
    throw new InvalidArgumentError("Give an address with no path, such as https://agent.example.com");
  return url.origin;
}
