import { attempt } from "./thrown.ts";

/** What a JSON Schema's `$ref`, such as `#/$defs/place`, points to within `root`. Undefined if it leads nowhere. */
export function resolveReference(reference: string, root: unknown): unknown {
  const [start, ...steps] = reference.split("/");
  if (start !== "#") return undefined;
  return steps.reduce((node: unknown, step) => {
    const key = (attempt(() => decodeURIComponent(step)) ?? step).replaceAll("~1", "/").replaceAll("~0", "~");
    return typeof node === "object" && node !== null && Object.hasOwn(node, key) ? Reflect.get(node, key) : undefined;
  }, root);
}
