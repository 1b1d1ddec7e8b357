import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A published pi's own TypeScript, taken from its source maps, as a host would send it. */
export function piSources(packageName: string): Record<string, string> {
  const dist = join(import.meta.dirname, "../../node_modules", packageName, "dist");
  const names = ["agent", "agent-loop", "types", ...(packageName.includes("0.80") ? [] : ["stream-fn"])];
  return Object.fromEntries(
    names.map((name) => [
      `src/${name}.ts`,
      JSON.parse(readFileSync(join(dist, `${name}.js.map`), "utf8")).sourcesContent[0],
    ]),
  );
}
