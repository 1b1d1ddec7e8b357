import { type Api, readReply, type ToolCall } from "@fairlead/llm-sse-bridge";
import { isSameCallId } from "../protocol/broken-calls.ts";
import type { OwnStep, RecordOf } from "./records.ts";

/** How long a reply is kept after its step, unless it was concurrent: the agent may yet make its calls, or withhold them. */
const STEPS_REMEMBERED = 4;
/** Enough for any agent's calls that are under way at once, and few enough to hold their outcomes in memory. */
const MAX_EARLIER_EFFECTS = 256;

/** Something that a run does, and that a crash must not make it do again. */
interface Identity {
  readonly id: string;
  /** The reply that asked for this call, or the tool call that made it. */
  parentId?: string;
  /** Of the request. */
  readonly digest: string;
  /** The `seq` of its outcome. Absent while it has none. */
  settledAt?: number;
  /** True for what has happened since the last checkpoint: the transcript cannot hold its outcome. */
  isInStep: boolean;
  /** Checkpoints since it left the step. */
  age?: number;
  /** The effect overlapped with another, and at least one of the two was a model call. */
  isConcurrent?: boolean;
  /** A restored agent should have asked for it again, and did not. */
  isSkipped?: boolean;
}

export interface ModelEffect extends Identity {
  readonly kind: "model";
  readonly gist: string;
  /** The session's `setup` when the call was last asked for. */
  setup?: string;
  /** The request offered tools. A turn of the conversation does, and a side call, such as for a title, seldom does. */
  readonly hasTools?: boolean;
  readonly aside?: RecordOf<"model_call">["aside"];
  /** A failure that the agent was given, and went on from. */
  failure?: RecordOf<"model_failed">;
  readonly isCompaction: boolean;
  reply?: RecordOf<"model_reply">;
  /** The API that `reply` is written in. */
  api?: string;
  /** The reply's tool calls, once they have been read from it. */
  calls?: ToolCall[];
}

export interface ToolEffect extends Identity {
  readonly kind: "tool";
  readonly name: string;
  /** The name that its caller gave it: the model's id for it, an id of the agent's own, or a tool's `key`. */
  readonly key?: string;
  readonly isNested: boolean;
  /** It has called other tools. */
  hasChildren?: boolean;
  /** Absent while the call waits for approval, or is put off. */
  call?: RecordOf<"tool_call">;
  isPutOff?: true;
  result?: RecordOf<"tool_result">;
  /** What it has changed in the workspace, with the calls and the child that it started. */
  steps?: OwnStep[];
}

export type Effect = ModelEffect | ToolEffect;

/** The recent effects of the present run, in the order in which they began, and the ids of all its tool calls. */
export class Effects {
  readonly #byId = new Map<string, Effect>();
  /** The agent's older tool calls by name and id, oldest first. Their `call` and `result` are only in the journal. */
  readonly #older = new Map<string, ToolEffect[]>();
  /** The agent's own effects that have no outcome yet. */
  readonly #underWay = new Set<Effect>();
  /** Failed calls that the agent has not gone on from. If it never does, a restored agent may as well try them again. */
  #lastFailures: { effect: ModelEffect; failure: RecordOf<"model_failed">; seq: number }[] = [];
  #newestReply: ModelEffect | undefined;

  get(id: string | undefined): Effect | undefined {
    return id === undefined ? undefined : this.#byId.get(id);
  }

  get newestReply(): ModelEffect | undefined {
    return this.#newestReply;
  }

  all(): Effect[] {
    return [...this.#byId.values()];
  }

  /** The model and tool calls that the agent asked for, without those that tools made. */
  ofAgent(): Effect[] {
    return this.all().filter((effect) => !isNested(effect));
  }

  /** What a restored agent may ask for again with no id: the effects of the step, and the calls of its replies. */
  ofStep(): Effect[] {
    return this.ofAgent().filter((effect) => effect.isInStep || this.get(effect.parentId)?.isInStep);
  }

  /** Newest first. */
  replies(): ModelEffect[] {
    const replies = this.all().filter((effect): effect is ModelEffect => effect.kind === "model" && !!effect.reply);
    return replies.sort((a, b) => (b.settledAt ?? 0) - (a.settledAt ?? 0));
  }

  /** The agent's calls of this tool under this id, in the whole run. Newest first. */
  callsWithId(name: string, key: string | undefined): ToolEffect[] {
    if (!key) return [];
    const recent = this.all()
      .filter((effect) => hasId(effect))
      .filter((call) => call.name === name && call.key === key);
    return [...(this.#older.get(JSON.stringify([name, key])) ?? []), ...recent].reverse();
  }

  concurrentReplies(): ModelEffect[] {
    return this.all().filter((effect): effect is ModelEffect => effect.kind === "model" && !!effect.isConcurrent);
  }

  /** Tool calls that have begun and have no result, nested ones too. */
  unsettledCalls(): ToolEffect[] {
    return this.all().filter(
      (effect): effect is ToolEffect => effect.kind === "tool" && !!effect.call && !effect.result,
    );
  }

  childrenOf(parentId: string): ToolEffect[] {
    return this.all().filter((effect): effect is ToolEffect => effect.kind === "tool" && effect.parentId === parentId);
  }

  /** A call that was cut short is begun again under its id. */
  beginModelCall(
    { callId: id, digest, gist, isCompaction, hasTools, aside }: RecordOf<"model_call">,
    setup: string | undefined,
  ): void {
    const known = this.get(id);
    const fresh = {
      kind: "model",
      id,
      digest,
      gist,
      hasTools,
      aside,
      isCompaction: isCompaction ?? false,
      isInStep: true,
    } as const;
    this.#begin(Object.assign(known?.kind === "model" ? known : fresh, { setup }));
  }

  /** No model call outlives its host. */
  dropModelCallsUnderWay(): void {
    for (const effect of this.#underWay) if (effect.kind === "model") this.#underWay.delete(effect);
  }

  settleModelCall(reply: RecordOf<"model_reply">, api: string | undefined, seq: number): ModelEffect | undefined {
    const effect = this.get(reply.callId);
    if (effect?.kind !== "model") return undefined;
    Object.assign(effect, { reply, api, settledAt: seq });
    this.#underWay.delete(effect);
    this.#newestReply = effect;
    if (!effect.isConcurrent) return effect;
    // Some agents start a tool as soon as its arguments have arrived, before the reply that asks for it has ended.
    const effects = this.ofAgent();
    for (const early of effects.slice(effects.indexOf(effect))) {
      if (early.kind !== "tool" || early.parentId !== undefined) continue;
      if (callsOf(effect).some((call) => isCallOf(call, early))) early.parentId = effect.id;
    }
    return effect;
  }

  failModelCall(failure: RecordOf<"model_failed">, seq: number): void {
    const effect = this.get(failure.callId);
    if (effect?.kind !== "model") return;
    this.#underWay.delete(effect);
    // A call that was abandoned has no status, and no outcome.
    if (failure.status !== undefined) this.#lastFailures.push({ effect, failure, seq });
  }

  beginToolCall(record: RecordOf<"tool_call" | "approval_requested">): void {
    const { callId: id, name, key, digest, parentCallId, replyId } = record;
    const call = record.type === "tool_call" ? record : undefined;
    const approved = this.get(id);
    if (approved?.kind === "tool") return void Object.assign(approved, { call, isPutOff: undefined });
    const place = { parentId: parentCallId ?? replyId, isNested: parentCallId !== undefined, isInStep: true };
    this.#begin({ kind: "tool", id, name, key, digest, call, ...place });
  }

  putOff(callId: string): void {
    Object.assign(this.get(callId) ?? {}, { call: undefined, isPutOff: true });
  }

  settleToolCall(result: RecordOf<"tool_result">, seq: number): ToolEffect | undefined {
    const effect = this.get(result.callId);
    if (effect?.kind !== "tool") return undefined;
    Object.assign(effect, { result, settledAt: seq });
    this.#underWay.delete(effect);
    return effect;
  }

  /** For a call that nothing can ask for again. */
  forget(effect: Effect): void {
    this.#byId.delete(effect.id);
    this.#underWay.delete(effect);
    if (this.#newestReply === effect) this.#newestReply = undefined;
  }

  /** At a checkpoint, whose transcript holds every outcome but those of `pendingIds`. */
  closeStep(pendingIds: readonly string[]): void {
    const pending = new Set(pendingIds);
    const earlier: Effect[] = [];
    for (const effect of this.all()) {
      const parent = this.get(effect.parentId);
      effect.isInStep = isNested(effect) ? Boolean(parent?.isInStep && !parent.settledAt) : pending.has(effect.id);
      if (effect.isInStep) continue;
      effect.age = (effect.age ?? 0) + 1;
      const isKept = effect.age <= STEPS_REMEMBERED || effect.isConcurrent || parent;
      if (isKept && effect.settledAt && !isNested(effect)) earlier.push(effect);
      else this.#retire(effect);
    }
    for (const effect of earlier.slice(0, -MAX_EARLIER_EFFECTS)) this.#retire(effect);
  }

  #retire(effect: Effect): void {
    this.forget(effect);
    if (!hasId(effect) || !effect.settledAt) return;
    const { id, name, key, digest, parentId, settledAt } = effect;
    const label = JSON.stringify([name, key]);
    const calls = this.#older.get(label) ?? [];
    calls.push({ kind: "tool", id, name, key, digest, parentId, settledAt, isNested: false, isInStep: false });
    this.#older.set(label, calls);
  }

  #begin(effect: Effect): void {
    this.#byId.set(effect.id, effect);
    if (isNested(effect)) return void Object.assign(this.get(effect.parentId) ?? {}, { hasChildren: true });
    for (const { effect: failed, failure, seq } of this.#lastFailures.splice(0)) {
      if (failed !== effect) Object.assign(failed, { failure, settledAt: seq });
    }
    this.#underWay.delete(effect);
    for (const other of this.#underWay) {
      if (effect.kind === "model" || other.kind === "model") effect.isConcurrent = other.isConcurrent = true;
    }
    this.#underWay.add(effect);
  }
}

/** True for a tool call that the agent passed to the host with an id. */
function hasId(effect: Effect): effect is ToolEffect & { key: string } {
  return effect.kind === "tool" && !!effect.key && !effect.isNested && !effect.call?.isWithheld;
}

function isNested(effect: Effect): boolean {
  return effect.kind === "tool" && effect.isNested;
}

/** The tool calls that a reply asks for. */
export function callsOf(effect: ModelEffect): ToolCall[] {
  if (!effect.reply) return [];
  return (effect.calls ??= readReply(effect.api as Api, effect.reply.native).toolCalls);
}

/** An agent need not pass the model's id on, and then only the name can tell. */
export function isCallOf(call: ToolCall, asked: { name: string; key?: string }): boolean {
  return asked.key === undefined ? call.name === asked.name : isSameCallId(call.id, asked.key);
}
