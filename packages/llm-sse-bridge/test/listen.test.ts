import { expect, test } from "vitest";
import { httpUpstream, startBridge } from "../src/index.ts";
import { startScriptedModel } from "../src/testing.ts";

test("a port that is taken is listen_failed", async () => {
  await using model = await startScriptedModel({ script: [] });
  const port = Number(new URL(model.url).port);
  await expect(startScriptedModel({ script: [], port })).rejects.toMatchObject({ code: "listen_failed" });
  await expect(startBridge({ upstream: httpUpstream(model), port })).rejects.toMatchObject({ code: "listen_failed" });
});
