import { join } from "node:path";
import { expect, test } from "vitest";
import { surviveKills } from "../../ai-sdk/test/support/kills.ts";
import { call } from "../../ai-sdk/test/support/rig.ts";

test("kills in mid-stream and in mid-tool repeat nothing, and the count of turns and the agent are right", async () => {
  const program = join(import.meta.dirname, "fixtures/host.ts");
  const { result, request } = await surviveKills(program, [call("transfer_to_Worker")]);
  expect([result, request?.system]).toMatchObject([{ error: "Max turns (4) exceeded", turns: 4 }, "Work."]);
});
