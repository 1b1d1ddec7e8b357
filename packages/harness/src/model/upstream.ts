import { BridgeError, httpUpstream, type ModelResponse, record, replay, type Upstream } from "@fairlead/llm-sse-bridge";
import { invalid } from "../errors.ts";
import { labelOf, type SettingLabels } from "../settings/schemas.ts";
import type { ModelSettings } from "../settings/table.ts";
import type { Endpoint } from "./endpoint.ts";
import { PROVIDERS } from "./providers.ts";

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
  const direct = upstream ?? explained(httpUpstream({ api, baseUrl, apiKey, headers }), endpoint, options);
  const provider = PROVIDERS[endpoint.provider].adapt?.(direct) ?? direct;
  if (options.record === undefined) return provider;
  return record(provider, { path: options.record, append: options.appendsToRecord });
}

/** Adds to a provider's refusal the setting or variable that would fix it, which the bridge cannot know. */
function explained(upstream: Upstream, endpoint: Endpoint, options: UpstreamOptions): Upstream {
  const { api, id, baseUrl } = endpoint;
  return {
    ...upstream,
    async call(request, callOptions) {
      const response = await upstream.call(request, callOptions);
      const { status } = response;
      const mayNeedResponses = api === "openai-chat" && (status === 400 || status === 404);
      if (status !== 401 && !mayNeedResponses) return response;
      const said = await readStart(response);
      const reason = /"message"\s*:\s*"((?:[^"\\]|\\.){1,300})/.exec(said)?.[1];
      const answered = `${new URL(baseUrl).origin} answered ${status}${reason ? ` (${reason})` : ""}`;
      if (status === 401) throw new BridgeError("unauthorized", `${answered}: ${keyAdvice(endpoint, options)}`);
      if (!reason?.includes("v1/responses")) return { ...response, body: [said] };
      const fix = `use ${labelOf("model", options.labels)} openai-responses/${id}`;
      throw new BridgeError("provider_error", `${answered}: ${fix}`, { status });
    },
  };
}

function keyAdvice({ apiKey, keyVariable }: Endpoint, options: UpstreamOptions): string {
  if (options.apiKey !== undefined) return "check apiKey";
  if (!apiKey && process.env[keyVariable]?.trim())
    return `${keyVariable} is sent only to its own provider. If it is meant for this server, name it in ${labelOf("apiKeyEnv", options.labels)}`;
  const fix = apiKey ? `check the key in ${keyVariable}` : `${keyVariable} is not set, so put your key in it`;
  return `${fix}, or name another variable with ${labelOf("apiKeyEnv", options.labels)}`;
}

const MAX_ERROR_BYTES = 2 ** 20;

async function readStart({ body }: ModelResponse): Promise<string> {
  const pieces: Buffer[] = [];
  let bytes = 0;
  for await (const piece of body) {
    pieces.push(Buffer.from(piece));
    bytes += piece.length;
    if (bytes > MAX_ERROR_BYTES) break;
  }
  return Buffer.concat(pieces).toString();
}
