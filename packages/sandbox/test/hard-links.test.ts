import { linkSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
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

test.skipIf(!canIsolate).each(["readOnly", "hidden"])("an installed file that is %s stays so", async (option) => {
  const { home, workspace } = scratchHome();
  const path = install(put(join(home, "cached"), "user\n"), join(workspace, "node_modules/a"));
  await sh(await open({ workspace, [option]: [path] }), `echo more >> ${path}; echo more >> ${path}`);
  expect(readFileSync(path, "utf8")).toBe("user\n");
});
