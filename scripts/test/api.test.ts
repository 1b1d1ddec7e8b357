// A failure here is a change to what users rely on, or to its doc comments. If it is meant and compatible: npm test -- api --update
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apiReports, publicSurfaces } from "../api/reports.ts";
import { wireSchemas } from "../api/wire-schemas.ts";
import { root } from "../lib/toolchain.mjs";

async function expectCommitted(path: string, text: string) {
  // Vitest would write a missing file and pass.
  const wasThere = existsSync(path);
  await expect.soft(text).toMatchFileSnapshot(path);
  expect.soft(wasThere, `${path} is new: read it and commit it`).toBe(true);
}

const surfaces = publicSurfaces();

test("exports and flags are as the API reports say", { timeout: 180_000 }, async () => {
  for (const [path, text] of await apiReports(surfaces)) await expectCommitted(path, text);
});

test("frames are as the JSON Schemas say", async () => {
  for (const [name, schema] of wireSchemas()) {
    await expectCommitted(join(root, "docs/schemas", name), `${JSON.stringify(schema, null, 2)}\n`);
  }
});
