import { homedir } from "node:os";
import { expect, test, vi } from "vitest";
import { cacheFolder } from "../src/cache-folder.mjs";

vi.mock("node:os", { spy: true });

test("with an empty home folder or none, the cache is not in the working folder", () => {
  vi.stubEnv("XDG_CACHE_HOME", "");
  vi.stubEnv("HOME", "");
  expect(cacheFolder()).toMatch(/^\/\.cache\/fairlead\//);
  vi.mocked(homedir).mockImplementation(() => {
    throw new Error("uv_os_homedir returned ENOENT");
  });
  expect(cacheFolder()).toMatch(/^\/\.cache\/fairlead\//);
});
