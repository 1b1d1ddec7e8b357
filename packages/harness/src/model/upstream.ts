import { httpUpstream, record, replay, type Upstream } from "@fairlead/llm-sse-bridge";
import { withAdvice } from "@fairlead/llm-sse-bridge/providers";
import { invalid } from "../errors.ts";
import { labelOf, type SettingLabels } from "../settings/schemas.ts";
import type { ModelSettings } from "../settings/table.ts";
import type { Endpoint } from "./endpoint.ts";
import { MAKERS, PROVIDERS } from "./providers.ts";

interface UpstreamOptions extends Pick<ModelSettings, "record" | "replay" | "replayMatch"> {
  /** The key, if it was given as such and not through the environment. */
  apiKey?: string;
  /** The caller's own, in place of the provider. */
  upstream?: Upstream | undefined;
  appendsToRecord?: boolean;
  /** What may differ between a request and its recording. */
  ignoreText?: RegExp;
  labels?: SettingLabels;
}

/** The provider, or a recording of it. */
export async function openUpstream(endpoint: Endpoint, options: UpstreamOptions): Promise<Upstream> {
  const { api, baseUrl, apiKey, headers } = endpoint;
  const { labels, upstream } = options;
  if (upstream && upstream.api !== api)
    throw invalid(`upstream speaks ${upstream.api}, and ${labelOf("model", labels)} names a model of ${api}`);
  if (options.replay !== undefined) {
    if (upstream) throw invalid(`Give either upstream or ${labelOf("replay", labels)}`);
    if (options.record !== undefined) {
      throw invalid(`${labelOf("record", labels)} and ${labelOf("replay", labels)} cannot be used together`);
    }
    const recorded = await replay({ path: options.replay, match: options.replayMatch, ignoreText: options.ignoreText });
    if (recorded.api === api) return recorded;
    const fix = `give the ${labelOf("model", labels)} that it was made with`;
    throw invalid(`${options.replay} was recorded with the ${recorded.api} API: ${fix}`);
  }
  const direct =
    upstream ??
    withAdvice(httpUpstream({ api, baseUrl, apiKey, headers }), {
      key: () => keyAdvice(endpoint, options),
      api: (needed) => `use ${labelOf("model", labels)} ${MAKERS[needed]}/${endpoint.id}`,
    });
  const provider = PROVIDERS[endpoint.provider].adapt?.(direct) ?? direct;
  if (options.record === undefined) return provider;
  return record(provider, { path: options.record, append: options.appendsToRecord });
}

function keyAdvice({ apiKey, keyVariable }: Endpoint, options: UpstreamOptions): string {
  if (options.apiKey !== undefined) return "check apiKey";
  if (!apiKey && process.env[keyVariable]?.trim())
    return `${keyVariable} is sent only to its own provider. If it is meant for this server, name it in ${labelOf("apiKeyEnv", options.labels)}`;
  const fix = apiKey ? `check the key in ${keyVariable}` : `${keyVariable} is not set, so put your key in it`;
  return `${fix}, or name another variable with ${labelOf("apiKeyEnv", options.labels)}`;
}
