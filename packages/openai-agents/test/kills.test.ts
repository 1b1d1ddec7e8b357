import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../../ai-sdk/test/support/rig.ts";

test("kills in mid-stream and in mid-tool repeat nothing, and the count of turns and the agent are right", async () => {
  await using model = await startScriptedModel({
    script: [
      call("transfer_to_Worker"),
      call("work", { step: "first" }),
      { text: "!!!!!!!!", chunkChars: 1, hang: 5 },
      call("work", { step: "fatal" }),
      call("work", { step: "last" }),
      call("work", { step: "one too many" }),
    ],
  });
  const folder = tempDir();
  async function host() {
    const args = [join(import.meta.dirname, "fixtures/host.ts"), model.baseUrl, folder];
    const child = spawn(process.execPath, args, {
      env: { PATH: process.env.PATH },
      stdio: ["ignore", "pipe", "ignore"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const [printed, [, signal]] = await Promise.all([text(child.stdout), once(child, "close")]);
    return signal ?? JSON.parse(printed);
  }
  expect([await host(), await host(), await host()]).toMatchObject([
    "SIGKILL",
    "SIGKILL",
    { error: "Max turns (4) exceeded", turns: 4 },
  ]);
  expect(readFileSync(join(folder, "work"), "utf8")).toBe("first\nfatal\nlast\n");
  expect(model.requests.at(-1)?.history.at(-1)?.text).toContain("outcome unknown");
  expect(model.requests.at(-1)?.system).toBe("Work.");
});
