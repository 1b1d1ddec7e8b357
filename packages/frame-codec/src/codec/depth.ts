import { endOfString } from "@fairlead/internals";

const QUOTE = 0x22;

/** For a parsed value: costs one step a node, however long its strings are. */
export function valueExceedsDepth(value: unknown, maxDepth: number): boolean {
  return typeof value === "object" && value !== null && containerExceeds(value, maxDepth);
}

function containerExceeds(container: object, room: number): boolean {
  if (room < 1) return true;
  if (Array.isArray(container)) {
    for (const item of container as unknown[]) {
      if (typeof item === "object" && item !== null && containerExceeds(item, room - 1)) return true;
    }
    return false;
  }
  for (const key in container) {
    const item = (container as Record<string, unknown>)[key];
    if (typeof item === "object" && item !== null && containerExceeds(item, room - 1)) return true;
  }
  return false;
}

/** For text too long to parse first: megabytes of "[" would take gigabytes as arrays. */
export function textExceedsDepth(text: string, maxDepth: number): boolean {
  // Most long frames are one long string, and a native search shows that much sooner than the walk below.
  if (countUpTo(text, "[", maxDepth) + countUpTo(text, "{", maxDepth) <= maxDepth) return false;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text.charCodeAt(at);
    // Setting bit 5 turns "[" into "{" and "]" into "}".
    if (char === QUOTE) at = endOfString(text, at);
    else if ((char | 0x20) === 0x7b && ++depth > maxDepth) return true;
    else if ((char | 0x20) === 0x7d) depth--;
  }
  return false;
}

function countUpTo(text: string, char: string, limit: number): number {
  let count = 0;
  for (let at = text.indexOf(char); at !== -1 && count <= limit; at = text.indexOf(char, at + 1)) count++;
  return count;
}
