import { defineConfig } from "tsup";

// The script of the live page, with all that it imports. `fairlead serve` puts it into the page.
export default defineConfig({
  entry: { "live-page": "src/live/main.ts" },
  format: "iife",
  platform: "browser",
  target: "es2023",
  tsconfig: "src/live/tsconfig.json",
  noExternal: [/./],
  minify: true,
  banner: {
    js: "/*! Includes eventsource-parser, and markdown-it with its dependencies: entities (BSD-2-Clause), the rest MIT. */",
  },
});
