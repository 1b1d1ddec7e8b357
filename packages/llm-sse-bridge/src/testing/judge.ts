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
