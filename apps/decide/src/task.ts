import { describeError, readTextFile, UsageError } from "@fairlead/cli-kit";
import type { JsonSchema, PrimeSpec } from "@fairlead/primed-pool";
import { z } from "zod";
import type { Flags } from "./flags.ts";

/** What is asked of every row. */
export interface Task {
  spec: PrimeSpec;
  outputSchema: JsonSchema | undefined;
}

const typeName = z.enum(["object", "array", "string", "number", "integer", "boolean", "null"]);
/** A validator passes over words that it does not know, so an example answer given by mistake would allow anything. */
const SHAPING_KEYWORDS = ["type", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"];

const schemaShape = z.looseObject({
  type: z.union([typeName, z.array(typeName)], `must be ${typeName.options.join(", ")}, or a list of them`).optional(),
  required: z.array(z.string()).optional(),
  enum: z.array(z.unknown()).optional(),
  get properties() {
    return z.record(z.string(), z.union([z.boolean(), schemaShape], "is not a schema with a known type")).optional();
  },
});

export function readTask(flags: Flags): Task {
  const read = (path: string, flag: string): string => readTextFile(path, flag).replaceAll("\r\n", "\n");
  const instructions = read(flags.instructions, "--instructions");
  if (!instructions.trim()) throw new UsageError(`${flags.instructions} is empty: say in it what to do with each row`);
  const context = flags.context === undefined ? undefined : read(flags.context, "--context");
  if (flags.nativeSchema && flags.schema === undefined) throw new UsageError("--native-schema needs --schema FILE");
  const outputSchema =
    flags.schema === undefined ? undefined : parseSchema(read(flags.schema, "--schema"), flags.schema);
  return { spec: { key: "decide", instructions, context }, outputSchema };
}

function parseSchema(text: string, path: string): JsonSchema {
  const refuse = (problem: string): UsageError => new UsageError(`${path} is not a JSON Schema: ${problem}`);
  let schema: JsonSchema;
  try {
    schema = JSON.parse(text) as JsonSchema;
  } catch (error) {
    throw refuse(describeError(error));
  }
  const [issue] = schemaShape.safeParse(schema).error?.issues ?? [];
  if (issue) throw refuse(`/${issue.path.join("/")} ${issue.message}`);
  if (!SHAPING_KEYWORDS.some((keyword) => keyword in schema)) throw refuse('it needs a "type", such as "object"');
  return schema;
}
