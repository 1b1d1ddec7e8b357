import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";

test("the README's example runs against the build, and its process ends by itself", async () => {
  const cwd = join(import.meta.dirname, "..");
  const code = /```ts\n(.*?)```/s.exec(readFileSync(join(cwd, "README.md"), "utf8"))![1]!;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", code], { cwd });
  expect(stdout).toBe("Hello\n");
});
