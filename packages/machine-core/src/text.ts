import { createHash } from "node:crypto";

/** Keeps the start and the end. */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const half = Math.floor(maxChars / 2);
  return `${text.slice(0, half)} […] ${text.slice(-half)}`.toWellFormed();
}

/** A short digest that ignores the order of keys. Functions count by their source. */
export function contentHash(value: unknown): string {
  const canonical = JSON.stringify(value, (_key, part: unknown) => {
    if (typeof part === "function" || part instanceof RegExp) return String(part);
    if (typeof part !== "object" || part === null || Array.isArray(part)) return part;
    return Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return createHash("sha256").update(canonical).digest("hex").slice(0, 12);
}
