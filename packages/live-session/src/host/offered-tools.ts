// A tool as the model is shown it. Providers refuse names and schemas that are valid elsewhere, so each is fitted to
// their rules. A fitted schema may allow more than the tool's own, which still judges the arguments.
import { copyJson, isPlain, resolveReference } from "@fairlead/internals";
import { expandNullable, type JsonSchema, type Tool } from "@fairlead/tool-stream";
import { digestOf } from "../journal/digest.ts";

const VALID_NAME = /^[\w-]{1,64}$/;
const SCHEMA_KEYWORDS = ["items", "additionalProperties", "anyOf", "oneOf", "allOf", "prefixItems", "else"];
const MAP_KEYWORDS = ["properties", "patternProperties", "$defs", "definitions"];
/** A branch may refer back to the root. */
const DEEPEST_BRANCH = 6;
/** llama.cpp spells out a bound in its grammar, and gives up the grammar of all tools if one is too large. */
const LARGEST_BOUND = 1000;

export interface OfferedTool {
  name: string;
  parameters: JsonSchema;
  /** The tool's own names for the arguments that were renamed. */
  renamed: ReadonlyMap<string, string>;
}

export function offerTool(
  tool: Pick<Tool, "name" | "inputSchema">,
  { argumentName }: { argumentName?: RegExp },
): OfferedTool {
  // An agent checks arguments too, and may not know OpenAPI's `nullable`.
  const parameters = flattenRoot(withBranchesDefined(expandNullable(tool.inputSchema)));
  fitSubschemas(parameters);
  const renamed = new Map<string, string>();
  const rename = (name: string): string => {
    const fitted = argumentName ? fitName(name, argumentName) : name;
    if (fitted !== name) renamed.set(fitted, name);
    return fitted;
  };
  const { properties, required } = parameters;
  parameters.properties = Object.fromEntries(
    Object.entries(isPlain(properties) ? properties : {}).map(([name, schema]) => [rename(name), schema]),
  );
  if (Array.isArray(required)) parameters.required = required.map((name) => rename(String(name)));
  return { name: fitName(tool.name, VALID_NAME), parameters, renamed };
}

export function withOwnNames({ renamed }: OfferedTool, input: Record<string, unknown>): Record<string, unknown> {
  if (renamed.size === 0) return input;
  return Object.fromEntries(Object.entries(input).map(([name, value]) => [renamed.get(name) ?? name, value]));
}

/** The digest keeps two names apart that differ only in what is replaced or cut. */
function fitName(name: string, valid: RegExp): string {
  return valid.test(name) ? name : `${name.replace(/[^\w-]/g, "_").slice(0, 57)}_${digestOf(name).slice(0, 6)}`;
}

/** `flattenRoot` removes the root's `anyOf`, `oneOf` and `allOf`, so references into them are pointed at a copy. */
function withBranchesDefined(root: JsonSchema): JsonSchema {
  const text = JSON.stringify(root);
  const moved = text.replace(/(?<="\$ref":"#\/)(?=(?:any|one|all)Of\/)/g, "$$defs/rootBranches/");
  if (moved === text) return root;
  const schema = JSON.parse(moved) as JsonSchema;
  const { anyOf, oneOf, allOf, $defs } = schema;
  return { ...schema, $defs: { ...(isPlain($defs) && $defs), rootBranches: copyJson({ anyOf, oneOf, allOf }) } };
}

/** The root must be a plain object. It gets the arguments of all its branches, and requires those that every one does. */
function flattenRoot(schema: JsonSchema, root = schema, depth = 0): JsonSchema {
  const { anyOf, oneOf, allOf, $ref, not: _not, enum: _enum, ...rest } = schema;
  const flatten = (list: unknown): JsonSchema[] =>
    depth < DEEPEST_BRANCH
      ? [list ?? []].flat().flatMap((branch) => (isPlain(branch) ? [flattenRoot(branch, root, depth + 1)] : []))
      : [];
  const target = typeof $ref === "string" ? resolveReference($ref, root) : undefined;
  const all = [rest, ...flatten(allOf), ...flatten(target)];
  const some = [...flatten(anyOf), ...flatten(oneOf)];
  if (all.length + some.length === 1) return { ...rest, type: "object" };

  const choices = new Map<string, Map<string, unknown>>();
  for (const [name, field] of [...all, ...some].flatMap(({ properties }) =>
    Object.entries(isPlain(properties) ? properties : {}),
  )) {
    choices.set(name, (choices.get(name) ?? new Map<string, unknown>()).set(JSON.stringify(field), field));
  }
  const properties = Object.fromEntries(
    Array.from(choices, ([name, byText]) => [
      name,
      byText.size === 1 ? [...byText.values()][0] : { anyOf: [...byText.values()] },
    ]),
  );
  const requires = ({ required }: JsonSchema, name: string): boolean =>
    Array.isArray(required) && required.includes(name);
  const required = [...choices.keys()].filter(
    (name) =>
      all.some((part) => requires(part, name)) || (some.length > 0 && some.every((part) => requires(part, name))),
  );
  return { ...rest, type: "object", properties, required };
}

/** Changes the schema in place. */
function fitSubschemas(schema: unknown): void {
  if (Array.isArray(schema)) return schema.forEach(fitSubschemas);
  if (!isPlain(schema)) return;
  // These two are how older drafts say "a tuple" and "this one is required".
  if (Array.isArray(schema.items)) schema.items = schema.items.length > 0 ? { anyOf: schema.items } : {};
  if (!Array.isArray(schema.required)) delete schema.required;
  if ([schema.type].flat().includes("array") && schema.items === undefined) schema.items = {};
  for (const bound of ["maxLength", "maxItems"]) if (Number(schema[bound]) > LARGEST_BOUND) delete schema[bound];
  for (const keyword of SCHEMA_KEYWORDS) fitSubschemas(schema[keyword]);
  for (const keyword of MAP_KEYWORDS) if (isPlain(schema[keyword])) fitSubschemas(Object.values(schema[keyword]));
}
