import { isSameJson, saysOverflow } from "@fairlead/internals";
import { BridgeError } from "../errors.ts";
import { type CheckedResponse, checkedCall, WholeBody } from "../relay/check.ts";
import type { ModelRequest, Upstream } from "../upstream.ts";
import { lastRungs, type Rung, smallRungs } from "../view/ladder.ts";
import { viewOf } from "../view/view.ts";

export interface RepairOptions {
  /** The `repairs` of an earlier report, for a conversation that goes on with the same model. */
  repairs?: readonly string[] | undefined;
  /** A refused request has gone through in a plainer form, which all later ones get too. */
  onRepair?(report: RepairReport): void;
}

export interface RepairReport {
  /** For a person: what the provider said, and what was changed or left out. */
  message: string;
  /** All that are now in force. Their wording is not part of the API, but later releases take them. */
  repairs: string[];
}

/** With the three last rungs and the first try, a request is sent twelve times at most. A refusal costs nothing. */
const MAX_SMALL_RUNGS = 8;
/** The oldest omissions are forgotten beyond this. */
const MAX_REPAIRS = 2000;

/** Refusals that no view of the history can cure. */
const WRONG_SETTING =
  /api[ _-]?key|model[_ ]not[_ ]found|(?:invalid|unknown|no such|not a valid) model|model\b[^.]*(?:not found|does not exist|is invalid)|'tools': array too long/i;
/** llama.cpp answers 500 when a chat template refuses a history. */
const TEMPLATE_FAILURE = /jinja|chat template|roles must alternate/i;

/**
 * Makes each request valid for its provider. One that is refused all the same is sent again in plainer forms, down to a
 * plain-text account of the history. It remembers what worked, so use one for each conversation.
 */
export function repair(upstream: Upstream, options: RepairOptions = {}): Upstream {
  const { api } = upstream;
  let learnt = options.repairs ?? [];

  async function call(request: ModelRequest, signal: AbortSignal | undefined): Promise<CheckedResponse> {
    const tried: ModelRequest["body"][] = [];
    /** Undefined if that view has been sent already. */
    const send = (rungs: Rung[]): Promise<CheckedResponse> | undefined => {
      const body = viewOf(api, request.body, withRungs(learnt, rungs));
      if (tried.some((earlier) => isSameJson(earlier, body))) return undefined;
      tried.push(body);
      return checkedCall(upstream, { ...request, body }, signal);
    };
    const first = (await send([])) as CheckedResponse;
    const said = refusalIn(first);
    if (said === undefined) return first;

    const settle = (response: CheckedResponse, rungs: Rung[]): CheckedResponse => {
      if (response.status >= 300) return response;
      learnt = withRungs(learnt, rungs);
      const changes = rungs.map(({ change }) => change).join(", and ");
      options.onRepair?.({ message: `${said}. The request was sent again ${changes}.`, repairs: [...learnt] });
      return response;
    };
    /** Rungs that changed what the provider objects to, and so cured something. */
    const kept: Rung[] = [];
    let refusal = said;
    for (let left = smallRungs(api, request.body, refusal); tried.length <= MAX_SMALL_RUNGS; ) {
      const rung = left.shift();
      if (!rung) break;
      const response = await send([...kept, rung]);
      if (!response) continue;
      const next = refusalIn(response);
      if (next === undefined) return settle(response, [...kept, rung]);
      if (gist(next) === gist(refusal)) continue;
      kept.push(rung);
      left = smallRungs(api, request.body, (refusal = next));
    }
    for (const rung of lastRungs(api, request.body)) {
      const before = viewOf(api, request.body, withRungs(learnt, kept));
      if (isSameJson(before, viewOf(api, request.body, withRungs(learnt, [...kept, rung])))) continue;
      kept.push(rung);
      const response = await send(kept);
      if (response && refusalIn(response) === undefined) return settle(response, kept);
    }
    return first;
  }

  return {
    api,
    call: (request, { signal } = {}) => call(request, signal),
    countTokens: upstream.countTokens?.bind(upstream),
  };
}

function withRungs(repairs: readonly string[], rungs: Rung[]): readonly string[] {
  if (rungs.length === 0) return repairs;
  const all = [...new Set([...repairs, ...rungs.flatMap((rung) => rung.repairs)])];
  let excess = all.length - MAX_REPAIRS;
  return all.filter((name) => !name.startsWith("omit:") || excess-- <= 0);
}

/** What the provider said, if it refused the request for something that a plainer one may lack. */
function refusalIn({ status, body }: CheckedResponse): string | undefined {
  const error = body instanceof WholeBody ? body.outcome : undefined;
  if (!(error instanceof BridgeError) || error.code !== "provider_error") return undefined;
  const { message, retryable } = error;
  const isRefusal = status === 400 || status === 422 ? !retryable : status === 500 && TEMPLATE_FAILURE.test(message);
  return isRefusal && !saysOverflow(message) && !WRONG_SETTING.test(message) ? message : undefined;
}

/** Without the positions and ids that differ between two refusals for the same cause. */
function gist(refusal: string): string {
  return refusal.replace(/\w*\d\w*/g, "");
}
