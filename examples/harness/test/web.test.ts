import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { createSessionClient } from "@fairlead/session-http/client";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";

const EXAMPLE = join(import.meta.dirname, "../web.ts");

test("the web product has under 40 lines, asks before a command, and keeps its users apart", async () => {
  expect(readFileSync(EXAMPLE, "utf8").split("\n").length).toBeLessThan(40);
  const script = [{ toolCalls: [{ name: "bash", arguments: { command: "echo hi > made" } }] }, "done"];
  await using model = await startScriptedModel({ script, api: "openai-responses" });
  const cwd = tempDir();
  const env = { OPENAI_BASE_URL: model.baseUrl, OPENAI_API_KEY: "dummy", PORT: "0", USERS: '{"a":"ada","b":"bo"}' };
  const child = spawn(process.execPath, [EXAMPLE], { cwd, env: { ...env, PATH: process.env.PATH, HOME: tempDir() } });
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
  });
  const url = `http://127.0.0.1:${Number(await once(child.stdout, "data"))}`;
  const [ada, bo] = ["a", "b"].map((token) => createSessionClient({ url, token }));

  await ada!.create({ name: "ada.1", message: "go" });
  for await (const event of ada!.events("ada.1")) {
    if (event.type === "result") break;
    if (event.type !== "waiting") continue;
    await expect(bo!.answer("ada.1", event.waits[0]!.id, true)).rejects.toMatchObject({ code: "forbidden" });
    await ada!.answer("ada.1", event.waits[0]!.id, true);
  }
  expect(readFileSync(join(cwd, "work/ada.1/made"), "utf8")).toBe("hi\n");
  expect((await bo!.list()).sessions).toEqual([]);
});
