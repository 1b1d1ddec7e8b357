import { readFileSync } from "node:fs";
import { Agent, TraceProvider } from "@openai/agents";
import { expect, onTestFinished, test } from "vitest";
import { openAiAgent } from "../src/index.ts";
import { rig } from "../../ai-sdk/test/support/rig.ts";

const manifest = (folder: string) =>
  JSON.parse(readFileSync(new URL(`../${folder}package.json`, import.meta.url), "utf8"));

test("the only version of the SDK that is allowed is the one that is tested", () => {
  expect(manifest("").peerDependencies["@openai/agents"]).toBe(manifest("node_modules/@openai/agents/").version);
});

test("an SDK that lacks a method that is wrapped fails the run before any request", async () => {
  const original = Object.getOwnPropertyDescriptors(TraceProvider.prototype);
  onTestFinished(() => void Object.defineProperties(TraceProvider.prototype, original));
  Reflect.deleteProperty(TraceProvider.prototype, "createTrace");
  const { session, model } = await rig(openAiAgent(new Agent({ name: "A" })), ["hi"]);
  expect([(await session.prompt("go")).error, model.requests]).toEqual([expect.stringContaining("createTrace"), []]);
});
