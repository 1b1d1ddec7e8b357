import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { storeContract } from "../src/contract.ts";
import { openDirectoryStore } from "../src/directory.ts";
import { openMemoryStore } from "../src/index.ts";
import { openSqliteStore } from "../src/sqlite.ts";

const storages = {
  memory() {
    const store = openMemoryStore();
    return () => store;
  },
  directory() {
    const path = join(tempDir(), "store");
    return () => openDirectoryStore({ path });
  },
  sqlite() {
    const path = join(tempDir(), "store.db");
    return () => openSqliteStore({ path });
  },
};

describe.each(Object.entries(storages))("%s", (_name, newStorage) => {
  for (const { name, run } of storeContract) test(name, () => run(newStorage()));
});

test("the contract fails a store that does not fence", async () => {
  const store = openMemoryStore();
  const openLog = store.openLog.bind(store);
  let shared;
  store.openLog = (name) => (shared ??= openLog(name));
  const check = storeContract.find(({ name }) => name === "fences the old writer")!;
  await expect(check.run(() => store)).rejects.toThrow(/Missing expected rejection/);
});
