import { resolve } from "node:path";
import { defineConfig } from "vitest/config";

export default defineConfig({
  root: resolve(import.meta.dirname, "../../.."),
  oxc: { target: "node22" },
  test: {
    include: ["{packages,apps}/*/test/**/*.contract.ts"],
    reporters: ["verbose"],
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
