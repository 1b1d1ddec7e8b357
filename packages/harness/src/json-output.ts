import { resolveReference } from "@fairlead/internals";
import { checkToolInput } from "@fairlead/tool-stream";
import { z } from "zod";
import { invalid } from "./errors.ts";

type Json = Record<string, unknown>;

const TYPES: readonly unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];
/** Their values are data, in which a key such as `$ref` means nothing. */
const DATA_KEYWORDS = ["const", "enum", "default", "examples", "dependentRequired"];
/** Their keys are names, and each value is a schema. */
const MAP_KEYWORDS = ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];
/** Where a session puts the answer's schema, among the arguments of `submit`. */
const PLACE = "#/properties/answer";

/**
 * A session's `output`, from a JSON Schema. The model is shown the schema as it was written, and each answer is checked
 * against it. `label` is what an error calls the schema.
 */
export function outputFromJsonSchema(schema: unknown, label = "The output schema"): z.ZodType {
  if (!isObject(schema)) throw invalid(`${label} must be a JSON Schema, such as {"type":"object"}`);
  const { $schema, $id: _id, id: _oldId, ...own } = schema;
  const refuse = (problem: string): never => {
    throw invalid(`${label} ${problem}`);
  };
  const shapers = ["type", "properties", "items", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"];
  if (!shapers.some((keyword) => keyword in own))
    refuse(`has none of the keywords ${shapers.join(", ")}, so any answer would fit: give a JSON Schema`);
  const answer = moved(own, { root: own, refuse }) as Json;
  const submit = { name: "submit", inputSchema: { $schema, type: "object", properties: { answer } } };
  return z
    .unknown()
    .superRefine((value, context) => {
      const problem = value === undefined ? "is missing" : checkToolInput(submit, { answer: value });
      // The session names the tool itself.
      if (problem) context.addIssue(problem.replace(/^Invalid arguments for tool "submit": /, ""));
    })
    .meta(answer);
}

/**
 * Copies the schema so that its references work at `PLACE`. It refuses mistakes that would fail every answer, or none.
 */
function moved(node: unknown, context: { root: Json; refuse(this: void, problem: string): never }): unknown {
  if (Array.isArray(node)) return node.map((item) => moved(item, context));
  if (!isObject(node)) return node;
  const { root, refuse } = context;
  const entries = Object.entries(node).map(([keyword, value]): [string, unknown] => {
    if (keyword === "type" && ![value].flat().every((type) => TYPES.includes(type)))
      refuse(`has the type ${JSON.stringify(value)}, which is none of ${TYPES.join(", ")}`);
    if (keyword === "required" && !Array.isArray(value)) refuse('has a "required" that is not a list of names');
    if (keyword === "pattern" && !isPattern(value))
      refuse(`has the pattern ${JSON.stringify(value)}, which is not a regular expression`);
    if (keyword === "$ref") {
      if (typeof value === "string" && resolveReference(value, root) !== undefined)
        return [keyword, PLACE + value.slice(1)];
      refuse(`refers to ${JSON.stringify(value)}, which is no path within it, such as "#/$defs/NAME"`);
    }
    if (DATA_KEYWORDS.includes(keyword) || /^(x-|example$)/.test(keyword)) return [keyword, value];
    if (!MAP_KEYWORDS.includes(keyword) || !isObject(value)) return [keyword, moved(value, context)];
    return [keyword, Object.fromEntries(Object.entries(value).map(([name, part]) => [name, moved(part, context)]))];
  });
  return Object.fromEntries(entries);
}

function isPattern(value: unknown): boolean {
  try {
    return typeof value === "string" && new RegExp(value, "u").unicode;
  } catch {
    return false;
  }
}

function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
