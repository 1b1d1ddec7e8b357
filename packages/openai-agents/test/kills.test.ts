import { join } from "node:path";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { runHost, surviveKills } from "../../ai-sdk/test/support/kills.ts";
import { call } from "../../ai-sdk/test/support/rig.ts";

test("kills in mid-stream and in mid-tool repeat nothing, and the count of turns and the agent are right", async () => {
  const program = join(import.meta.dirname, "fixtures/host.ts");
  const { result, request } = await surviveKills(program, [call("transfer_to_Worker")]);
  expect([result, request?.system]).toMatchObject([{ error: "Max turns (4) exceeded", turns: 4 }, "Work."]);
});

test("a SandboxAgent keeps its files through kills in mid-stream and in mid-command", async () => {
  const sh = (cmd: string) => call("exec_command", { cmd, login: false });
  await using model = await startScriptedModel({
    script: [
      sh("echo first >> log"),
      { text: "!!!!!!!!", chunkChars: 1, hang: 5 },
      sh("echo fatal >> log; kill -9 $HOST_PID"),
      sh("cat log"),
      "done",
    ],
  });
  const [program, folder] = [join(import.meta.dirname, "fixtures/sandbox-host.ts"), tempDir()];
  const host = () => runHost(program, model.baseUrl, folder);
  expect([await host(), await host(), await host()]).toMatchObject(["SIGKILL", "SIGKILL", { answer: "done" }]);
  expect(model.requests.slice(-2).map(({ history }) => history.at(-1)?.text)).toEqual([
    expect.stringContaining("outcome unknown"),
    expect.stringMatching(/Output:\nfirst\nfatal\n*$/),
  ]);
});
