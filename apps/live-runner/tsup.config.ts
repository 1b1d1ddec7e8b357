import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig, type Options } from "tsup";
import { freshUsing } from "../../scripts/build/fresh-using.ts";
import { AGENT_MODULES } from "./src/agent-modules.ts";

// Everything is bundled: the runner starts sooner, and `dist/` is all that a sandbox or another machine needs.
const common: Options = {
  target: "node22",
  tsconfig: "tsconfig.build.json",
  removeNodeProtocol: false,
  plugins: [freshUsing],
  // Providers that pi loads on demand and that the bridge does not carry.
  external: [/^@aws-sdk\//, /^@smithy\//, "@google/genai", /-proxy-agent$/],
};
const compact: Options = { ...common, minifyWhitespace: true, minifySyntax: true };

/** Changes one file of a dependency. The build fails if an upgrade has moved the file, or the text that is changed. */
function rewrite(filter: RegExp, change: (source: string) => string): NonNullable<Options["esbuildPlugins"]>[number] {
  return {
    name: "rewrite",
    setup(build) {
      let isApplied = false;
      build.onLoad({ filter }, ({ path }) => {
        const source = readFileSync(path, "utf8");
        const contents = change(source);
        isApplied = contents !== source;
        return { contents };
      });
      build.onEnd(() => (isApplied ? null : { errors: [{ text: `The rewrite of ${filter} no longer applies` }] }));
    },
  };
}

export default defineConfig([
  { ...common, entry: ["src/index.ts"], format: "esm" },
  // CommonJS spares Node the start of its ES module loader, and can be compiled ahead.
  { ...common, entry: ["src/bin.ts", "src/relaunch.ts"], format: "cjs" },
  {
    ...compact,
    entry: { runner: "src/main.ts" },
    format: "cjs",
    esbuildOptions(options) {
      options.define = { ...options.define, "import.meta.url": "bundleUrl" };
      options.inject = ["src/light-fetch.ts"];
      options.supported = { "dynamic-import": false };
      // Node prints the whole line of an uncaught error.
      options.lineLimit = 200;
    },
    esbuildPlugins: [
      // A helper that pi never uses looks the real `Headers` up by name as it loads; see src/light-fetch.ts.
      rewrite(/openai\/lib\/EventStream\.mjs$/, (source) => source.replace("'Headers',\n]) {", "]) {")),
    ],
  },
  // Apart from the runner, which would otherwise have to load all that these export.
  {
    ...compact,
    entry: Object.fromEntries(
      Object.entries(AGENT_MODULES).map(([specifier, name]) => [name, fileURLToPath(import.meta.resolve(specifier))]),
    ),
    format: "esm",
    outDir: "dist/modules",
    outExtension: () => ({ js: ".mjs" }),
  },
]);
