import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { root } from "../lib/toolchain.mjs";
import { publishedMembers } from "../lib/workspace.mjs";

interface Manifest {
  name: string;
  dependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
}

/** Where the commands look for what `npm run pack` wrote. */
export const TARBALLS = "PATH/TO/fairlead/tarballs";
/** A README's install command is its first line that starts so. */
export const INSTALL_COMMAND = /^npm install (.*)$/m;

const SCOPE = "@fairlead/";
const read = (...path: string[]) => readFileSync(join(root, ...path), "utf8");
const members = publishedMembers().map((folder) => ({
  folder,
  manifest: JSON.parse(read(folder, "package.json")) as Manifest,
}));
const { catalog } = parse(read("pnpm-workspace.yaml")) as { catalog: Record<string, string> };

/** The text of each published package's README, by its path, with the install command that it should have. */
export function readmesWithCommands(): Map<string, string> {
  return new Map(
    members.map(({ folder, manifest }) => {
      const readme = read(folder, "README.md");
      if (!INSTALL_COMMAND.test(readme))
        throw new Error(`${folder}/README.md has no line that starts with "npm install"`);
      const { siblings, others } = packagesFor(manifest.name, readme);
      const names = siblings.map((name) => name.slice(SCOPE.length));
      const tarballs = `${TARBALLS}/fairlead-${names.length > 1 ? `{${names.join(",")}}` : names.join("")}-*.tgz`;
      const command = ["npm install", tarballs, ...others].join(" ");
      return [join(root, folder, "README.md"), readme.replace(INSTALL_COMMAND, () => command)];
    }),
  );
}

/**
 * `siblings` are the package, those of ours that its examples import, and all of ours that these depend on. `others`
 * are their required peers, and any other name that the command has already, since an example needs it.
 */
export function packagesFor(name: string, readme: string): { siblings: string[]; others: string[] } {
  const imported = Array.from(readme.matchAll(/ from "(@fairlead\/[\w-]+)/g), ([, each = ""]) => each);
  const reached = new Set([name, ...imported]);
  const versions = new Map<string, string>();
  const required: string[] = [];
  for (const sibling of reached) {
    const manifest = members.find((member) => member.manifest.name === sibling)?.manifest;
    if (!manifest) throw new Error(`the README of ${name} needs ${sibling}, which is not published`);
    for (const each of Object.keys(manifest.dependencies ?? {})) if (each.startsWith(SCOPE)) reached.add(each);
    for (const [peer, range] of Object.entries(manifest.peerDependencies ?? {})) {
      versions.set(peer, (catalog[peer] ?? range).replace(/^\^([1-9]\d*)\..*/, "$1"));
      if (!manifest.peerDependenciesMeta?.[peer]?.optional) required.push(peer);
    }
  }
  const named = (INSTALL_COMMAND.exec(readme)?.[1]?.match(/\S+/g) ?? []).filter((word) => !word.includes("fairlead/"));
  const others = [...required, ...named].map((spec) => {
    const bare = spec.replace(/(?<=.)@.*/, "");
    return versions.has(bare) ? `${bare}@${versions.get(bare)}` : spec;
  });
  return { siblings: [name, ...[...reached].slice(1).sort()], others: [...new Set(others)] };
}
