import { join } from "node:path";
import { defineConfig } from "vitest/config";

// `npm run contract:llama`. Apart from `npm test`, since it downloads a model and takes minutes.
export default defineConfig({
  root: join(import.meta.dirname, "../../.."),
  oxc: { target: "node22" },
  test: {
    include: ["apps/cli/contract/*.contract.ts"],
    globalSetup: "apps/cli/contract/set-up.ts",
    reporters: ["verbose"],
    fileParallelism: false,
    testTimeout: 1_800_000,
    hookTimeout: 300_000,
  },
});
