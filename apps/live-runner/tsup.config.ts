import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig, type Options } from "tsup";
import { AGENT_MODULES } from "./src/agent-modules.ts";

// Everything is bundled: the runner starts sooner, and `dist/` is all that a sandbox or another machine needs.
const common: Options = {
  format: "esm",
  target: "node22",
  tsconfig: "tsconfig.build.json",
  removeNodeProtocol: false,
  // Providers that pi loads on demand and that the bridge does not carry.
  external: [/^@aws-sdk\//, /^@smithy\//, "@google/genai", /-proxy-agent$/],
  minifyWhitespace: true,
  minifySyntax: true,
};

export default defineConfig([
  {
    ...common,
    entry: ["src/bin.ts", "src/index.ts"],
    clean: ["!modules/**"],
    // Says that these are ES modules even when the folder is copied or mounted alone.
    onSuccess: () => Promise.resolve(writeFileSync("dist/package.json", '{ "type": "module" }\n')),
  },
  // Apart from the runner, which would otherwise have to load all that these export.
  {
    ...common,
    entry: Object.fromEntries(
      Object.entries(AGENT_MODULES).map(([specifier, name]) => [name, fileURLToPath(import.meta.resolve(specifier))]),
    ),
    outDir: "dist/modules",
    clean: true,
  },
]);
