import { errorDetail } from "../apis/provider-errors.ts";
import { BridgeError, oneLine } from "../errors.ts";
import { asText } from "../json.ts";
import { readText } from "../relay/body-text.ts";
import type { Api, Upstream } from "../upstream.ts";

/** What the user should change, in the terms of the host's own settings. */
export interface Advice {
  /** The provider refused the key. */
  key(this: void): string;
  /** The provider serves the model only through `needed`. */
  api(this: void, needed: Api): string;
}

/** Turns the refusals that a setting would cure into errors that end with the advice. */
export function withAdvice(upstream: Upstream, advice: Advice): Upstream {
  return {
    ...upstream,
    async call(request, options) {
      const response = await upstream.call(request, options);
      const { status, url = "" } = response;
      const mayNeedResponses = upstream.api === "openai-chat" && (status === 400 || status === 404);
      if (status !== 401 && !mayNeedResponses) return response;
      const text = await readText(response.body);
      const reason = oneLine(asText(errorDetail(text).message));
      const answered = `${URL.parse(url)?.origin ?? "The provider"} answered ${status}${reason && ` (${reason})`}`;
      if (status === 401) throw new BridgeError("unauthorized", `${answered}: ${advice.key()}`);
      if (!reason.includes("v1/responses")) return { ...response, body: [text] };
      throw new BridgeError("provider_error", `${answered}: ${advice.api("openai-responses")}`, { status });
    },
  };
}
