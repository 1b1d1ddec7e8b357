import { linkSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { canIsolate, open, put, scratchHome, sh } from "./helpers.ts";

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

test.skipIf(!canIsolate).each(["readOnly", "hidden"])("an installed file that is %s stays so", async (option) => {
  const { home, workspace } = scratchHome();
  const path = install(put(join(home, "cached"), "user\n"), join(workspace, "node_modules/a"));
  await sh(await open({ workspace, [option]: [path] }), `echo more >> ${path}; echo more >> ${path}`);
  expect(readFileSync(path, "utf8")).toBe("user\n");
});
