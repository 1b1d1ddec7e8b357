import { saysCallFailed } from "@fairlead/llm-sse-bridge/providers";
import { z } from "zod";
import { DecisionError } from "../errors.ts";
import { readReply, tokensOf, violation } from "../replies.ts";
import type { Answer } from "../runtime.ts";

const envelope = z.object({ id: z.string().optional(), model: z.string().optional(), usage: z.unknown().optional() });

/** Mistral's reasoning models give a list of thinking and text parts. */
const contentParts = z
  .array(z.object({ type: z.string(), text: z.string().optional() }))
  .transform((parts) => parts.filter(({ type }) => type === "text").map(({ text }) => text))
  .transform((texts) => (texts.length > 0 ? texts.join("") : null));

const choice = z.object({
  finish_reason: z.string().nullish(),
  native_finish_reason: z.unknown().optional(),
  message: z.object({
    content: z.union([z.string(), contentParts]).nullish(),
    refusal: z.string().nullish(),
    tool_calls: z.array(z.unknown()).nullish(),
    function_call: z.unknown().optional(),
  }),
});
const chatReply = z.compile(envelope.extend({ choices: z.tuple([choice], z.unknown()) }));

const outputPart = z.object({ type: z.string(), text: z.string().optional(), refusal: z.string().optional() });
const responsesReply = z.compile(
  envelope.extend({
    status: z.string().nullish(),
    incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
    output: z.array(
      z.object({ type: z.string(), phase: z.string().nullish(), content: z.array(outputPart).nullish() }),
    ),
  }),
);

/** Compatible servers use their own finish reasons even for a whole answer, so this lists those that mean a cut. */
const CUT_SHORT = /length|max_tokens|filter|safety|recitation|error|abort|cancel|insufficient/i;

export function readChat(data: unknown): Answer {
  const { id, model, usage, choices } = readReply(chatReply, data);
  const [{ message, finish_reason: finish, native_finish_reason: native }] = choices;
  const tokens = tokensOf(usage, "openai-chat");
  const failed = [finish, native].find(
    (reason): reason is string => typeof reason === "string" && saysCallFailed(reason),
  );
  if (failed)
    throw new DecisionError("native_failed", `The model stopped with ${failed}.`, { retryable: true, tokens });
  if (message.tool_calls?.length || message.function_call) throw violation("a function call", { tokens });
  let incomplete: string | undefined;
  if (message.refusal) incomplete = `the model refused: ${message.refusal}`;
  else if (finish && CUT_SHORT.test(finish)) incomplete = `the model stopped with ${finish}`;
  else if (message.content == null) incomplete = "the reply has no text";
  const content = message.content ?? "";
  return { content, incomplete, tokens, nativeUsage: usage, model, turnId: id };
}

export function readResponse(data: unknown): Answer {
  const { id, model, usage, output, status, incomplete_details: details } = readReply(responsesReply, data);
  const tokens = tokensOf(usage, "openai-responses");
  const other = output.find(({ type }) => type !== "message" && type !== "reasoning");
  if (other) throw violation(other.type, { tokens });
  const messages = output.filter(({ type, phase }) => type === "message" && phase !== "commentary");
  const parts = messages.flatMap(({ content }) => content ?? []);
  const refusal = parts.find((part) => part.refusal)?.refusal;
  let incomplete: string | undefined;
  if (refusal) incomplete = `the model refused: ${refusal}`;
  else if (status && status !== "completed") incomplete = `the model stopped with ${details?.reason ?? status}`;
  else if (parts.length === 0) incomplete = "the reply has no text";
  const content = parts.map(({ text }) => text ?? "").join("");
  return { content, incomplete, tokens, nativeUsage: usage, model, turnId: id };
}
