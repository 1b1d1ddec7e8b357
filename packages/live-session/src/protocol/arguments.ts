import { inexactNumberIn, isPlain, resolveReference } from "@fairlead/internals";
import type { JsonSchema } from "@fairlead/tool-stream";
import { jsonFault } from "./json-fault.ts";

/** A schema may refer to itself without going any deeper into a value. */
const MAX_HOPS = 8;

/**
 * Mends the slips in a model's arguments that have only one meaning: JSON written as a string, a boolean
 * given for a string, and null for an argument that may be left out. All else stays as it is, for the check to refuse.
 */
export function mendArguments(schema: JsonSchema, input: Record<string, unknown>): Record<string, unknown> {
  return mend(input, [schema], schema) as Record<string, unknown>;
}

/** `schemas` are those of which the value has to fit at least one. Gives `value` itself if nothing is mended. */
function mend(given: unknown, schemas: unknown[], root: JsonSchema): unknown {
  // Without the set, a union that refers to itself would multiply them at each level.
  const choices = [...new Set(schemas.flatMap((schema) => choicesOf(schema, root, 0)))];
  const value = allows(choices, given) ? given : (conversions(given).find((other) => allows(choices, other)) ?? given);
  if (Array.isArray(value)) {
    const items = choices.flatMap((choice) => (choice.prefixItems ? [true] : (choice.items ?? [])));
    const mended = value.map((item) => mend(item, items, root));
    return mended.every((item, at) => item === value[at]) ? value : mended;
  }
  if (!isPlain(value)) return value;
  let isChanged = false;
  const entries = Object.entries(value).flatMap(([name, item]) => {
    const fields = choices.flatMap(({ properties }) =>
      isPlain(properties) && Object.hasOwn(properties, name) ? [properties[name]] : [],
    );
    const isRequired = choices.some(({ required }) => Array.isArray(required) && required.includes(name));
    const isLeftOut =
      item === null &&
      !isRequired &&
      !allows(
        fields.flatMap((field) => choicesOf(field, root, 0)),
        null,
      );
    const mended = isLeftOut ? undefined : mend(item, fields, root);
    isChanged ||= mended !== item;
    return isLeftOut ? [] : [[name, mended] as const];
  });
  return isChanged ? Object.fromEntries(entries) : value;
}

/** The schema itself, and all that it refers to or is made of. */
function choicesOf(schema: unknown, root: JsonSchema, hops: number): JsonSchema[] {
  if (!isPlain(schema) || hops > MAX_HOPS) return [{}];
  const { $ref, anyOf = [], oneOf = [], allOf = [] } = schema;
  const target = typeof $ref === "string" ? [resolveReference($ref, root)] : [];
  const parts = [...target, anyOf, oneOf, allOf].flat().flatMap((part) => choicesOf(part, root, hops + 1));
  const saysAnything = parts.length === 0 || "type" in schema || "properties" in schema;
  return saysAnything ? [schema, ...parts] : parts;
}

/** By type alone. */
function allows(choices: JsonSchema[], value: unknown): boolean {
  const kind = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  const kinds: unknown[] = Number.isInteger(value) ? [kind, "integer"] : [kind];
  const fits = ({ type, nullable }: JsonSchema): boolean =>
    type === undefined || [type].flat().some((name) => kinds.includes(name)) || (value === null && nullable === true);
  return choices.length === 0 || choices.some(fits);
}

function conversions(value: unknown): unknown[] {
  // Not a number, whose spelling is lost: the version 3.0 would become "3".
  if (typeof value === "boolean") return [String(value)];
  if (typeof value !== "string") return [];
  try {
    const parsed: unknown = JSON.parse(value);
    const losesDigits = inexactNumberIn(value, { isFromModel: true }) !== undefined;
    return parsed === null || typeof parsed === "string" || losesDigits || jsonFault(parsed) ? [] : [parsed];
  } catch {
    return [];
  }
}
