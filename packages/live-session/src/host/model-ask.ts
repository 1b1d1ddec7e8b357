// What the machine needs to know of a model request.
import type { Api, ModelRequest } from "@fairlead/llm-sse-bridge";
import { readRequest } from "@fairlead/llm-sse-bridge/providers";
import type { ModelAsk } from "../core/inputs.ts";
import { digestOf, toolDigest } from "../journal/digest.ts";
import { argumentsOf } from "../protocol/json-fault.ts";

/** These say who asks, or how the reply is to be carried, and a restored agent may well give other ones. */
const INCIDENTAL_FIELDS = new Set([
  "model",
  "stream",
  "stream_options",
  "user",
  "metadata",
  "safety_identifier",
  "prompt_cache_key",
]);

/** Successive requests share their messages, so each message is hashed once. */
const itemDigests = new WeakMap<object, string>();

export function toModelAsk(
  api: Api,
  { body, purpose }: ModelRequest,
  isCompaction: boolean,
  isHostsTool: (name: string) => boolean,
): ModelAsk {
  const fields = Object.keys(body).filter((field) => !INCIDENTAL_FIELDS.has(field));
  const digest = digestOf(
    fields
      .sort()
      .map((field) => `${field}=${describe(body[field])}`)
      .join("\n"),
  );
  const { system, lastText, tools, answeredCalls: answered } = readRequest(api, body);
  const gist = digestOf(JSON.stringify([system, lastText]));
  const ownTools = tools.filter((name) => !isHostsTool(name));
  const answeredCalls = answered.map(({ id, name, json, input, result, isError }) => ({
    id,
    digest: toolDigest(name, json === undefined ? input : argumentsOf(json)),
    text: result,
    isError,
  }));
  const aside = purpose === "compaction" ? undefined : purpose;
  return { digest, gist, isCompaction, aside, hasTools: tools.length > 0, ownTools, answeredCalls };
}

function describe(value: unknown): string {
  return Array.isArray(value) ? value.map(itemDigest).join() : JSON.stringify(value);
}

function itemDigest(item: unknown): string {
  if (typeof item !== "object" || item === null) return JSON.stringify(item);
  let digest = itemDigests.get(item);
  if (digest === undefined) itemDigests.set(item, (digest = digestOf(JSON.stringify(item))));
  return digest;
}
