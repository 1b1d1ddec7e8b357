// A cache that is itself a layer has one of ours above it, which hides its records.
import { globSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeWhiteout } from "../libc.ts";
import type { Records } from "./mirror.ts";

/** The folders of `cache` that are covered. A plain name counts even if it is not there yet. */
export function coveredIn(cache: string, { covered = [] }: Records): string[] {
  return [...new Set(covered.flatMap((name) => (name.includes("*") ? globSync(name, { cwd: cache }) : name)))];
}

/** Makes `layer` hide a file or folder of the layers beneath it. */
export function cover(name: string, layer: string, layerAbove: string): void {
  if (name.includes("/")) mkdirSync(dirname(join(layer, name)), { recursive: true });
  if (makeWhiteout(join(layer, name)) || lstatSync(join(layer, name), { throwIfNoEntry: false })) return;
  // A file hides it too, and a folder above hides the file.
  writeFileSync(join(layer, name), "");
  mkdirSync(join(layerAbove, name), { recursive: true });
}
