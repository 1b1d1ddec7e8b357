import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasProgram } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { probeTracing } from "../src/index.ts";
import { canIsolate, open, put, scratchHome, setEnv, sh } from "./helpers.ts";

function install(cached: string, path: string) {
  mkdirSync(dirname(path), { recursive: true });
  linkSync(cached, path);
  return path;
}

test.skipIf(!canIsolate).each([false, true])(
  "no change to an installed file reaches the cache that it is a hard link into, with allowGitHooks %s",
  async (allowGitHooks) => {
    const { home, workspace } = scratchHome();
    const cached = put(join(home, ".cache/uv/archive/a.py"), "user\n", 0o755);
    const [script, module] = ["node_modules/.pnpm/é/a.js", "api/.venv/lib/python3/site-packages/a.py"].map((name) =>
      install(cached, join(workspace, name)),
    );
    put(join(workspace, "web/package.json"), "{}");
    const sandbox = await open({ workspace, allowGitHooks });
    const edits = `echo more >> ${script}; echo new > ${module}; test -x ${script} && ls -A api/.venv/*/*/*`;
    expect(await sh(sandbox, edits)).toBe("a.py");
    expect([script!, module!].map((path) => readFileSync(path, "utf8"))).toEqual(["user\nmore\n", "new\n"]);

    // The user installs more while the sandbox is open.
    for (const name of ["mode", "linked", "moved/a"]) install(cached, join(workspace, "web/node_modules", name));
    const ways = "chmod 600 mode; ln linked ..; mv moved ..; echo more | tee -a ../linked ../moved/a";
    expect(await sh(sandbox, `cd web/node_modules; ${ways}`)).toBe("more");
    expect([readFileSync(cached, "utf8"), statSync(cached).mode & 0o777]).toEqual(["user\n", 0o755]);
  },
);

test.skipIf(!canIsolate).each([false, true])(
  "elsewhere, a hard link into uv's cache is parted and any other stays, with allowGitHooks %s",
  async (allowGitHooks) => {
    const { home, workspace } = scratchHome();
    const cache = setEnv("UV_CACHE_DIR", join(home, "uv"));
    const cached = put(join(cache, "archive-v0/a.py"), "user\n");
    put(join(workspace, "vendor/a-1.dist-info/RECORD"), "");
    put(join(workspace, "env/pyvenv.cfg"), "");
    for (const name of ["vendor/a.py", "env/share/a"]) install(cached, join(workspace, name));
    install(put(join(workspace, "notes"), "own\n"), join(workspace, "vendor/notes"));
    const sandbox = await open({ workspace, allowGitHooks });
    const edits = "echo more | tee -a vendor/a.py env/share/a vendor/notes >/dev/null; cat vendor/a.py notes";
    expect(await sh(sandbox, edits)).toBe("user\nmore\nown\nmore");

    const later = install(put(join(cache, "archive-v0/b.py"), "user\n"), join(workspace, "vendor/b.py"));
    expect(await sh(sandbox, `echo new > ${later}; touch a; ln a b; echo both > a; cat b`)).toBe("both");
    expect([cached, join(cache, "archive-v0/b.py"), later].map((path) => readFileSync(path, "utf8"))).toEqual([
      "user\n",
      "user\n",
      "new\n",
    ]);
  },
);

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
    const path = install(cached, join(workspace, name));
    const script = `import os; path = '${name}'; fd = os.open(path, os.O_RDONLY); ${call}`;
    expect(await sh(sandbox, `python3 -c "${script}" 2>&1 | grep -o '^[A-Za-z]*Error'`)).toBe(error);
    const attributes = execFileSync("python3", ["-c", `import os; print(os.listxattr('${cached}'))`]);
    expect(String(attributes)).not.toContain("user.note");
    expect([readFileSync(cached, "utf8"), statSync(cached).mode & 0o7777]).toEqual(["user\n", 0o2755]);
    expect(statSync(path).mode & 0o777).toBe(mode & 0o777);
  }
});

test.skipIf(!canIsolate).each(["readOnly", "hidden"])("an installed file that is %s stays so", async (option) => {
  const { home, workspace } = scratchHome();
  const path = install(put(join(home, "cached"), "user\n"), join(workspace, "node_modules/a"));
  await sh(await open({ workspace, [option]: [path] }), `echo more >> ${path}; echo more >> ${path}`);
  expect(readFileSync(path, "utf8")).toBe("user\n");
});
