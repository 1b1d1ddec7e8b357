import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { tempDir } from "@fairlead/testkit";
import { expect, test, vi } from "vitest";
import { once } from "../src/once.mjs";
import { isSupported } from "../src/supported.mjs";

test("a Node is supported only with a SQLite that loses no commit", () => {
  const old = ["20.20.2", "22.19.0", "22.22.2", "23.11.0", "24.14.1", "25.6.0"];
  const good = ["22.22.3", "22.23.0", "24.15.0", "25.9.0", "26.0.0"];
  expect([...old, ...good].filter((node) => isSupported({ node }))).toEqual(good);
  const sqlites = ["3.44.5", "3.44.6", "3.49.9", "3.50.4", "3.50.7", "3.51.2", "3.51.3", "3.53.1"];
  expect(sqlites.filter((sqlite) => !isSupported({ node: "24.16.0", sqlite }))).toEqual([
    "3.44.5",
    "3.49.9",
    "3.50.4",
    "3.51.2",
  ]);
});

test("a step runs again only when its inputs change, or it failed", async () => {
  const stamp = join(tempDir(), "stamp");
  const step = vi.fn(async () => {});
  await expect(once(stamp, "a", () => Promise.reject(new Error("no network")))).rejects.toThrow("no network");
  for (const fingerprint of ["a", "a", "b"]) await once(stamp, fingerprint, step);
  expect(step).toHaveBeenCalledTimes(2);
});

test("the lock of a process that died is taken over, and later processes skip the step", async () => {
  const folder = tempDir();
  const run = (code: string) =>
    promisify(execFile)(process.execPath, ["--input-type=module", "-e", code], { cwd: folder });
  writeFileSync(join(folder, "stamp.lock"), (await run("process.stdout.write(String(process.pid))")).stdout);
  const script = `import { once } from ${JSON.stringify(join(import.meta.dirname, "../src/once.mjs"))};
    import { appendFile } from "node:fs/promises";
    await once("stamp", "a", () => appendFile("log", "ran"));`;
  await run(script);
  await Promise.all([run(script), run(script)]);
  expect(readFileSync(join(folder, "log"), "utf8")).toBe("ran");
});
