import { dereference, Validator } from "@cfworker/json-schema";
import { describeInexactNumber, inexactNumberIn, messageOf } from "@fairlead/internals";
import { z } from "zod";
import { DecisionError } from "../errors.ts";
import type { JsonSchema } from "../runtime.ts";
import type { DecisionRequest } from "../types.ts";

export interface AnswerFormat {
  jsonSchema: JsonSchema;
  /** Follows the input, so that decisions with different schemas share one cached prefix. */
  request: string;
  parse(content: string): Promise<unknown>;
}

type Check = (value: unknown) => Promise<{ value: unknown } | { problem: string }>;

const formats = new WeakMap<object, AnswerFormat>();

export function answerFormat({ schema, outputSchema }: DecisionRequest): AnswerFormat | undefined {
  const source = schema ?? outputSchema;
  if (!source) return undefined;
  try {
    if (schema && outputSchema) throw new Error("give either schema or outputSchema");
    const format = formats.get(source) ?? (schema ? fromZod(schema) : fromJsonSchema(outputSchema));
    formats.set(source, format);
    return format;
  } catch (cause) {
    const message = `The answer's schema cannot be used: ${messageOf(cause)}`;
    throw new DecisionError("invalid_option", message, { cause, dispatch: "not_dispatched" });
  }
}

function fromZod(schema: z.ZodType): AnswerFormat {
  return createFormat(z.toJSONSchema(schema, { io: "input", override: closeObject }), async (value) => {
    const result = await schema.safeParseAsync(value);
    if (result.success) return { value: result.data };
    return { problem: result.error.issues.map((issue) => `/${issue.path.join("/")}: ${issue.message}`).join("; ") };
  });
}

/** zod drops unknown properties, so there is no point in the model writing any. Strict providers require this too. */
function closeObject({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.type === "object") jsonSchema.additionalProperties ??= false;
}

function fromJsonSchema(given: unknown): AnswerFormat {
  const schema = z.record(z.string(), z.json()).parse(given);
  checkUsable(schema);
  const validator = new Validator(structuredClone(schema), "2020-12", true);
  return createFormat(schema, async (value) => {
    const last = validator.validate(value).errors.at(-1);
    return last ? { problem: `${last.instanceLocation.slice(1) || "/"}: ${last.error}` } : { value };
  });
}

/** The validator meets a broken reference or pattern only in an answer, which has been paid for by then. */
function checkUsable(schema: JsonSchema): void {
  const parts = dereference(structuredClone(schema));
  for (const part of Object.values(parts)) {
    if (typeof part === "boolean") continue;
    const { $ref, __absolute_ref__: target, pattern, patternProperties = {} } = part;
    if (typeof $ref === "string" && parts[target ?? $ref] === undefined) throw new Error(`"${$ref}" is not in it`);
    for (const source of [pattern, ...Object.keys(patternProperties)])
      if (typeof source === "string") RegExp(source, "u");
  }
}

function createFormat({ $schema: _dialect, ...jsonSchema }: JsonSchema, check: Check): AnswerFormat {
  return {
    jsonSchema,
    request: `\n\nAnswer with only a JSON value that fits this JSON Schema:\n${JSON.stringify(jsonSchema)}`,
    async parse(content) {
      const json = withoutFence(content.trim());
      let value: unknown;
      try {
        value = JSON.parse(json);
      } catch (cause) {
        throw new DecisionError("invalid_answer", "The answer is not JSON.", { cause, content, retryable: true });
      }
      const inexact = inexactNumberIn(json, { isFromModel: true });
      if (inexact !== undefined) {
        const message = `In the answer, ${describeInexactNumber(inexact)}. Have the schema ask for a string.`;
        throw new DecisionError("invalid_answer", message, { content, retryable: true });
      }
      const result = await check(value).catch((thrown: unknown) => ({ problem: messageOf(thrown) }));
      if ("value" in result) return result.value;
      const message = `The answer does not fit the schema: ${result.problem}`;
      throw new DecisionError("invalid_answer", message, { content, retryable: true });
    },
  };
}

function withoutFence(text: string): string {
  return /^```(?:json)?([\s\S]*)```$/i.exec(text)?.[1] ?? text;
}
