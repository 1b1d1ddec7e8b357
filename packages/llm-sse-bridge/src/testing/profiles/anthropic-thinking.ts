import { asObject, asObjects, asText, isObject, type JsonObject } from "../../json.ts";
import { digest, type Finding, type Sent } from "./profile.ts";

// A signature has three parts: the conversation before the block, the thinking block before it, and a seal over
// those two and the block's text.

/** The models that Anthropic lists as checking the conversation, under any regional or platform prefix. */
const BINDING_MODEL = /claude-(?:fable-5-[12]|mythos-5-2|(?:opus|sonnet|haiku)-5-5)/;
const BINDING_BETA = "thinking-binding-controls-2026-08-01";

const isThinking = ({ type }: JsonObject): boolean => type === "thinking" || type === "redacted_thinking";

export function blocksOf(content: unknown): JsonObject[] {
  if (typeof content !== "string") return asObjects(content);
  return content ? [{ type: "text", text: content }] : [];
}

/** Cache marks and the order of keys are no part of a conversation. */
function canonical(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(canonical);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).filter((key) => key !== "cache_control");
  return keys.sort().map((key) => [key, canonical(value[key])]);
}

/** Walks the conversation. `prefix` and `last` are what a new block would be bound to. */
function audit(body: JsonObject): { forged?: string; unbound?: string; prefix: string; last: string } {
  const tools = asObjects(body.tools).filter((tool) => !tool.defer_loading);
  let prefix = digest(canonical(blocksOf(body.system)), tools.map((tool) => digest(canonical(tool))).sort());
  let last = "";
  let unbound: string | undefined;
  for (const [at, { role, content }] of asObjects(body.messages).entries()) {
    const blocks = blocksOf(content);
    for (const [position, block] of blocks.entries()) {
      if (!isThinking(block)) continue;
      const path = `messages.${at}.content.${position}`;
      const [boundTo, follows, seal = ""] = asText(block.signature).split(".");
      if (seal !== digest(boundTo, follows, block.thinking)) return { forged: path, prefix, last };
      // Blocks may be left out from the front, but not from between others.
      if (boundTo !== prefix || (last && follows !== last)) unbound ??= path;
      if (!unbound) last = seal;
    }
    prefix = digest(prefix, role, canonical(blocks.filter((block) => !isThinking(block))));
  }
  return { unbound, prefix, last };
}

export function checkThinking({ body, headers }: Sent): Finding {
  const { type, block_binding: binding } = asObject(body.thinking);
  if (binding && !headers["anthropic-beta"]?.includes(BINDING_BETA)) {
    return `thinking.${asText(type)}.block_binding: Extra inputs are not permitted`;
  }
  const { forged, unbound } = audit(body);
  if (forged) return `${forged}: Invalid \`signature\` in \`thinking\` block`;
  if (!unbound || !BINDING_MODEL.test(asText(body.model))) return undefined;
  if (asObject(binding).prefix_mismatch_behavior === "drop_block") return undefined;
  return `${unbound}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation. Remove the block, or set \`thinking.block_binding.prefix_mismatch_behavior\` to "drop_block".`;
}

export function signThinking(reply: JsonObject, { body }: Sent): void {
  const block = asObjects(reply.content).find(isThinking);
  if (!block) return;
  const { prefix, last } = audit(body);
  block.signature = [prefix, last, digest(prefix, last, block.thinking)].join(".");
}
