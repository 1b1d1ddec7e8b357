import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { type Step, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished } from "vitest";
import { call } from "./rig.ts";

/**
 * Runs a program that uses `killed-host.ts` through a kill in mid-stream and one in mid-tool, and checks that nothing is
 * repeated. Its agent must stop after the third call of `work`. Gives the run's result and the last request.
 */
export async function surviveKills(program: string, opening: Step[] = []) {
  await using model = await startScriptedModel({
    script: [
      ...opening,
      call("work", { step: "first" }),
      { text: "!!!!!!!!", chunkChars: 1, hang: 5 },
      call("work", { step: "fatal" }),
      call("work", { step: "last" }),
      call("work", { step: "one too many" }),
    ],
  });
  const folder = tempDir();
  const host = () => runHost(program, model.baseUrl, folder);
  expect([await host(), await host()]).toEqual(["SIGKILL", "SIGKILL"]);
  const [result, request] = [await host(), model.requests.at(-1)];
  expect(readFileSync(join(folder, "work"), "utf8")).toBe("first\nfatal\nlast\n");
  expect(request?.history.at(-1)?.text).toContain("outcome unknown");
  return { result, request };
}

/** Gives the signal that killed the program, or else its run's result. */
export async function runHost(program: string, baseUrl: string, folder: string) {
  const child = spawn(process.execPath, [program, baseUrl, folder], {
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "pipe", "ignore"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [printed, [, signal]] = await Promise.all([text(child.stdout), once(child, "close")]);
  return signal ?? JSON.parse(printed);
}
