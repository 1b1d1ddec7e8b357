import type { SandboxSettings } from "@fairlead/harness";
import { type Command, Option } from "commander";
import { collect, positiveInteger } from "./flag-values.ts";

export const ISOLATION = ["auto", "required", "off"] as const;

export interface SandboxFlags {
  isolation?: (typeof ISOLATION)[number];
  repo?: boolean;
  allowGitHooks?: boolean;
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

interface FlagChoices {
  /** False leaves out `--repo`, for a command that works in a temporary folder. */
  hasRepo?: boolean;
  /** Adds the `--no-` forms, for a command whose sessions remember their flags. */
  canResume?: boolean;
}

export function addSandboxFlags(command: Command, { hasRepo = true, canResume = false }: FlagChoices = {}): Command {
  command.addOption(isolationOption());
  if (hasRepo) command.option("--repo", "grant the git repository that the folder is part of");
  if (hasRepo && canResume) command.option("--no-repo", "take that back, in a resumed session");
  command.option("--allow-git-hooks", "let commands change the hooks and settings that your own git runs");
  if (canResume) command.option("--no-allow-git-hooks", "take that back, in a resumed session");
  command.option("--network", "let commands use the network");
  if (canResume) command.option("--no-network", "take that back, in a resumed session");
  command.option(
    "--allow-host <host[:port]>",
    "let commands reach this host, or *.domain; may be repeated",
    collectHosts,
  );
  if (canResume) command.option("--no-allow-host", "take those back, in a resumed session");
  return command
    .option("--allow-read <path>", "let commands read this too; may be repeated", collect)
    .option("--allow-write <path>", "let commands change this too; may be repeated", collect)
    .option("--pass-env <name>", "hand this variable to commands; may be repeated", collect)
    .option("--sandbox-memory <MiB>", "memory of all commands together", positiveInteger)
    .option("--sandbox-processes <n>", "processes and threads of all commands together", positiveInteger);
}

export function isolationOption(): Option {
  return new Option("--isolation <mode>", "default: required; auto goes on without where it must").choices(ISOLATION);
}

export function sandboxSettings(flags: SandboxFlags & { cwd: string }): SandboxSettings {
  return {
    workspace: flags.cwd,
    isolation: flags.isolation,
    repo: flags.repo,
    allowGitHooks: flags.allowGitHooks,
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
