import { join } from "node:path";
import { expect, test } from "vitest";
import { surviveKills } from "./support/kills.ts";

test("kills in mid-stream and in mid-tool repeat nothing, and the count of steps is right", async () => {
  const { result } = await surviveKills(join(import.meta.dirname, "fixtures/host.ts"));
  expect(result).toMatchObject({ reason: "completed", turns: 3 });
});
