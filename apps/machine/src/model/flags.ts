import { addSettings, type Settings } from "@fairlead/cli-kit";
import type { Command } from "commander";

export interface ModelFlags extends Settings {
  judgeModel?: string;
  judgeBaseUrl?: string;
}

export function addModelFlags(command: Command): Command {
  return addSettings(command, ["Endpoint"])
    .option("--judge-model <API/ID>", "default: the machine's judgeModel, or else the model in use")
    .option("--judge-base-url <url>", "default: --base-url, if the judge has the same API")
    .addHelpText("after", "\nA model may also be tinker/ID, with the key in TINKER_API_KEY.");
}
