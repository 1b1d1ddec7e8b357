import { hash } from "node:crypto";

/** 132 bits of SHA-256. Digests are stored, so what goes into one must never change. */
export function digestOf(text: string): string {
  return hash("sha256", text, "base64url").slice(0, 22);
}

/** The same for arguments that differ only in the order of their keys. */
export function toolDigest(name: string, input: unknown): string {
  return digestOf(JSON.stringify([name, input], sortKeys));
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
