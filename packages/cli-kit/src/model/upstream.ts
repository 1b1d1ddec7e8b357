import { BridgeError, httpUpstream, record, replay, type Upstream } from "@fairlead/llm-sse-bridge";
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
  const provider = namingKeyVariable(httpUpstream({ api, baseUrl, apiKey, headers }), endpoint);
  return flags.record === undefined ? provider : record(provider, { path: flags.record, append: flags.isResumed });
}

/** Only here is it known where the key comes from. */
function namingKeyVariable(upstream: Upstream, { apiKey, keyVariable, baseUrl }: Endpoint): Upstream {
  return {
    api: upstream.api,
    async call(request, options) {
      const response = await upstream.call(request, options);
      if (response.status !== 401) return response;
      let said = "";
      for await (const piece of response.body) said = (said + Buffer.from(piece).toString()).slice(0, 4096);
      const reason = /"message"\s*:\s*"((?:[^"\\]|\\.){1,300})/.exec(said)?.[1];
      const answered = `${new URL(baseUrl).origin} answered 401${reason ? ` (${reason})` : ""}`;
      const fix = apiKey ? `check the key in ${keyVariable}` : `${keyVariable} is not set, so put your key in it`;
      throw new BridgeError("unauthorized", `${answered}: ${fix}, or name another variable with --api-key-env`);
    },
  };
}
