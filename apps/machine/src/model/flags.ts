import { addEndpointFlags, type EndpointFlags } from "@fairlead/cli-kit";
import type { Isolation } from "@fairlead/sandbox";
import { type Command, Option } from "commander";

export interface ModelFlags extends EndpointFlags {
  judgeModel?: string;
  judgeBaseUrl?: string;
  isolation?: Isolation;
}

export function addModelFlags(command: Command): Command {
  const isolation = new Option("--isolation <mode>", "default: auto, which isolates where it can");
  return addEndpointFlags(command)
    .option("--judge-model <API/ID>", "default: the machine's judgeModel, or else the model in use")
    .option("--judge-base-url <url>", "default: --base-url, if the judge has the same API")
    .addOption(isolation.choices(["auto", "required", "off"]))
    .addHelpText("after", "\nA model may also be tinker/ID, with the key in TINKER_API_KEY.");
}
