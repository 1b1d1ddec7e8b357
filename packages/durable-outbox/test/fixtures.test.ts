import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { openDirectoryStore } from "../src/directory.ts";
import { openSqliteStore } from "../src/sqlite.ts";
import { RECORDS } from "./fixtures/content.ts";
import { records } from "./support/helpers.ts";

const stores = join(import.meta.dirname, "fixtures/stores");

test.each(readdirSync(stores))("the stored %s opens, reads and takes appends", async (name) => {
  const path = join(tempDir(), name);
  cpSync(join(stores, name), path, { recursive: true });
  await using store = await (name.endsWith(".sqlite") ? openSqliteStore : openDirectoryStore)({ path });
  expect(await store.list()).toMatchObject([
    { name: "empty", head: 0 },
    { name: "session/é", head: 4, trimmed: 1, cursor: { at: 4 } },
  ]);
  expect(await (await store.openLog("session/é")).append("new")).toBe(5);
  expect(await records(store, "session/é")).toEqual([...RECORDS.slice(1), "new"]);
});
