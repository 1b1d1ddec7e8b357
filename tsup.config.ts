import { readFileSync } from "node:fs";
import { defineConfig } from "tsup";
import { freshUsing } from "./scripts/build/fresh-using.ts";
import { peerGuards } from "./scripts/build/peer-guards.ts";

// Shared by all packages: each `dist/NAME.js` that the manifest names is built from `src/NAME.ts`.
// Dependencies stay imports; private workspace packages are development dependencies, so they are bundled.
const manifest = readFileSync("package.json", "utf8");
const entries = new Set(Array.from(manifest.matchAll(/"\.\/dist\/([\w/-]+)\.js"/g), (match) => String(match[1])));

export default defineConfig({
  entry: Object.fromEntries([...entries].map((name) => [name, `src/${name}.ts`])),
  format: "esm",
  target: "node22",
  tsconfig: "tsconfig.build.json",
  clean: true,
  removeNodeProtocol: false,
  plugins: [freshUsing],
  esbuildPlugins: [peerGuards()],
});
