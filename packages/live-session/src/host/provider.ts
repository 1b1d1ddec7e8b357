// The way from a session to its provider, and back.
import {
  type Api,
  type GuardedUpstream,
  guard,
  type JsonObject,
  type RepairReport,
  readReply,
  repair,
} from "@fairlead/llm-sse-bridge";
import { type SentApprovals, withApprovalsOnce, withCacheKey, writeReply } from "@fairlead/llm-sse-bridge/providers";
import type { Notes } from "@fairlead/tool-stream";
import { z } from "zod";
import { callsOf } from "../journal/effects.ts";
import type { Journal } from "../journal/journal.ts";
import type { RecordOf } from "../journal/records.ts";
import { portableId } from "../protocol/broken-calls.ts";
import { argumentsOf } from "../protocol/json-fault.ts";
import { type ModelProfile, quirksOfProfile } from "../protocol/model.ts";
import type { ResolvedModel, Settings } from "./options.ts";
import { withinOwnerBudget } from "./owner-budget.ts";

const SENT_APPROVAL = { name: "fairlead.sent_approval", schema: z.string(), maxKeys: 10_000 };

interface Route {
  /** Default: the session's own. */
  model?: ResolvedModel;
  notes: Notes;
  onRepair(this: void, report: RepairReport): void;
  sharesWith?: GuardedUpstream | undefined;
}

export function providerUpstream(
  settings: Settings,
  journal: Journal,
  { model = settings.model, notes, onRepair, sharesWith }: Route,
): GuardedUpstream {
  const { limits, ownerBudget, runner } = settings;
  const upstream = withApprovalsOnce(settings.upstream, sentApprovals(journal, notes));
  const { state } = journal;
  const { cost, isEstimated: _isEstimated, ...tokens } = state.usage;
  const { learnt } = state;
  const repairs = learnt?.api === model.api && learnt.model === model.id ? learnt.repairs : undefined;
  const key = { key: () => state.cacheKey, isField: takesNewFields(model) };
  const shaped = runner.keepsHistory ? upstream : withCacheKey(repair(upstream, { repairs, onRepair }), key);
  return guard(ownerBudget ? withinOwnerBudget(shaped, journal, ownerBudget, model) : shaped, {
    model: model.id,
    maxOutputTokens: model.maxOutputTokens,
    price: model.price,
    reportsCost: model.reportsCost,
    maxCost: limits.maxCost,
    maxTotalTokens: limits.maxTotalTokens,
    sharesWith,
    spent: { cost, tokens: Object.values(tokens).reduce((sum, count) => sum + count, 0) },
  });
}

function sentApprovals({ state }: Journal, notes: Notes): SentApprovals {
  return {
    get: (id) => notes.get(SENT_APPROVAL, id),
    // An undo takes the notes back and a fork has its own, so each later run could send it once more.
    isCurrent: (id) => state.run.effects.replies().some((reply) => callsOf(reply).some((call) => call.id === id)),
    set(results) {
      for (const [id, result] of Object.entries(results)) notes.set(SENT_APPROVAL, id, result);
      return notes.save();
    },
  };
}

/** `lookUpModel` sets `supportsStore: false` for a server that does not know OpenAI's newer fields. */
function takesNewFields(model: ModelProfile): boolean {
  const { hints } = model;
  const isPlainServer = !hints || (hints.compat as { supportsStore?: unknown } | undefined)?.supportsStore === false;
  return !isPlainServer || quirksOfProfile(model).isOpenAis;
}

/**
 * A journalled reply in the API that the session speaks now, which may not be the one that gave it.
 * Its text and tool calls carry over; its reasoning would mean nothing to another provider.
 */
export function replyFor(
  { api, id: model }: ModelProfile,
  { native, at }: RecordOf<"model_reply">,
  source: string = api,
): JsonObject {
  if (source === api) return native;
  const { text, toolCalls } = readReply(source as Api, native);
  // A broken call is still refused, by its id.
  const calls = toolCalls.map(({ id, name, arguments: json }) => ({
    id: portableId(id),
    name,
    json: JSON.stringify(argumentsOf(json)),
  }));
  return writeReply(api, { serial: at, model, text, calls });
}
