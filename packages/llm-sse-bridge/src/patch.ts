import { isPlain, isSameJson, sharedLength } from "@fairlead/internals";
import { isObject, type JsonObject } from "./json.ts";

/**
 * How to make one JSON value from another:
 * - `0`: it is the same.
 * - `{ set }`: it is this value.
 * - `{ keep, rest }`: a list with the first `keep` items unchanged, then a patch for each further position.
 * - `{ fields }`: an object with just these keys, in this order, and a patch for each.
 *
 * No part of the base can be used twice, so a result is never larger than the base and the patch together.
 */
export type Patch = 0 | { set: unknown } | { keep: number; rest: Patch[] } | { fields: [string, Patch][] };

/** Key order counts, since providers cache prompts by their text. */
export function diff(base: unknown, value: unknown): Patch {
  return isSameJson(base, value) ? 0 : difference(base, value);
}

function difference(base: unknown, value: unknown): Patch {
  if (Array.isArray(base) && Array.isArray(value)) {
    const keep = sharedLength(base, value);
    return { keep, rest: value.slice(keep).map((item, at) => diff(base[keep + at], item ?? null)) };
  }
  if (!isPlain(base) || !isPlain(value)) return { set: value };
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const fields = keys.map((key): [string, Patch] => [key, diff(own(base, key), value[key])]);
  return fields.every(([, patch]) => patch !== 0 && "set" in patch) ? { set: value } : { fields };
}

/** The result shares what is unchanged with `base`. `patch` is not trusted: one that does not fit throws. */
export function applyPatch(base: unknown, patch: unknown): unknown {
  if (patch === 0 && base !== undefined) return base;
  if (!isObject(patch)) throw misfit();
  if ("set" in patch) return patch.set;
  const { keep, rest, fields } = patch;
  if (Array.isArray(base) && Array.isArray(rest) && typeof keep === "number") {
    if (!Number.isInteger(keep) || keep < 0 || keep > base.length) throw misfit();
    return base.slice(0, keep).concat(rest.map((item, at) => applyPatch(base[keep + at], item)));
  }
  if (!isPlain(base) || !Array.isArray(fields)) throw misfit();
  const entries = new Map<string, unknown>();
  for (const field of fields as unknown[]) {
    const [key, item] = Array.isArray(field) ? (field as unknown[]) : [];
    if (typeof key !== "string" || entries.has(key)) throw misfit();
    entries.set(key, applyPatch(own(base, key), item));
  }
  return Object.fromEntries(entries);
}

function own(object: JsonObject, key: string): unknown {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

function misfit(): TypeError {
  return new TypeError("The delta does not fit its base");
}
