import { inProcessRunner } from "@fairlead/live-session/host";
import { piAgent } from "@fairlead/live-session/pi";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { tempDir } from "@fairlead/testkit";
import { onTestFinished } from "vitest";
import { type HarnessOptions, openHarness } from "../../src/index.ts";

const runner = inProcessRunner(piAgent());
export const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: input }] });

export async function setUp(script: Script = []) {
  const model = await startScriptedModel({ script, apiKey: "dummy" });
  onTestFinished(model.close);
  const base = { model: "openai/mock", baseUrl: model.baseUrl, apiKey: "dummy", workspace: tempDir(), runner };
  return { base, requests: model.requests, url: model.url };
}

export async function ask(options: HarnessOptions, text = "Go") {
  await using harness = await openHarness(options);
  return await harness.session.prompt(text);
}
