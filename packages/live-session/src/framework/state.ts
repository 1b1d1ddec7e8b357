// A framework's values as a transcript can hold them. A context may hold keys and connections beside its data, so only
// what has changed in it is kept, and only if that is JSON.
import { copyJson, isPlain, isSameJson } from "@fairlead/internals";
import { jsonFault } from "../protocol/json-fault.ts";

type Fields = Record<string, unknown>;

/** Without a `value`, the field is removed. */
export interface Change {
  path: string[];
  value?: unknown;
}

/** As `JSON.stringify` sees it, but with bytes in base64 and big integers as text. Throws if it has a cycle. */
export function toJson(value: unknown): unknown {
  if (!jsonFault(value)) return copyJson(value);
  const text = JSON.stringify(value, function (this: Fields, key, item: unknown) {
    const given = this[key];
    if (given instanceof Uint8Array) return Buffer.from(given).toString("base64");
    return typeof item === "bigint" ? String(item) : item;
  }) as string | undefined;
  return text === undefined ? undefined : JSON.parse(text);
}

/** A copy of its own fields, which shares all that is neither JSON nor a plain object. */
export function snapshotOf(context: object, copies: Map<object, Fields> = new Map()): Fields {
  const copy: Fields = {};
  copies.set(context, copy);
  for (const [key, value] of Object.entries(context)) {
    if (key === "__proto__") continue;
    if (isPlain(value)) copy[key] = copies.get(value) ?? snapshotOf(value, copies);
    else copy[key] = jsonFault(value) ? value : copyJson(value);
  }
  return copy;
}

export function changesSince(snapshot: Fields, context: object, above: readonly object[] = []): Change[] {
  if (above.includes(context)) return [];
  return [...new Set([...Object.keys(snapshot), ...Object.keys(context)])].flatMap((key): Change[] => {
    const [before, now] = [snapshot[key], (context as Fields)[key]];
    if (before === now || key === "__proto__") return [];
    if (now === undefined) return [{ path: [key] }];
    if (isPlain(before) && isPlain(now))
      return changesSince(before, now, [...above, context]).map((inner) => ({ ...inner, path: [key, ...inner.path] }));
    if (jsonFault(now) || (!jsonFault(before) && isSameJson(before, now))) return [];
    return [{ path: [key], value: copyJson(now) }];
  });
}

export function applyChanges(context: object, changes: readonly Change[]): void {
  for (const { path, value } of changes) {
    let owner = context as Fields;
    for (const key of path.slice(0, -1))
      owner = (Object.hasOwn(owner, key) && isPlain(owner[key]) ? owner[key] : (owner[key] = {})) as Fields;
    const key = String(path.at(-1));
    if (value === undefined) delete owner[key];
    else owner[key] = copyJson(value);
  }
}
