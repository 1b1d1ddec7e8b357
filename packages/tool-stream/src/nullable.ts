import { editSchemas } from "@fairlead/internals";
import type { JsonSchema } from "./tool.ts";

/** A copy that says OpenAPI's `nullable: true` in JSON Schema's words, for a validator that knows only those. */
export function expandNullable(schema: JsonSchema): JsonSchema {
  // No subschema moves, so each `$ref` still holds.
  return editSchemas(schema, (part) => {
    if (part.nullable === true) allowNull(part);
  });
}

function allowNull(schema: JsonSchema): void {
  const { type, allOf, anyOf, oneOf, $ref } = schema;
  if (type !== undefined) schema.type = [...new Set([type, "null"].flat())];
  if ("const" in schema) schema.enum = [schema.const];
  delete schema.const;
  if (Array.isArray(schema.enum)) schema.enum = [...new Set([...(schema.enum as unknown[]), null])];
  for (const member of subschemas(allOf)) allowNull(member);
  // A second branch that takes null would make `oneOf` refuse it.
  for (const branches of [anyOf, oneOf]) {
    if (Array.isArray(branches) && !subschemas(branches).some(namesNull)) branches.push({ type: "null" });
  }
  if ($ref === undefined || "if" in schema) return;
  delete schema.$ref;
  Object.assign(schema, { if: { type: "null" }, else: { $ref } });
}

function namesNull({ type, nullable }: JsonSchema): boolean {
  return nullable === true || [type].flat().includes("null");
}

function subschemas(list: unknown): JsonSchema[] {
  return Array.isArray(list)
    ? list.filter((item): item is JsonSchema => typeof item === "object" && item !== null)
    : [];
}
