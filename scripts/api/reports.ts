import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../lib/toolchain.mjs";
import { publishedMembers } from "../lib/workspace.mjs";
import { describeEntryPoints, type EntryPoint } from "./declarations.ts";
import { describeCommand } from "./flags.ts";

interface Manifest {
  name: string;
  bin?: Record<string, string>;
  exports?: Record<string, string | { types?: string }>;
}

const NOTICE = "Generated from the build by `npm test -- api --update`. See docs/compatibility.md before changing it.";

/** The text of each published package's `api.md`, by its path. The packages must be built. */
export async function apiReports(): Promise<Map<string, string>> {
  const members = publishedMembers().map((member) => ({
    folder: join(root, member),
    manifest: JSON.parse(readFileSync(join(root, member, "package.json"), "utf8")) as Manifest,
  }));
  const described = [...describeEntryPoints(members.flatMap(({ folder, manifest }) => entryPoints(folder, manifest)))];

  const reports = new Map<string, string>();
  for (const { folder, manifest } of members) {
    const sections = withoutRepeats(described.filter(([entry]) => entry.packageFolder === folder));
    for (const [name, path] of Object.entries(manifest.bin ?? {})) {
      sections.push(`## \`${name}\`\n\n\`\`\`\n${await describeCommand(name, join(folder, path))}\n\`\`\``);
    }
    reports.set(join(folder, "api.md"), `${[`# API of ${manifest.name}`, NOTICE, ...sections].join("\n\n")}\n`);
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

/** A type that an entry point only mentions is left out if another exports it, or has mentioned it already. */
function withoutRepeats(entries: readonly [EntryPoint, string][]): string[] {
  const exported = entries.flatMap(([, text]) => text.split("\n\n")).filter((each) => each.startsWith("export "));
  const shown = new Set(exported.map((declaration) => declaration.slice("export ".length)));
  return entries.map(([{ specifier }, text]) => {
    const kept = text.split("\n\n").filter((declaration) => !shown.has(declaration));
    for (const declaration of kept) if (!/^(ex|im)port /.test(declaration)) shown.add(declaration);
    return `## \`${specifier}\`\n\n\`\`\`ts\n${kept.join("\n\n")}\n\`\`\``;
  });
}
