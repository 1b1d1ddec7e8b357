import type { SandboxSettings } from "@fairlead/harness";
import { type Command, Option } from "commander";
import { collect, positiveInteger } from "./flag-values.ts";

export const ISOLATION = ["auto", "required", "off"] as const;

export interface SandboxFlags {
  isolation?: (typeof ISOLATION)[number];
  repo?: boolean;
  network?: boolean;
  /** False after `--no-allow-host`. */
  allowHost?: string[] | false;
  allowRead?: string[];
  allowWrite?: string[];
  passEnv?: string[];
  /** In MiB. */
  sandboxMemory?: number;
  sandboxProcesses?: number;
}

/** `hasRepo: false` leaves out `--repo`, for a command that works in a temporary folder. */
export function addSandboxFlags(command: Command, { hasRepo = true }: { hasRepo?: boolean } = {}): Command {
  command.addOption(new Option("--isolation <mode>", "default: auto, which isolates where it can").choices(ISOLATION));
  if (hasRepo) command.option("--repo", "grant the git repository that the folder is part of");
  return command
    .option("--network", "let commands use the network")
    .option("--allow-host <host[:port]>", "let commands reach this host, or *.domain; may be repeated", collectHosts)
    .option("--allow-read <path>", "let commands read this too; may be repeated", collect)
    .option("--allow-write <path>", "let commands change this too; may be repeated", collect)
    .option("--pass-env <name>", "hand this variable to commands; may be repeated", collect)
    .option("--sandbox-memory <MiB>", "memory of all commands together", positiveInteger)
    .option("--sandbox-processes <n>", "processes and threads of all commands together", positiveInteger);
}

export function sandboxSettings(flags: SandboxFlags & { cwd: string }): SandboxSettings {
  return {
    workspace: flags.cwd,
    isolation: flags.isolation,
    repo: flags.repo,
    network: flags.network,
    allowHosts: flags.allowHost || undefined,
    readable: flags.allowRead,
    writable: flags.allowWrite,
    passEnv: flags.passEnv,
    maxMemoryBytes: flags.sandboxMemory && flags.sandboxMemory * 2 ** 20,
    maxProcesses: flags.sandboxProcesses,
  };
}

function collectHosts(host: string, earlier: string[] | false | undefined): string[] {
  return collect(host, earlier || []);
}
