// Only tracing can guard these, so `untraced.test.ts` does not repeat them.
import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasProgram } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { probeTracing } from "../src/index.ts";
import { canIsolate, open, put, scratchHome, sh } from "./helpers.ts";

test.skipIf(!canIsolate || !hasProgram("python3") || !(await probeTracing()).available).each([
  ["os.fchmod(fd, 0o700)", "", 0o700],
  ["os.chmod(f'/proc/self/fd/{fd}', 0o700)", "", 0o700],
  ["os.fchmod(fd, 0o700); os.fchmod(fd, 0o600)", "PermissionError", 0o700],
  ["os.fchmod(os.open(path, os.O_WRONLY), 0o700)", "", 0o700],
  ["os.chown(path, -1, os.getgid())", "", 0o755],
  ["os.lchown(path, -1, os.getgid())", "", 0o755],
  ["os.fchown(fd, -1, os.getgid())", "PermissionError", 0o2755],
  ["os.setxattr(path, 'user.note', b'')", "", 0o2755],
  ["open(f'/proc/self/fd/{fd}', 'w')", "PermissionError", 0o2755],
])("%s does not reach the cache, in a folder that is installed later", async (call, error, mode) => {
  const { home, workspace } = scratchHome();
  const sandbox = await open({ workspace });
  await sh(sandbox, "true");
  const cache = join(home, ".cache/uv");
  for (const name of ["new/node_modules/a", "target/a"]) {
    const cached = put(join(cache, name), "user\n");
    // A change of owner clears this bit.
    chmodSync(cached, 0o2755);
    const path = join(workspace, name);
    mkdirSync(dirname(path), { recursive: true });
    linkSync(cached, path);
    const script = `import os; path = '${name}'; fd = os.open(path, os.O_RDONLY); ${call}`;
    expect(await sh(sandbox, `python3 -c "${script}" 2>&1 | grep -o '^[A-Za-z]*Error'`)).toBe(error);
    const attributes = execFileSync("python3", ["-c", `import os; print(os.listxattr('${cached}'))`]);
    expect(String(attributes)).not.toContain("user.note");
    expect([readFileSync(cached, "utf8"), statSync(cached).mode & 0o7777]).toEqual(["user\n", 0o2755]);
    expect(statSync(path).mode & 0o777).toBe(mode & 0o777);
  }
});
