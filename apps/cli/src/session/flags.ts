import { addSettings, collect, readTextFile, type Settings } from "@fairlead/cli-kit";
import type { Setting } from "@fairlead/harness/settings";
import { type Command, Option } from "commander";

/** The settings, and the flags that are none. */
export interface SessionFlags extends Settings {
  session?: string;
  continue?: boolean;
  takeOver?: boolean;
  /** Set by `resume`, which may continue a session of another project. */
  isFromAnywhere?: boolean;
  /** Set by `demo`, which must go the same way for everyone. */
  ignoresConfig?: boolean;
  attach?: string[];
  /** These two hold the file's text. */
  systemFile?: string;
  appendSystemFile?: string;
  askLater?: boolean;
  json?: boolean;
}

const COMMON = "Common:";
const MOST_USED: readonly string[] = [
  "agent",
  "model",
  "baseUrl",
  "workspace",
  "repo",
  "allowHosts",
  "mcpConfig",
  "ask",
  "maxCost",
  "check",
  "python",
  "state",
];
const HEADINGS: Partial<Record<Setting["group"], string>> = { Endpoint: "Model:", Approval: "Tools:" };

function headingOf(name: string, { group }: Setting): string {
  return MOST_USED.includes(name) ? COMMON : (HEADINGS[group] ?? `${group}:`);
}

/** The flags that the command adds afterwards stand with the common ones. */
export function addSessionFlags(command: Command, ...more: ("python" | "Python" | "Task")[]): Command {
  const groups = [
    "Agent",
    "Endpoint",
    "Model",
    "Prompt",
    "Sandbox",
    "Tools",
    "Approval",
    "Limits",
    "state",
    ...more,
  ] as const;
  addSettings(command, groups, { headingOf });
  for (const [flag, setting] of [
    ["system", "system"],
    ["append-system", "appendSystem"],
  ] as const) {
    const option = new Option(`--${flag}-file <file>`, `as --${flag}, from a file`).helpGroup("Prompt:");
    command.addOption(option.conflicts(setting).argParser((path) => readTextFile(path, `--${flag}-file`)));
  }
  if (more.includes("Task")) {
    const attach = new Option(
      "--attach <file>",
      "send this text or image with the message; - is stdin; may be repeated",
    );
    command.addOption(attach.argParser(collect).helpGroup("Task:")).addOption(askLaterOption());
  }
  const footer =
    "\nA session remembers its flags. A switch has a --no- form that takes it back, as have --allow-host, --secret and --check.";
  return command.addHelpText("after", footer).optionsGroup(COMMON);
}

/** For a command that goes on with a session, and so seldom needs them. */
export function addHiddenSessionFlags(command: Command, ...more: "Task"[]): Command {
  for (const option of addSessionFlags(command, "python", "Python", ...more).options)
    option.hideHelp(option.name() !== "state");
  return command.addHelpText("after", 'This command also takes the flags of "fairlead run", in place of those.');
}

export function askLaterOption(): Option {
  const option = new Option("--ask-later", "stop at each tool call, until it is approved or denied by command");
  return option.conflicts("ask").helpGroup("Tools:");
}

export function addOutputFlags(command: Command): Command {
  return command.option("--json", "print one JSON event a line");
}

export function addTakeOverFlag(command: Command): Command {
  const option = new Option("--take-over", "if another process has the session open, stop it there");
  return command.addOption(option.helpGroup("Options:"));
}

export function addNameFlags(command: Command): Command {
  return addTakeOverFlag(command)
    .option("--session <name>", "a name to resume it by; one that exists goes on")
    .addOption(new Option("-c, --continue", "go on with this folder's last session").conflicts("session"));
}
