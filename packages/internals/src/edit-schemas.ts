type Schema = Record<string, unknown>;

const VALUE_KEYWORDS = ["const", "default", "enum", "example", "examples"];
const MAP_KEYWORDS = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];

/** A copy of a JSON Schema, in which `edit` has changed each subschema in place, the innermost first. */
export function editSchemas<Root extends object>(root: Root, edit: (schema: Schema) => void): Root {
  function visit(node: unknown, isMap: boolean): void {
    if (typeof node !== "object" || node === null) return;
    for (const [key, value] of Object.entries(node)) {
      // The keys of a map are names, whatever keyword they look like.
      if (isMap || !VALUE_KEYWORDS.includes(key)) visit(value, !isMap && MAP_KEYWORDS.includes(key));
    }
    if (!isMap && !Array.isArray(node)) edit(node as Schema);
  }
  const copy = structuredClone(root);
  visit(copy, false);
  return copy;
}
