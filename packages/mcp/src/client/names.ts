import { createHash } from "node:crypto";

/** The longest tool name that every provider takes. */
const MAX_LENGTH = 64;
const HASH_LENGTH = 8;

/**
 * Names each tool `server__tool`, in a form that providers and Python both accept. Names that clash or are too long
 * end in a hash of the original, so the order of a list never decides which tool a name means.
 */
export function withLocalNames<Entry extends { server: string; tool: string }>(
  entries: readonly Entry[],
): (Entry & { name: string })[] {
  const groups = Map.groupBy(entries, plainName);
  return entries.map((entry) => {
    const plain = plainName(entry);
    if (plain.length <= MAX_LENGTH && groups.get(plain)?.length === 1) return { ...entry, name: plain };
    const hash = createHash("sha256")
      .update(JSON.stringify([entry.server, entry.tool]))
      .digest("hex");
    return { ...entry, name: `${plain.slice(0, MAX_LENGTH - HASH_LENGTH - 1)}_${hash.slice(0, HASH_LENGTH)}` };
  });
}

function plainName({ server, tool }: { server: string; tool: string }): string {
  return `${server}__${tool}`.replace(/\W/g, "_").replace(/^(?![A-Za-z])/, "mcp_");
}
