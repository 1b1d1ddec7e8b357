import { resolveReference } from "@fairlead/internals";
import { asList, asObject, asObjects, isObject, type JsonObject } from "../json.ts";
import type { Body } from "./nodes.ts";

/** How deep references are followed, since a schema may refer to itself. */
const DEEPEST_REFERENCE = 3;

/** Cuts each tool's schema down to the keywords that every provider knows. Whoever runs a tool still checks its arguments. */
export function plainSchemas(body: Body): Body {
  return Array.isArray(body.tools) ? { ...body, tools: asObjects(body.tools).map(plainTool) } : body;
}

function plainTool(tool: JsonObject): JsonObject {
  if (isObject(tool.function)) return { ...tool, function: plainTool(tool.function) };
  const field = ["parameters", "input_schema"].find((name) => isObject(tool[name]));
  if (!field) return tool;
  const root = asObject(tool[field]);
  return { ...tool, [field]: plainSchema(root, root, 0), ...(tool.strict === true && { strict: false }) };
}

function plainSchema(given: JsonObject, root: JsonObject, references: number): JsonObject {
  const branches = asObjects(given.anyOf ?? given.oneOf).filter(({ type }) => type !== "null");
  const merged = [...asObjects(given.allOf), ...branches.slice(0, 1)];
  const { $ref } = given;
  if (typeof $ref === "string" && references < DEEPEST_REFERENCE) merged.push(asObject(resolveReference($ref, root)));
  const depth = references + ($ref === undefined ? 0 : 1);
  const schema: JsonObject = {};
  for (const part of merged) Object.assign(schema, plainSchema(part, root, depth));
  for (const [keyword, value] of Object.entries(given)) {
    if (keyword === "description") schema.description = value;
    if (keyword === "type") schema.type = [value].flat().find((type) => type !== "null") ?? "string";
    if (keyword === "const" && typeof value === "string") Object.assign(schema, { type: "string", enum: [value] });
    if (keyword === "enum" && asList(value).every((item) => typeof item === "string")) schema.enum = value;
    if (keyword === "items") schema.items = plainSchema(asObject(asList(value)[0] ?? value), root, references);
    if (keyword === "required")
      schema.required = asList(value).filter((name) => String(name) in asObject(given.properties));
    if (keyword !== "properties") continue;
    const properties = Object.entries(asObject(value));
    schema.properties = Object.fromEntries(
      properties.map(([name, item]) => [name, plainSchema(asObject(item), root, references)]),
    );
  }
  schema.type ??= schema.properties || $ref ? "object" : "string";
  if (schema.type === "array") schema.items ??= { type: "string" };
  return schema;
}
