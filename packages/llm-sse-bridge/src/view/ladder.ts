// What to try after a refusal. A rung is a few repairs, with what they mean for the user.
import type { JsonObject } from "../json.ts";
import type { Api } from "../upstream.ts";
import { OPTIONAL_FIELDS } from "./fields.ts";
import { type Body, isImage, isThinking, itemsOf, nodesOf, roleOf, unansweredItems } from "./nodes.ts";
import { digestOfNode } from "./omissions.ts";

export interface Rung {
  repairs: string[];
  /** Completes "The request was sent again …". */
  change: string;
  /** Words of a refusal that point to this rung. */
  hint?: RegExp;
}

/** If several images are new, each of this many is suspected alone before all are. */
const IMAGES_TRIED_ALONE = 4;

/** Single repairs: first those that the refusal points to, and among the others first those that lose least. */
export function smallRungs(api: Api, body: Body, refusal: string): Rung[] {
  const items = itemsOf(body);
  const nodes = nodesOf(items);
  const newImages = nodesOf(unansweredItems(items)).filter(isImage);
  const withoutImages = (images: JsonObject[]): Rung => ({
    repairs: omissions(images),
    change: `without ${images.length === 1 ? "one image" : `${images.length} images`}`,
    hint: /image|vision|multimodal|media|base64/i,
  });
  const thinking = { change: "without the model's earlier reasoning", hint: /thinking|reasoning|signature|encrypted/i };
  const rungs: Rung[] = [
    { repairs: ["roles"], change: "with user and model strictly in turn", hint: /role|alternat|consecutive|template/i },
    { repairs: ["short_ids"], change: "with shorter ids for tool calls", hint: /\bids?\b|_id\b/i },
    // Signed thoughts go bad when the history before them changes, and later ones are good again.
    { repairs: api === "openai-chat" ? ["no_thinking"] : omissions(nodes.filter(isThinking)), ...thinking },
    ...(newImages.length <= IMAGES_TRIED_ALONE ? newImages.map((image) => withoutImages([image])) : []),
    withoutImages(newImages),
    withoutImages(nodes.filter(isImage)),
    {
      repairs: ["plain_schemas"],
      change: "with simpler schemas for the tools",
      hint: /schema|parameters|declaration/i,
    },
    { repairs: ["no_system"], change: "with the system prompt in the first message", hint: /system|developer/i },
  ];
  const named = OPTIONAL_FIELDS.filter((field) =>
    new RegExp(`(?<!role\\W{1,4})\\b${field}\\b(?!\\W{0,2} (?:message|block|role))`).test(refusal),
  );
  // Any other provider would refuse this field.
  const signatures = /thought.signature/i.test(refusal)
    ? [{ repairs: ["signatures"], change: "with stand-ins for signatures" }]
    : [];
  const fields = named.map((field) => ({ repairs: [`without:${field}`], change: `without the field ${field}` }));
  const isHinted = ({ hint }: Rung): boolean => hint?.test(refusal) ?? false;
  return [...signatures, ...rungs.filter(isHinted), ...fields, ...rungs.filter((rung) => !isHinted(rung))];
}

/** For when no single repair helps. Each is tried on top of those before it. */
export function lastRungs(api: Api, body: Body): Rung[] {
  const small = smallRungs(api, body, "");
  const unanswered = unansweredItems(itemsOf(body)).filter((item) => roleOf(item) !== "system");
  // What the user has just said is the one thing that must be sent.
  const suspects = roleOf(unanswered.at(-1) ?? {}) === "user" ? unanswered.slice(0, -1) : unanswered;
  return [
    {
      repairs: small.flatMap(({ repairs }) => repairs).filter((repair) => repair !== "no_system"),
      change: "in strict turns, with simpler schemas, and without images or earlier reasoning",
    },
    { repairs: ["plain_text"], change: "with the history as plain text" },
    { repairs: omissions(nodesOf(suspects)), change: "without the latest tool results and unanswered messages" },
  ];
}

function omissions(nodes: JsonObject[]): string[] {
  return nodes.flatMap((node) => digestOfNode(node) ?? []).map((digest) => `omit:${digest}`);
}
