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
  banner: { js: "/*! Includes marked and eventsource-parser, both under the MIT licence. */" },
});
