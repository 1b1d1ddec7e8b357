import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../lib/toolchain.mjs";
import { publishedMembers } from "../lib/workspace.mjs";
import { type EntryPoint, readSurfaces, type Surface } from "./declarations.ts";
import { describeCommand } from "./flags.ts";
import { referenceSections } from "./reference.ts";

interface Manifest {
  name: string;
  bin?: Record<string, string>;
  exports?: Record<string, string | { types?: string }>;
}

const NOTICE =
  "Generated from the doc comments by `npm test -- api --update`. [The README](README.md) is the place to start, and\n" +
  "[Compatibility](../../docs/compatibility.md) says what may change.";

const members = publishedMembers().map((member) => ({
  folder: join(root, member),
  manifest: JSON.parse(readFileSync(join(root, member, "package.json"), "utf8")) as Manifest,
}));

/** Every entry point of the published packages, which must be built. */
export function publicSurfaces(): Surface[] {
  return readSurfaces(members.flatMap(({ folder, manifest }) => entryPoints(folder, manifest)));
}

/** The text of each published package's `api.md`, by its path. */
export async function apiReports(surfaces: readonly Surface[]): Promise<Map<string, string>> {
  const described = [...referenceSections(surfaces)];
  const reports = new Map<string, string>();
  for (const { folder, manifest } of members) {
    const sections = described.filter(([{ entry }]) => entry.packageFolder === folder).map(([, text]) => text);
    for (const [name, path] of Object.entries(manifest.bin ?? {})) {
      sections.push(await describeCommand(name, join(folder, path)));
    }
    reports.set(join(folder, "api.md"), `${[`# Reference for ${manifest.name}`, NOTICE, ...sections].join("\n\n")}\n`);
  }
  return reports;
}

function entryPoints(packageFolder: string, { name, exports = {} }: Manifest): EntryPoint[] {
  return Object.entries(exports).flatMap(([subpath, target]) =>
    typeof target === "object" && target.types
      ? { specifier: name + subpath.slice(1), packageFolder, typesPath: join(packageFolder, target.types) }
      : [],
  );
}
