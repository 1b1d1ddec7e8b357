import { isLoopback } from "@fairlead/internals";
import type { Api } from "@fairlead/llm-sse-bridge";
import { HarnessError, invalid } from "../errors.ts";
import { endpointSchema, labelOf, parseSettings, type SettingLabels } from "../settings/schemas.ts";
import type { EndpointSettings } from "../settings/table.ts";
import { type ProviderName, PROVIDERS } from "./providers.ts";

export interface EndpointOptions extends EndpointSettings {
  /** The key itself, in place of the environment's. */
  apiKey?: string;
  /** With false, a key that is missing is no error. */
  needsKey?: boolean;
  /** Further names for the part before the slash. */
  aliases?: Record<string, ProviderName>;
  labels?: SettingLabels;
}

export interface Endpoint {
  /** The part of the name before the slash, as it was given. */
  prefix: string;
  provider: ProviderName;
  api: Api;
  id: string;
  baseUrl: string;
  keyVariable: string;
  /** Absent for a server that may need none. */
  apiKey: string | undefined;
  headers: Record<string, string>;
}

/** Where a model is served, and how to sign in. It reads the key from the environment, and makes no request. */
export function resolveEndpoint(options: EndpointOptions): Endpoint {
  const settings = parseSettings(endpointSchema, options);
  const { labels } = options;
  const name = parseName(settings.model, options);
  const known = PROVIDERS[name.provider];
  const { baseUrl = known.baseUrl, apiKeyEnv, headers = {} } = settings;
  const url = checkUrl(baseUrl, labels);
  if (apiKeyEnv !== undefined && !/^[A-Za-z_]\w*$/.test(apiKeyEnv)) {
    throw invalid(`${labelOf("apiKeyEnv", labels)} takes the name of an environment variable, not the key itself`);
  }
  const keyVariable = apiKeyEnv ?? known.keyVariable;
  const mayGoWithout = apiKeyEnv === undefined && !known.alwaysNeedsKey;
  // A provider's usual key is not for a colleague's server, or for another provider.
  const isElsewhere = mayGoWithout && url.origin !== new URL(known.baseUrl).origin && !isLoopback(url);
  // A key that is given empty must not fall back on the environment's, which may be someone else's.
  const apiKey = (options.apiKey ?? (isElsewhere ? "" : process.env[keyVariable]))?.trim() || undefined;
  if (!apiKey && options.needsKey !== false && (!mayGoWithout || url.origin === new URL(known.baseUrl).origin)) {
    const problem = options.apiKey === undefined ? `${keyVariable} is not set` : "apiKey is empty";
    const alternative = mayGoWithout ? `, or give ${labelOf("baseUrl", labels)} for a server that needs none` : "";
    throw new HarnessError("missing_key", `${problem}: put your key in it${alternative}`);
  }
  const endpoint = { ...name, api: known.api, baseUrl, keyVariable, apiKey, headers: checkHeaders(headers, labels) };
  if (apiKey && options.needsKey !== false && options.apiKey === undefined) refuseGateway(endpoint, options);
  return endpoint;
}

/**
 * The key and the work of someone who has chosen a gateway must not go to the model's maker unasked. So this throws if
 * `baseUrl` was not given, and there is a `setting` that names another server. Default: the `…_BASE_URL` of the makers' clients.
 */
export function refuseGateway(
  endpoint: Endpoint,
  { baseUrl, labels }: Pick<EndpointOptions, "baseUrl" | "labels">,
  setting: string | undefined = gatewayVariable(endpoint),
): void {
  if (baseUrl !== undefined || !setting) return;
  const fix = `give that server's address as ${labelOf("baseUrl", labels)}, with ${labelOf("apiKeyEnv", labels)}`;
  throw invalid(
    `${setting} names another server, but is not used: ${fix}. For the maker's own, give ${endpoint.baseUrl}`,
  );
}

function gatewayVariable({ provider, baseUrl }: Endpoint): string | undefined {
  const { keyVariable, alwaysNeedsKey } = PROVIDERS[provider];
  const variable = keyVariable.replace(/_API_KEY$/, "_BASE_URL");
  const address = process.env[variable]?.trim();
  return !alwaysNeedsKey && address && URL.parse(address)?.origin !== new URL(baseUrl).origin ? variable : undefined;
}

function parseName(
  model: string,
  { aliases = {}, labels }: EndpointOptions,
): Pick<Endpoint, "prefix" | "provider" | "id"> {
  const providers = Object.keys(PROVIDERS) as ProviderName[];
  const byPrefix = new Map([...providers.map((name) => [name, name] as const), ...Object.entries(aliases)]);
  const [, prefix = "", id] = /^([^/]+)\/(.+)$/.exec(model) ?? [];
  const provider = byPrefix.get(prefix);
  if (id && provider) return { prefix, provider, id };
  const problem = model === "" ? "No model is given" : `"${model}" is not a model name`;
  throw invalid(`${problem}: use ${labelOf("model", labels)} API/ID, where API is ${[...byPrefix.keys()].join(", ")}`);
}

function checkUrl(text: string, labels: SettingLabels | undefined): URL {
  const label = labelOf("baseUrl", labels);
  const url = URL.parse(text);
  if (url?.username || url?.password) {
    const fix = `use ${labelOf("apiKeyEnv", labels)} or ${labelOf("headers", labels)}`;
    throw invalid(`${label} must not hold a user or password: ${fix}`);
  }
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw invalid(
    `${label} "${text}" is not a URL that starts with http:// or https://, such as http://localhost:11434/v1`,
  );
}

/** A value may be a secret, and so may a mistyped name, so no message repeats either. */
function checkHeaders(headers: Record<string, string>, labels: SettingLabels | undefined): Record<string, string> {
  // An import would also load all of undici, at each start of a command.
  const http = process.getBuiltinModule("node:http");
  const entries = Object.entries(headers).map(([name, value]) => {
    try {
      http.validateHeaderName(name);
      http.validateHeaderValue(name, value);
    } catch {
      throw invalid(`${labelOf("headers", labels)} takes what fits one line of the form "Name: value"`);
    }
    return [name.toLowerCase(), value] as const;
  });
  return Object.fromEntries(entries);
}
