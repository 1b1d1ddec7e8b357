import { getBuiltinModels } from "@earendil-works/pi-ai/providers/all";
import { expect, test } from "vitest";
import { withImagesByDefault } from "../src/python/images.ts";

test("images are turned on for an unknown model, and not for one that the catalogue knows as text-only", async () => {
  const { id, baseUrl } = getBuiltinModels("groq").find(({ input }) => !input.includes("image"))!;
  expect((await withImagesByDefault({ model: `openai/${id}`, baseUrl })).images).toBeUndefined();
  expect((await withImagesByDefault({ model: "openai/unknown", baseUrl })).images).toBe(true);
});
