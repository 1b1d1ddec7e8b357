import { BridgeError, httpUpstream, type ModelResponse, record, replay, type Upstream } from "@fairlead/llm-sse-bridge";
import { UsageError } from "../program.ts";
import type { Endpoint } from "./endpoint.ts";

/** The provider, or a recording of it. A session that goes on adds to its recording. */
export async function openUpstream(
  endpoint: Endpoint,
  flags: { record?: string; replay?: string; replayMatch?: "request" | "order"; isResumed?: boolean },
): Promise<Upstream> {
  const { api, baseUrl, apiKey, headers } = endpoint;
  if (flags.replay !== undefined) {
    const recorded = await replay({ path: flags.replay, match: flags.replayMatch });
    if (recorded.api === api) return recorded;
    throw new UsageError(
      `${flags.replay} was recorded with the ${recorded.api} API: give the --model that it was made with`,
    );
  }
  const provider = explained(httpUpstream({ api, baseUrl, apiKey, headers }), endpoint);
  return flags.record === undefined ? provider : record(provider, { path: flags.record, append: flags.isResumed });
}

/** Names the flag or variable that mends a refusal, which only a command can know. */
function explained(upstream: Upstream, { api, id, apiKey, keyVariable, baseUrl }: Endpoint): Upstream {
  return {
    ...upstream,
    async call(request, options) {
      const response = await upstream.call(request, options);
      const { status } = response;
      const mayNeedResponses = api === "openai-chat" && (status === 400 || status === 404);
      if (status !== 401 && !mayNeedResponses) return response;
      const said = await readStart(response);
      const reason = /"message"\s*:\s*"((?:[^"\\]|\\.){1,300})/.exec(said)?.[1];
      const answered = `${new URL(baseUrl).origin} answered ${status}${reason ? ` (${reason})` : ""}`;
      if (status === 401) {
        const fix = apiKey ? `check the key in ${keyVariable}` : `${keyVariable} is not set, so put your key in it`;
        throw new BridgeError("unauthorized", `${answered}: ${fix}, or name another variable with --api-key-env`);
      }
      if (!reason?.includes("v1/responses")) return { ...response, body: [said] };
      throw new BridgeError("provider_error", `${answered}: use --model openai-responses/${id}`, { status });
    },
  };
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
