import { resolve } from "node:path";
import { endpointOptions, UsageError } from "@fairlead/cli-kit";
import { type Endpoint, refuseGateway, resolveEndpoint } from "@fairlead/harness/model";
import type { Runtime } from "@fairlead/primed-pool";
import { anthropicRuntime } from "@fairlead/primed-pool/anthropic";
import { openaiRuntime } from "@fairlead/primed-pool/openai";
import type { Flags } from "./flags.ts";

/** Each CLI takes the key of its maker. */
const CLIS = { "claude-cli": "anthropic", "codex-cli": "openai-responses" } as const;

export function isCliModel(model = ""): boolean {
  return Object.keys(CLIS).some((prefix) => model.startsWith(`${prefix}/`));
}

export async function chooseRuntime(flags: Flags): Promise<Runtime> {
  const isCli = isCliModel(flags.model);
  const endpoint = resolveEndpoint({ ...endpointOptions(flags), aliases: CLIS, needsKey: !isCli });
  const { prefix } = endpoint;
  const misplaced = Object.entries({
    "--login": flags.login && !isCli,
    "--command": flags.command && !isCli,
    "--header": flags.headers && isCli,
    "--max-output-tokens": flags.maxOutputTokens && isCli,
    "--native-schema": flags.nativeSchema && prefix === "claude-cli",
    "--no-cache-key": !flags.cacheKey && (isCli || endpoint.provider === "anthropic"),
  }).find(([, isMisplaced]) => isMisplaced);
  if (misplaced) throw new UsageError(`${misplaced[0]} does not apply to ${prefix}: leave it out`);
  return isCli ? cliRuntime(flags, endpoint) : httpRuntime(flags, endpoint);
}

function httpRuntime(flags: Flags, endpoint: Endpoint): Runtime {
  // A runtime insists on a key, also for a local server that reads none.
  const { api, id, baseUrl, apiKey = "none", headers } = endpoint;
  const options = {
    model: id,
    baseUrl,
    apiKey,
    headers,
    maxOutputTokens: flags.maxOutputTokens,
    nativeSchema: flags.nativeSchema,
    effort: flags.effort,
  };
  const cache = flags.cacheKey ? undefined : "none";
  const runtimes: Record<Endpoint["api"], () => Runtime> = {
    "openai-chat": () => openaiRuntime({ ...options, cache }),
    "openai-responses": () => openaiRuntime({ ...options, cache, api: "openai-responses" }),
    "anthropic-messages": () => anthropicRuntime(options),
  };
  return runtimes[api]();
}

async function cliRuntime(flags: Flags, endpoint: Endpoint): Promise<Runtime> {
  const { prefix, id: model, apiKey, keyVariable } = endpoint;
  // Without `--login`, the login is never sent to another address or used in place of a named key.
  if (!apiKey && !flags.login && (flags.apiKeyEnv || flags.baseUrl)) {
    throw new UsageError(`${keyVariable} is not set: put your key in it, or give --login to use the CLI's own login`);
  }
  const auth = apiKey && !flags.login ? { apiKey } : ("login" as const);
  if (auth !== "login") refuseGateway(endpoint, endpointOptions(flags));
  // The CLI starts in a folder of its own.
  const command = flags.command?.includes("/") ? resolve(flags.command) : flags.command;
  const options = { model, auth, command, baseUrl: flags.baseUrl, effort: flags.effort };
  if (prefix === "claude-cli") return (await import("@fairlead/primed-pool/claude")).claudeRuntime(options);
  return (await import("@fairlead/primed-pool/codex")).codexRuntime({ ...options, nativeSchema: flags.nativeSchema });
}
