import { resolve } from "node:path";
import { addSettings, FLAG_LABELS, maskPasswords } from "@fairlead/cli-kit";
import { openState as openPlace, type State } from "@fairlead/harness";
import { userStateFolder } from "@fairlead/internals";
import type { Command } from "commander";

export function addStateFlag(command: Command): Command {
  return addSettings(command, ["state"]);
}

/** The database that the flag or `$FAIRLEAD_STATE` names; undefined for a folder. Never print it. */
export function stateUrl(flag: string | undefined): string | undefined {
  const given = flag ?? process.env.FAIRLEAD_STATE ?? "";
  if (!/^postgres(ql)?:\/\//.test(given)) return undefined;
  // Any process can read another's command line. Setting the title overwrites it.
  if (flag !== undefined) process.title = ["fairlead", ...process.argv.slice(2).map(maskPasswords)].join(" ");
  return given;
}

/** Where sessions are kept unless they are in a database. */
export function stateFolder(flag: string | undefined): string {
  return stateUrl(flag) === undefined ? resolve(stateText(flag)) : userStateFolder();
}

export function openState(flag: string | undefined): Promise<State> {
  return openPlace(stateUrl(flag) ?? stateText(flag), { labels: FLAG_LABELS });
}

/** As it was typed, so that the harness can tell a mistyped URL from a folder. */
function stateText(flag: string | undefined): string {
  return flag === undefined ? process.env.FAIRLEAD_STATE || userStateFolder() : flag || ".";
}
