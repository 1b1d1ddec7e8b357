import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import type { Options } from "tsup";
import { parse } from "yaml";
import { z } from "zod";

type Plugin = NonNullable<Options["esbuildPlugins"]>[number];
type Outputs = Record<string, { imports: { path: string; kind: string }[]; exports: string[] }>;
type Peer = [name: string, range: string];

const ranges = z.record(z.string(), z.string());
const guardedExport = z.object({ node: z.object({ import: z.string(), require: z.string() }), default: z.string() });
const manifestSchema = z.object({
  name: z.string(),
  exports: z.record(z.string(), z.unknown()).default({}),
  peerDependencies: ranges.default({}),
});

/**
 * A subpath that needs an optional peer has `module` and `node` conditions in its manifest, as `@fairlead/mcp/client` has.
 * This writes the files that it names under `node`. Each says what to install if a peer is missing, and
 * else loads the real entry. Bundlers match `module` first, and never see them.
 */
export function peerGuards(): Plugin {
  const manifest = manifestSchema.parse(JSON.parse(readFileSync("package.json", "utf8")));
  const peersAmong = (imports: Set<string>): Peer[] =>
    Object.entries(manifest.peerDependencies).filter(([name]) =>
      [...imports].some((path) => `${path}/`.startsWith(`${name}/`)),
    );

  const write = (outputs: Outputs): void => {
    mkdirSync("dist", { recursive: true });
    for (const [subpath, conditions] of Object.entries(manifest.exports)) {
      const { data: files } = guardedExport.safeParse(conditions);
      if (!files) continue;
      const output = files.default.slice("./".length);
      const entry = `"./${basename(output)}"`;
      const specifier = manifest.name + subpath.slice(1);
      const imported = peersAmong(importsOf(output, outputs, ["import-statement", "dynamic-import"]));
      // A guarded entry that imports no peer itself reaches them through another of our packages.
      const peers = imported.length > 0 ? imported : Object.entries(manifest.peerDependencies);
      // Node resolves every static import before it runs any code, so such an entry must be loaded after the check.
      const isStatic = peersAmong(importsOf(output, outputs, ["import-statement"])).length > 0;
      const guard = (load: string): string =>
        check(specifier, peers) +
        (isStatic
          ? `export const { ${outputs[output]?.exports.join(", ")} } = ${load};\n`
          : `export * from ${entry};\n`);
      writeFileSync(files.node.import, guard(`await import(${entry})`));
      writeFileSync(
        files.node.require,
        guard(`process.getBuiltinModule("node:module").createRequire(import.meta.url)(${entry})`),
      );
    }
  };
  return { name: "peer-guards", setup: (build) => build.onEnd(({ metafile }) => metafile && write(metafile.outputs)) };
}

function importsOf(output: string, outputs: Outputs, kinds: string[], found = new Set<string>()): Set<string> {
  for (const { path, kind } of outputs[output]?.imports ?? []) {
    if (kinds.includes(kind) && !found.has(path)) importsOf(path, outputs, kinds, found.add(path));
  }
  return found;
}

function check(specifier: string, peers: Peer[]): string {
  const workspace: unknown = parse(readFileSync("../../pnpm-workspace.yaml", "utf8"));
  const { catalog } = z.object({ catalog: ranges }).parse(workspace);
  // Some shells read a caret as a pattern.
  const specs = peers.map(([name, range]) =>
    `${name}@${range === "catalog:" ? catalog[name] : range}`.replace(/\^([1-9]\d*).*/, "$1"),
  );
  const names = peers.map(([name]) => name);
  const message = `${specifier} needs ${names.join(" and ")}. Run: npm install ${specs.join(" ")}`;
  return `for (const peer of ${JSON.stringify(names)}) {
  try {
    import.meta.resolve(peer);
  } catch (error) {
    if (error.code !== "ERR_MODULE_NOT_FOUND") continue;
    throw Object.assign(new Error(${JSON.stringify(message)}), { code: "missing_peer" });
  }
}
`;
}
