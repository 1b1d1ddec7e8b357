import { defineConfig } from "tsup";

const shared = {
  target: "es2023",
  noExternal: [/./],
  banner: {
    js: "/*! Includes Preact, eventsource-parser, highlight.js (BSD-3-Clause), and markdown-it with its dependencies: entities (BSD-2-Clause), the rest MIT. */",
  },
};

export default defineConfig([
  // The script that `fairlead serve` puts into the page.
  { ...shared, entry: { "live-page": "src/live/main.tsx" }, format: "iife", platform: "browser", minify: true },
  { ...shared, entry: ["src/static-page.tsx"], format: "esm" },
]);
