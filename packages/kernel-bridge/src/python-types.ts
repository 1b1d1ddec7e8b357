import { resolveReference } from "@fairlead/internals";
import type { JsonSchema } from "@fairlead/tool-stream";

const MAX_DEPTH = 5;
const SIMPLE_TYPES = new Map([
  ["string", "str"],
  ["integer", "int"],
  ["number", "float"],
  ["boolean", "bool"],
  ["null", "None"],
]);
const KEYWORDS = new Set(
  `False None True and as assert async await break class continue def del elif else except finally for from global if
  import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/),
);

/** Schemas come from other people's servers, so any part may be of any type. */
export function asSchema(value: unknown): JsonSchema {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as JsonSchema) : {};
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A distinct Python name for each. Names that are valid already never change. */
export function identifiers(names: readonly string[]): string[] {
  const taken = new Set(names.filter((name) => toIdentifier(name) === name));
  return names.map((name) => {
    let identifier = toIdentifier(name);
    if (identifier === name) return name;
    while (taken.has(identifier)) identifier += "_";
    taken.add(identifier);
    return identifier;
  });
}

function toIdentifier(name: string): string {
  // Python compares names in NFKC, and treats those with two leading underscores specially.
  const word = name
    .normalize("NFKC")
    .replace(/[^\p{XID_Continue}]|\p{Cf}/gu, "_")
    .replace(/^_{2,}/, "_");
  if (KEYWORDS.has(word)) return `${word}_`;
  return /^[\p{XID_Start}_]/u.test(word) ? word : `_${word}`;
}

export function literal(value: unknown): string {
  if (value === null || value === undefined) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${literal(key)}: ${literal(item)}`);
  return `{${entries.join(", ")}}`;
}

/** The members of the union that `given` allows, as Python annotations. `root` resolves `$ref`. */
export function annotations(given: unknown, root: JsonSchema, depth = 0): string[] {
  const schema = asSchema(given);
  if (depth > MAX_DEPTH) return ["Any"];
  const inner = (part: unknown): string[] => annotations(part, root, depth + 1);
  if (typeof schema.$ref === "string") return inner(resolveReference(schema.$ref, root));
  const choices = "const" in schema ? [schema.const] : asList(schema.enum);
  if (choices.length > 0) {
    const named = choices.filter((choice) => choice !== null).map(literal);
    return [...(named.length > 0 ? [`Literal[${named.join(", ")}]`] : []), ...(choices.includes(null) ? ["None"] : [])];
  }
  const variants = asList(schema.anyOf ?? schema.oneOf ?? (asList(schema.allOf).length === 1 ? schema.allOf : []));
  if (variants.length > 0) return [...new Set(variants.flatMap(inner))];

  const types = Array.isArray(schema.type) && schema.type.length > 0 ? asList(schema.type) : [schema.type];
  return types.map((type) => {
    if (type === "array") return `list[${inner(schema.items).join(" | ")}]`;
    if (type !== "object" && !(type === undefined && schema.properties)) return SIMPLE_TYPES.get(String(type)) ?? "Any";
    const required = asList(schema.required);
    const fields = Object.entries(asSchema(schema.properties)).map(([name, field]) => {
      const annotation = inner(field).join(" | ");
      return `${literal(name)}: ${required.includes(name) ? annotation : `NotRequired[${annotation}]`}`;
    });
    if (fields.length > 0) return `TypedDict[{${fields.join(", ")}}]`;
    return `dict[str, ${inner(schema.additionalProperties).join(" | ")}]`;
  });
}
