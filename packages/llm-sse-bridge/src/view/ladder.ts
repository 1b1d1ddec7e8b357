// What to try after a refusal. Each step, a "rung", is a few repairs and their description for the user.
import { DIALECTS } from "../apis/dialects.ts";
import type { JsonObject } from "../json.ts";
import type { Api } from "../upstream.ts";
import { outputLimitOf } from "../upstreams/estimates.ts";
import { OPTIONAL_FIELDS } from "./fields.ts";
import { type Body, isImage, isResult, isThinking, itemsOf, nodesOf, roleOf, unansweredItems } from "./nodes.ts";
import { digestOfNode } from "./omissions.ts";
import { skipMark } from "./skip.ts";

export interface Rung {
  repairs: string[];
  /** Completes "The request was sent again …". */
  change: string;
  /** The words of the refusal point to this rung. */
  isHinted?: boolean;
}

/** Up to this many new images or texts are left out one at a time, before all are left out together. */
const TRIED_ALONE = 3;

/** Single repairs: first those that the refusal points to, and among the others first those that lose least. */
export function smallRungs(api: Api, body: Body, refusal: string): Rung[] {
  const rung = (repairs: string[], change: string, hint: RegExp): Rung => ({
    repairs,
    change,
    isHinted: hint.test(refusal),
  });
  // Signed reasoning becomes invalid when the history before it changes. Later reasoning is valid, and is kept.
  const thoughts = DIALECTS[api].request.hasReasoningFields
    ? ["no_thinking"]
    : omissions(nodesOf(itemsOf(api, body)).filter(isThinking));
  const rungs = [
    rung(["roles"], "with user and model strictly in turn", /role|order|alternat|consecutive|template/i),
    rung(["short_ids"], "with shorter ids for tool calls", /\bids?\b|_id\b/i),
    rung(thoughts, "without the model's earlier reasoning", /thinking|reasoning|signature|encrypted/i),
    ...imageRungs(api, body, refusal),
    rung(["plain_schemas"], "with simpler schemas for the tools", /schema|parameters|declaration/i),
    rung(["no_system"], "with the system prompt in the first message", /system|developer/i),
  ];
  // These are tried only if the refusal asks for them.
  const signatures = rung(["signatures"], "with stand-ins for signatures", /thought.signature/i);
  const fields = OPTIONAL_FIELDS.map((field) => {
    const hint = new RegExp(`(?<!role\\W{1,4})\\b${field}\\b(?!\\W{0,2} (?:message|block|role))`);
    return rung([`without:${field}`], `without the field ${field}`, hint);
  });
  const hinted = [signatures, ...outputRungs(api, body, refusal), ...rungs, ...fields].filter(
    ({ isHinted }) => isHinted,
  );
  return [...hinted, ...rungs.filter(({ isHinted }) => !isHinted)];
}

export function imageRungs(api: Api, body: Body, refusal: string): Rung[] {
  const items = itemsOf(api, body);
  const all = nodesOf(items).filter(isImage);
  const fresh = nodesOf(unansweredItems(items)).filter(isImage);
  // If the request is too large, the images that the model has already seen are the smaller loss.
  const seen = /too large/i.test(refusal) ? [all.slice(0, all.length - fresh.length)] : [];
  const alone = fresh.length <= TRIED_ALONE ? fresh.map((image) => [image]) : [];
  return [...seen, ...alone, fresh, all].map((images) => ({
    repairs: omissions(images),
    change: `without ${images.length === 1 ? "one image" : `${images.length} images`}`,
    isHinted: /image|vision|multimodal|media|base64/i.test(refusal),
  }));
}

/** A provider that refuses the limit on output names the highest that it takes. */
function outputRungs(api: Api, body: Body, refusal: string): Rung[] {
  if (!/max_\w*tokens/.test(refusal)) return [];
  const named = Array.from(refusal.matchAll(/\b\d{4,}\b/g), Number).filter(
    (tokens) => tokens < outputLimitOf(api, body),
  );
  const limit = Math.max(0, ...named);
  return [{ repairs: [`output:${limit}`], change: `with a limit of ${limit} output tokens`, isHinted: limit > 0 }];
}

/** For when no single repair helps: the sets of rungs to try, each on its own. The later ones lose more. */
export function lastRungs(api: Api, body: Body): Rung[][] {
  const items = itemsOf(api, body);
  const unanswered = unansweredItems(items).filter((item) => roleOf(item) !== "system");
  // What the user has just said is the one thing that must be sent.
  const suspects = (roleOf(unanswered.at(-1) ?? {}) === "user" ? unanswered.slice(0, -1) : unanswered).flatMap(
    (item) => (nodesOf([item]).some(isResult) ? nodesOf([item]).filter(isResult) : [item]),
  );
  const without = (nodes: JsonObject[], change: string): Rung => ({
    repairs: omissions(nodes.flatMap((node) => (isResult(node) ? [node] : nodesOf([node])))),
    change,
  });
  const alone = suspects.slice(-TRIED_ALONE).map((node) => {
    return without([node], isResult(node) ? "without one tool result" : "without a message that was never answered");
  });
  const withoutSuspects = without(suspects, "without the latest tool results and unanswered messages");
  const together: Rung = {
    repairs: smallRungs(api, body, "")
      .flatMap(({ repairs }) => repairs)
      .filter((repair) => repair !== "no_system"),
    change: "in strict turns, with simpler schemas, and without images or earlier reasoning",
  };
  const plain: Rung = { repairs: ["plain_text"], change: "with the history as plain text" };
  const skip = (keepsTask: boolean, change: string): Rung => ({ repairs: [skipMark(items, keepsTask)], change });
  return [
    ...[...alone, withoutSuspects, together, plain].map((rung) => [rung]),
    [together, plain],
    [skip(true, "with only the first message and the latest, so the model no longer knows what was between")],
    [skip(false, "with only the latest message, so the model no longer knows what was before")],
  ];
}

function omissions(nodes: JsonObject[]): string[] {
  return nodes.flatMap((node) => digestOfNode(node) ?? []).map((digest) => `omit:${digest}`);
}
