import { globSync } from "node:fs";
import { expect, test } from "vitest";
import { vendorCli } from "../../../packages/primed-pool/test/support/vendor-clis.ts";
import { jsonl, setUp } from "./support.ts";

test.each([
  ["claude", "claude-cli/sonnet"],
  ["codex", "codex-cli/gpt-6-luna"],
] as const)("the command runs rows through the real %s CLI, and leaves nothing", async (name, model) => {
  const { cwd, run } = await setUp(model);
  const { status, lines, stderr } = await run(jsonl(["/cost", "b", "c"]), "--command", vendorCli(name));
  expect([status, lines.map(({ content }) => content)]).toEqual([0, ["echo: /cost", "echo: b", "echo: c"]]);
  expect(stderr).toContain("Cache hit rate: 100%");
  expect(globSync(".local/state/fairlead/primed-pool/*/*", { cwd })).toEqual([]);
});
