import { isSameJson } from "@fairlead/internals";
import { BridgeError } from "../errors.ts";
import { type CheckedResponse, check, checkedCall, WholeBody } from "../relay/check.ts";
import type { ModelRequest, Upstream } from "../upstream.ts";
import { formsOf, namedIn, type Rung } from "../request-repairs/ladder.ts";
import type { Body } from "../request-repairs/nodes.ts";
import { type Refusal, refusalIn } from "../request-repairs/refusals.ts";
import { viewOf } from "../request-repairs/view.ts";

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

/** How many repairs that refusals name are tried for one request. Refused requests are not billed. */
const MAX_NAMED = 5;
/** The oldest omissions are forgotten beyond this. */
const MAX_REPAIRS = 2000;

/** What came of sending one view. A failure that came with the status 200 is thrown, and has no response. */
type Outcome = { refusal: Refusal | undefined } & ({ response: CheckedResponse } | { error: BridgeError });

/**
 * Makes each request valid for its provider. One that is refused all the same is sent again in plainer forms, down to a
 * plain-text account of the history. It remembers what worked, so use one for each conversation. Put it inside a
 * `guard`.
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
    const viewWith = (rungs: Rung[]): Body => viewOf(api, request.body, withRungs(learnt, rungs));
    let sent = viewWith([]);
    const first = await send({ ...request, body: sent }, signal);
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
    // A router may refuse a good request once. Without this retry, a needless repair would be kept for good.
    if (!said.isOfImages && namedIn(said, api, sent).length === 0) {
      const again = await send({ ...request, body: sent }, signal);
      if (!again.refusal) return settle(again, []);
    }
    const tried = [sent];
    let refusal = said;
    const triedNames = new Set<string>();
    /** Repairs after which the provider objected to something else. Every later form has them too. */
    const kept: Rung[] = [];
    let forms = formsOf(api, request.body, said);
    let { isOfImages } = said;
    let form: Rung[] | undefined = [];
    for (;;) {
      const named =
        triedNames.size < MAX_NAMED
          ? namedIn(refusal, api, sent).find(({ change }) => !triedNames.has(change))
          : undefined;
      if (named) triedNames.add(named.change);
      else form = forms.shift();
      if (!form) break;
      const rungs = [...kept, ...(named ? [named] : []), ...form];
      const body = viewWith(rungs);
      if (tried.some((earlier) => isSameJson(earlier, body))) continue;
      tried.push((sent = body));
      const outcome = await send({ ...request, body }, signal);
      if (!outcome.refusal) return settle(outcome, rungs);
      refusal = outcome.refusal;
      if (isOfImages && !refusal.isOfImages) {
        // The images were one fault of several.
        kept.push(...form);
        form = [];
        forms = formsOf(api, request.body, refusal);
        isOfImages = false;
      }
      if (named && !namedIn(refusal, api, tried[0] as Body).some(({ change }) => change === named.change))
        kept.push(named);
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
