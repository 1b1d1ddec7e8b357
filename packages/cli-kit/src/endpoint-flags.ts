import type { HarnessSettings, SettingLabels } from "@fairlead/harness";
import type { EndpointOptions } from "@fairlead/harness/model";
import { type Command, InvalidArgumentError, Option } from "commander";
import { collect } from "./flag-values.ts";
import { UsageError } from "./program.ts";

export interface EndpointFlags {
  model?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  header?: string[];
}

/** So that the harness's messages name what the user typed. */
export const FLAG_LABELS: SettingLabels = {
  model: "--model",
  baseUrl: "--base-url",
  apiKeyEnv: "--api-key-env",
  headers: "--header",
  contextWindow: "--context-window",
  maxOutputTokens: "--max-output-tokens",
  price: "--price IN,OUT",
  maxCost: "--max-cost",
  record: "--record",
  replay: "--replay",
  workspace: "--cwd",
  noIsolation: 'give --isolation off, or put "isolation": "off" in ~/.config/fairlead/config.json',
  allowGitHooks: "--allow-git-hooks",
  repo: "--repo",
  network: "--network",
  allowHosts: "--allow-host",
  readable: "--allow-read",
  writable: "--allow-write",
  maxMemoryBytes: "--sandbox-memory",
  maxProcesses: "--sandbox-processes",
  passEnv: "--pass-env",
  state: "--state",
  snapshots: "--no-snapshots",
};

export function addEndpointFlags(command: Command): Command {
  return command
    .option("-m, --model <API/ID>", "the model; API is openai, openai-responses, anthropic")
    .option("--base-url <url>", "the endpoint, as that API's official SDK takes it")
    .option("--api-key-env <name>", "the variable that holds the key (default OPENAI_API_KEY or ANTHROPIC_API_KEY)")
    .option("--header <name: value>", "a header for the provider; may be repeated", collect);
}

export function priceOption(): Option {
  return new Option(
    "--price <in,out[,read[,write]]>",
    "dollars a million tokens: input, output, cache read, cache write; without READ the cost is an upper bound",
  ).argParser(parsePrice);
}

/** These flags as the harness takes them. */
export function endpointOptions({ model = "", baseUrl, apiKeyEnv, header = [] }: EndpointFlags): EndpointOptions {
  return { model, baseUrl, apiKeyEnv, headers: Object.fromEntries(header.map(parseHeader)), labels: FLAG_LABELS };
}

/** The value may be a secret, so no message repeats it. */
function parseHeader(text: string): [string, string] {
  const colon = text.indexOf(":");
  if (colon === -1) throw new UsageError('--header takes one line of the form "Name: value"');
  return [text.slice(0, colon).trim().toLowerCase(), text.slice(colon + 1).trim()];
}

function parsePrice(text: string): HarnessSettings["price"] {
  const rates = text.split(",").map((part) => (part.trim() === "" ? Number.NaN : Number(part)));
  const [input, output, cacheRead, cacheWrite] = rates;
  if (
    input === undefined ||
    output === undefined ||
    rates.length > 4 ||
    !rates.every((rate) => Number.isFinite(rate) && rate >= 0)
  ) {
    throw new InvalidArgumentError("Give two to four numbers, such as 3,15,0.3,3.75");
  }
  return { input, output, cacheRead, cacheWrite };
}
