import { join } from "node:path";
import { defineConfig } from "vitest/config";

// `npm run check:packages`. Apart from `npm test`, since it installs from the registry and takes minutes.
export default defineConfig({
  root: join(import.meta.dirname, "../../.."),
  oxc: { target: "node22" },
  test: {
    include: ["scripts/test/packages/*.check.ts"],
    globalSetup: "scripts/test/packages/pack-once.ts",
    reporters: ["verbose"],
    maxWorkers: 2,
    maxConcurrency: 3,
    testTimeout: 600_000,
  },
});
