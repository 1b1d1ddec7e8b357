import { validateHeaderName, validateHeaderValue } from "node:http";
import type { Command } from "commander";
import { collect } from "../flag-values.ts";
import { UsageError } from "../program.ts";

const OPENAI = { baseUrl: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY" };
const PREFIXES = {
  openai: { api: "openai-chat", ...OPENAI },
  "openai-responses": { api: "openai-responses", ...OPENAI },
  anthropic: { api: "anthropic-messages", baseUrl: "https://api.anthropic.com", keyVariable: "ANTHROPIC_API_KEY" },
} as const;

export interface EndpointFlags {
  model?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  header?: string[];
}

export interface Endpoint {
  api: (typeof PREFIXES)[keyof typeof PREFIXES]["api"];
  id: string;
  baseUrl: string;
  keyVariable: string;
  /** Absent for a server that may need none. */
  apiKey: string | undefined;
  headers: Record<string, string>;
}

export function addEndpointFlags(command: Command): Command {
  return command
    .option("-m, --model <API/ID>", `the model; API is ${Object.keys(PREFIXES).join(", ")}`)
    .option("--base-url <url>", "the endpoint, as that API's official SDK takes it")
    .option("--api-key-env <name>", "the variable that holds the key (default OPENAI_API_KEY or ANTHROPIC_API_KEY)")
    .option("--header <name: value>", "a header for the provider; may be repeated", collect);
}

export function resolveEndpoint(flags: EndpointFlags, options: { needsKey?: boolean } = {}): Endpoint {
  const [, prefix = "", id] = /^([^/]+)\/(.+)$/.exec(flags.model ?? "") ?? [];
  if (!id || !Object.hasOwn(PREFIXES, prefix)) {
    const problem = flags.model === undefined ? "No model is given" : `"${flags.model}" is not a model name`;
    throw new UsageError(`${problem}: use --model API/ID, where API is ${Object.keys(PREFIXES).join(", ")}`);
  }
  const known = PREFIXES[prefix as keyof typeof PREFIXES];
  const baseUrl = flags.baseUrl ?? known.baseUrl;
  const url = checkUrl(baseUrl);
  if (flags.apiKeyEnv !== undefined && !/^[A-Za-z_]\w*$/.test(flags.apiKeyEnv)) {
    throw new UsageError("--api-key-env takes the name of an environment variable, not the key itself");
  }
  const keyVariable = flags.apiKeyEnv ?? known.keyVariable;
  const apiKey = process.env[keyVariable]?.trim() || undefined;
  const isKeyRequired = flags.apiKeyEnv !== undefined || url.host === new URL(known.baseUrl).host;
  if (!apiKey && isKeyRequired && options.needsKey !== false) {
    const alternative = flags.apiKeyEnv ? "" : ", or give --base-url for a server that needs none";
    throw new UsageError(`${keyVariable} is not set: put your key in it${alternative}`);
  }
  return {
    api: known.api,
    id,
    baseUrl,
    keyVariable,
    apiKey,
    headers: Object.fromEntries((flags.header ?? []).map(parseHeader)),
  };
}

function checkUrl(text: string): URL {
  const url = URL.parse(text);
  if (url?.username || url?.password)
    throw new UsageError("--base-url must not hold a user or password: use --api-key-env or --header");
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new UsageError(
    `--base-url "${text}" is not a URL that starts with http:// or https://, such as http://localhost:11434/v1`,
  );
}

/** The value may be a secret, so no message repeats it. */
function parseHeader(text: string): [string, string] {
  const colon = text.indexOf(":");
  const [name, value] = [text.slice(0, Math.max(colon, 0)).trim(), text.slice(colon + 1).trim()];
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  } catch {
    throw new UsageError('--header takes one line of the form "Name: value"');
  }
  return [name.toLowerCase(), value];
}
