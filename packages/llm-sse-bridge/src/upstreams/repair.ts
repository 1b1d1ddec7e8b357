import { isSameJson } from "@fairlead/internals";
import { BridgeError } from "../errors.ts";
import { type CheckedResponse, check, checkedCall, WholeBody } from "../relay/check.ts";
import type { ModelRequest, Upstream } from "../upstream.ts";
import { imageRungs, lastRungs, type Rung, smallRungs } from "../view/ladder.ts";
import type { Body } from "../view/nodes.ts";
import { type Refusal, refusalIn } from "../view/refusals.ts";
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

/** Together with `lastRungs`, this sends a request twenty times at most. Refused requests are not billed. */
const MAX_EARLY_TRIES = 11;
/** The oldest omissions are forgotten beyond this. */
const MAX_REPAIRS = 2000;

/** What came of sending one view. A failure that came with the status 200 is thrown, and has no response. */
type Outcome = { refusal: Refusal | undefined } & ({ response: CheckedResponse } | { error: BridgeError });

/**
 * Makes each request valid for its provider. One that is refused all the same is sent again in plainer forms, down to a
 * plain-text account of the history. It remembers what worked, so use one for each conversation.
 */
export function repair(upstream: Upstream, options: RepairOptions = {}): Upstream {
  const { api } = upstream;
  let learnt = options.repairs ?? [];
  /** The last request that was refused in every form. If the caller retries it, the forms are not tried again. */
  let hopeless: Body | undefined;
  let wasRefusedInStream = false;

  async function send(request: ModelRequest, signal: AbortSignal | undefined): Promise<Outcome> {
    try {
      const response = await checkedCall(upstream, request, signal);
      const { body } = response;
      if (body instanceof WholeBody) return { response, refusal: refusalIn(body.outcome) };
      body.watch({ onReply() {}, onFailure: (error) => void (wasRefusedInStream ||= refusalIn(error) !== undefined) });
      return { response, refusal: undefined };
    } catch (error) {
      if (error instanceof BridgeError) return { error, refusal: refusalIn(error) };
      throw error;
    }
  }

  async function call(request: ModelRequest, signal: AbortSignal | undefined): Promise<CheckedResponse> {
    const tried: Body[] = [];
    /** Undefined if that view has been sent already. */
    const sendView = (rungs: Rung[]): Promise<Outcome> | undefined => {
      const body = viewOf(api, request.body, withRungs(learnt, rungs));
      if (tried.some((earlier) => isSameJson(earlier, body))) return undefined;
      tried.push(body);
      return send({ ...request, body }, signal);
    };
    const first = (await sendView([])) as Outcome;
    const said = first.refusal;
    if (!said) hopeless = undefined;
    if (!said || isSameJson(hopeless, request.body)) return responseOf(first);

    const settle = (outcome: Outcome, rungs: Rung[]): CheckedResponse => {
      const response = responseOf(outcome);
      if (response.status >= 300 || rungs.length === 0) return response;
      learnt = withRungs(learnt, rungs);
      const changes = rungs.map(({ change }) => change).join(", and ");
      options.onRepair?.({ message: `${said.message}. The request was sent again ${changes}.`, repairs: [...learnt] });
      return response;
    };
    const rungsFor = ({ message, isOfImages }: Refusal): Rung[] =>
      isOfImages ? imageRungs(api, request.body, message) : smallRungs(api, request.body, message);
    /** Rungs that changed what the provider objects to, and so cured something. */
    const kept: Rung[] = [];
    let refusal = said;
    let left = rungsFor(refusal);
    // A router may refuse a good request once. Without this retry, a needless repair would be kept for good.
    if (!said.isOfImages && !left[0]?.isHinted) {
      const again = await send({ ...request, body: tried[0] as Body }, signal);
      if (!again.refusal) return settle(again, []);
    }
    while (tried.length < MAX_EARLY_TRIES) {
      const rung = left.shift();
      if (!rung) break;
      const outcome = await sendView([...kept, rung]);
      if (!outcome) continue;
      if (!outcome.refusal) return settle(outcome, [...kept, rung]);
      if (gist(outcome.refusal) === gist(refusal)) continue;
      kept.push(rung);
      left = rungsFor((refusal = outcome.refusal));
    }
    for (const rungs of refusal.isOfImages ? [] : lastRungs(api, request.body)) {
      const outcome = await sendView([...kept, ...rungs]);
      if (outcome && !outcome.refusal) return settle(outcome, [...kept, ...rungs]);
    }
    hopeless = request.body;
    return responseOf(first);
  }

  /** A refusal inside a stream comes too late for a repair, so the request after one is sent without streaming. */
  async function callWithoutStream(request: ModelRequest, signal: AbortSignal | undefined): Promise<CheckedResponse> {
    const { stream_options: _options, ...rest } = request.body;
    const response = await call({ ...request, body: { ...rest, stream: false } }, signal);
    if (response.status >= 300) return response;
    wasRefusedInStream = false;
    return check(api, request, { ...response, body: [...(response.body as WholeBody)] }, signal);
  }

  return {
    api,
    call: (request, { signal } = {}) => (wasRefusedInStream ? callWithoutStream : call)(request, signal),
    countTokens: upstream.countTokens?.bind(upstream),
  };
}

function responseOf(outcome: Outcome): CheckedResponse {
  if ("error" in outcome) throw outcome.error;
  return outcome.response;
}

function withRungs(repairs: readonly string[], rungs: Rung[]): readonly string[] {
  if (rungs.length === 0) return repairs;
  const all = [...new Set([...repairs, ...rungs.flatMap((rung) => rung.repairs)])];
  let excess = all.length - MAX_REPAIRS;
  return all.filter((name) => !name.startsWith("omit:") || excess-- <= 0);
}

/** The message without the positions and ids that differ between two refusals for the same cause. */
function gist({ message }: Refusal): string {
  return message.replace(/\w*\d\w*/g, "");
}
