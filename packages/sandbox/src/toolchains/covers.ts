// A cache that is itself a layer has one of ours above it, which hides its records.
import { existsSync, globSync, lstatSync, mkdirSync, readdirSync, watch, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt, messageOf } from "@fairlead/internals";
import { makeWhiteout } from "../libc.ts";
import type { Records } from "./mirror.ts";

/** The folders of `cache` that are covered. A plain name counts even if it is not there yet. */
export function coveredIn(cache: string, { covered = [] }: Records): string[] {
  return [...new Set(covered.flatMap((name) => (name.includes("*") ? globSync(name, { cwd: cache }) : name)))];
}

/** Fills `layer`, and covers the scattered records that appear until `signal` aborts. A folder that cannot be watched is hidden. */
export function coverRecords(
  cache: string,
  records: Records,
  layers: { layer: string; layerAbove: string },
  { signal, onHidden }: { signal: AbortSignal; onHidden(this: void, message: string): void },
): void {
  const hide = (name: string): void => cover(name, layers.layer, layers.layerAbove);
  coveredIn(cache, records).forEach(hide);
  if (!records.scattered) return;
  const { folder, marker, pattern } = records.scattered;
  const top = join(cache, folder);
  const hideIn = (entry: string): void => {
    if (!existsSync(`${top}/${entry}/${marker}`)) return;
    for (const name of globSync(pattern, { cwd: join(top, entry) })) hide(join(folder, entry, name));
  };
  // It starts before the listing, so that no entry falls between the two.
  let entries: string[];
  try {
    const watcher = watch(top, { persistent: false, signal });
    watcher.on("change", (_kind, entry) => attempt(() => hideIn(String(entry)))).on("error", () => {});
    entries = readdirSync(top);
  } catch (error) {
    if (existsSync(top)) onHidden(`Commands do not see ${top}, which could not be watched: ${messageOf(error)}`);
    return hide(folder);
  }
  // An overlay looks only once for the layers that have a folder.
  mkdirSync(join(layers.layer, folder), { recursive: true });
  entries.forEach(hideIn);
}

/** Makes `layer` hide a file or folder of the layers beneath it. */
function cover(name: string, layer: string, layerAbove: string): void {
  if (name.includes("/")) mkdirSync(dirname(join(layer, name)), { recursive: true });
  if (makeWhiteout(join(layer, name)) || lstatSync(join(layer, name), { throwIfNoEntry: false })) return;
  // A file hides it too, and a folder above hides the file.
  writeFileSync(join(layer, name), "");
  mkdirSync(join(layerAbove, name), { recursive: true });
}
