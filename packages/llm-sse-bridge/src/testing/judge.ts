import { BridgeError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { APIS, type Api } from "../upstream.ts";
import { historyFault } from "./history.ts";
import { anthropic } from "./profiles/anthropic.ts";
import { gemini } from "./profiles/gemini.ts";
import { mistral } from "./profiles/mistral.ts";
import { ollama } from "./profiles/ollama.ts";
import { openai } from "./profiles/openai.ts";
import { tokensOf } from "./profiles/parts.ts";
import { digest, type Fault, type Profile, type Sent } from "./profiles/profile.ts";
import { firstFinding } from "./profiles/rules.ts";
import { strictTemplate } from "./profiles/strict-template.ts";
import type { ReplyContext, Step } from "./step.ts";

/**
 * The rules come from the providers' docs and from public bug reports. They were not checked against the real services,
 * so a request that passes here can still be refused there. Each profile makes call ids in its provider's form, and
 * refuses an inline image that is truncated or of no known format.
 *
 * - `openai` refuses unknown fields, bad or long names and ids, a schema whose root is no object or whose array has no
 *   `items`, over 128 tools on Chat Completions, and reasoning that is not the mock's own on Responses.
 * - `anthropic` refuses unknown fields, blank content, bad or repeated names and ids, thinking that the mock did not
 *   sign, and too many or too large images. From Claude 4.6 it refuses a last message from the assistant. The latest
 *   models refuse a thinking block once anything before it has changed, unless the request asks for `drop_block`.
 * - `mistral` refuses OpenAI's newer fields, roles in the wrong order, call ids that are not 9 letters or digits, and
 *   over 8 images. It sends reasoning as content parts.
 * - `gemini` refuses unknown fields, over 512 tools, and schema keywords such as `$defs` and `const`. From Gemini 3 it
 *   signs a reply's first call in `extra_content`, and wants that back.
 * - `strict-template` is llama.cpp with Devstral's template. It answers 500 to turns that do not alternate, a late
 *   system message, an empty reply and arguments that are not JSON.
 * - `ollama` refuses null content without calls, and arguments that are no JSON object. Of a request that is too long,
 *   it drops the oldest messages and answers 200.
 */
export type ScriptedProfile = "openai" | "anthropic" | "mistral" | "gemini" | "strict-template" | "ollama";

const PROFILES: Record<ScriptedProfile, Profile> = {
  openai,
  anthropic,
  mistral,
  gemini,
  "strict-template": strictTemplate,
  ollama,
};

const apisOf = (profile: Profile): Api[] => Object.keys(profile.rules) as Api[];

/** Every profile, with the APIs that it serves. The first is its default. */
export const scriptedProfiles: readonly { readonly profile: ScriptedProfile; readonly apis: readonly Api[] }[] =
  Object.entries(PROFILES).map(([name, profile]) => ({ profile: name as ScriptedProfile, apis: apisOf(profile) }));

export interface Verdict {
  /** What the script sees. */
  body: JsonObject;
  refusal?: NonNullable<Step["error"]> & { message: string };
  style?: Pick<ReplyContext, "inputTokens" | "alwaysStreamsUsage" | "callId" | "finish">;
}

export interface Judge {
  /** Those that are served. */
  apis: Api[];
  judge: (sent: Sent) => Verdict;
}

/** Decides which requests reach the script. With no profile, it asks only that calls and results pair up. */
export function createJudge(name: ScriptedProfile | undefined, contextWindow: number | undefined): Judge {
  if (name === undefined) {
    if (contextWindow !== undefined)
      throw new BridgeError("invalid_option", "contextWindow needs a profile, which words the refusal");
    return { apis: [...APIS], judge: judgePairs };
  }
  if (!Object.hasOwn(PROFILES, name)) {
    throw new BridgeError("invalid_option", `Unknown profile "${name}"; use ${Object.keys(PROFILES).join(", ")}`);
  }
  if (contextWindow !== undefined && !(Number.isInteger(contextWindow) && contextWindow > 0)) {
    throw new BridgeError("invalid_option", `contextWindow must be a positive integer, not ${contextWindow}`);
  }
  const profile = PROFILES[name];
  const window = contextWindow ?? profile.defaultWindow ?? Infinity;
  return { apis: apisOf(profile), judge: (sent) => judgeAs(profile, sent, window) };
}

function judgePairs({ body, history }: Sent): Verdict {
  const message = historyFault(history);
  return message ? { body, refusal: { status: 400, code: "invalid_history", message } } : { body };
}

function judgeAs(profile: Profile, sent: Sent, window: number): Verdict {
  const refuse = ({ status = 400, message, fields }: Fault): Verdict => ({
    body: sent.body,
    refusal: { status, message, body: JSON.stringify(profile.errorBody({ status, message, fields })) },
  });
  const finding =
    firstFinding(profile.rules[sent.api] ?? [], (rule) => rule(sent, window)) || historyFault(sent.history);
  if (finding) return refuse(typeof finding === "string" ? { message: finding } : finding);

  const tokens = tokensOf(sent.body);
  const outcome = tokens > window ? profile.overflow(sent, { tokens, window }) : sent;
  if (!("body" in outcome)) return refuse(outcome);
  const { body } = outcome;
  return {
    body,
    style: {
      inputTokens: body === sent.body ? tokens : Math.min(tokensOf(body), window),
      alwaysStreamsUsage: profile.alwaysStreamsUsage,
      // Ids come from the history, not the turn's number, which repeats once a history has been shortened.
      callId: (at) => profile.callId(digest(sent.history, at)),
      finish: (reply) => profile.finish?.(reply, sent),
    },
  };
}
