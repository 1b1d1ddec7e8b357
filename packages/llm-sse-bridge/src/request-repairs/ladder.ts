// What to try after a refusal. Each step, a "rung", is a few repairs and their description for the user.
import { DIALECTS } from "../apis/dialects.ts";
import type { JsonObject } from "../json.ts";
import type { Api } from "../upstream.ts";
import { outputLimitOf } from "../upstreams/estimates.ts";
import { OPTIONAL_FIELDS } from "./fields.ts";
import { type Body, isImage, isResult, isThinking, itemsOf, nodesOf, roleOf, unansweredItems } from "./nodes.ts";
import { digestOfNode } from "./omissions.ts";
import type { Refusal } from "./refusals.ts";
import { skipMark } from "./skip.ts";

export interface Rung {
  repairs: string[];
  /** Completes "The request was sent again …". */
  change: string;
}

const TURNS: Rung = { repairs: ["roles"], change: "with user and model strictly in turn" };
const BARE: Rung = {
  repairs: ["plain_schemas", "no_system"],
  change: "with simpler schemas for the tools, and the system prompt in the first message",
};
const PLAIN: Rung = { repairs: ["plain_text"], change: "with the history as plain text" };

/** The forms in which to send a refused request, each on its own. The later ones lose more. */
export function formsOf(api: Api, body: Body, { status, isOfImages }: Refusal): Rung[][] {
  const items = itemsOf(api, body);
  const unanswered = unansweredItems(items).filter((item) => roleOf(item) !== "system");
  const images = nodesOf(items).filter(isImage);
  const fresh = nodesOf(unanswered).filter(isImage);
  // If the request is too large, the images that the model has already seen are the smaller loss.
  const seen = status === 413 ? [images.slice(0, images.length - fresh.length)] : [];
  // Signed reasoning becomes invalid when the history before it changes. Later reasoning is valid, and is kept.
  const signed = omissions(nodesOf(items).filter(isThinking));
  const unsigned =
    images.length > 0 && signed.length > 0 ? [{ repairs: signed, change: "without earlier reasoning" }] : [];
  const withoutImages = [...seen.map(without), without(fresh), [...without(images), ...unsigned]];
  if (isOfImages) return withoutImages;

  const thoughts = DIALECTS[api].request.hasReasoningFields ? ["no_thinking"] : signed;
  const strict: Rung = {
    repairs: [...TURNS.repairs, "short_ids", ...thoughts],
    change: `${TURNS.change}, short ids for tool calls, and no earlier reasoning`,
  };
  // What the user has just said is the one thing that must be sent.
  const suspects = (roleOf(unanswered.at(-1) ?? {}) === "user" ? unanswered.slice(0, -1) : unanswered).flatMap(
    (item) => {
      const nodes = nodesOf([item]);
      return nodes.some(isResult) ? nodes.filter(isResult) : nodes;
    },
  );
  const skip = (keepsTask: boolean, change: string): Rung => ({ repairs: [skipMark(items, keepsTask)], change });
  const onlyLatest = skip(false, "with only the latest message, so the model no longer knows what was before");
  return [
    [strict],
    ...withoutImages,
    [strict, ...without(images)],
    [{ repairs: omissions(suspects), change: "without the latest tool results and unanswered messages" }],
    [strict, BARE],
    [PLAIN, ...without(images)],
    [TURNS, skip(true, "with only the first message and the latest, so the model no longer knows what was between")],
    [TURNS, BARE, ...without(images), onlyLatest],
  ];
}

/** The repairs that a refusal asks for by name. `sent` is the request that it refuses. */
export function namedIn({ message, isOfImages }: Refusal, api: Api, sent: Body): Rung[] {
  if (isOfImages) return [];
  const words = new Set(message.split(/\W+/));
  // While the history has a part of the type `thinking` or `reasoning`, the word may mean that and not the field.
  const types = new Set(nodesOf(itemsOf(api, sent)).map(({ type }) => type));
  const fields = OPTIONAL_FIELDS.filter((field) => field in sent && words.has(field) && !types.has(field));
  const rungs = fields.map((field) => ({ repairs: [`without:${field}`], change: `without the field ${field}` }));
  // A provider that refuses the limit on output names the highest that it takes.
  const limits = [...words].map(Number).filter((tokens) => tokens >= 1000 && tokens < outputLimitOf(api, sent));
  if (limits.length > 0 && /max_\w*tokens/.test(message)) {
    const limit = Math.max(...limits);
    rungs.unshift({ repairs: [`output:${limit}`], change: `with a limit of ${limit} output tokens` });
  }
  if (/thought.signature/i.test(message))
    rungs.unshift({ repairs: ["signatures"], change: "with stand-ins for signatures" });
  return rungs;
}

function without(images: JsonObject[]): Rung[] {
  const change = `without ${images.length === 1 ? "one image" : `${images.length} images`}`;
  return images.length > 0 ? [{ repairs: omissions(images), change }] : [];
}

function omissions(nodes: JsonObject[]): string[] {
  return nodes.flatMap((node) => digestOfNode(node) ?? []).map((digest) => `omit:${digest}`);
}
