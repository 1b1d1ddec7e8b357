import { expect, test, vi } from "vitest";
import { requireWorkspace } from "../src/workspace.ts";

// As on a hard NFS mount whose server has gone, which a test cannot set up.
vi.mock("node:fs/promises", () => ({ access: () => new Promise(() => {}) }));

test("a workspace that does not answer counts as missing", async () => {
  const timeout = AbortSignal.timeout(1);
  const spy = vi.spyOn(AbortSignal, "timeout").mockReturnValueOnce(timeout);
  await expect(requireWorkspace("/share", "/share/mark")).rejects.toMatchObject({ code: "workspace_missing" });
  expect(spy).toHaveBeenCalledWith(30_000);
});
