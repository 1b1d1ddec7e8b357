import { startBridge } from "@fairlead/llm-sse-bridge";
import { createJudge, type Judge, type Machine } from "@fairlead/machine-core";
import { createPool, type Runtime } from "@fairlead/primed-pool";
import { anthropicRuntime } from "@fairlead/primed-pool/anthropic";
import { openaiRuntime } from "@fairlead/primed-pool/openai";
import type { ModelFlags } from "./flags.ts";
import { type ChosenModel, machineModel } from "./machine-model.ts";

export interface OpenJudge extends Judge, AsyncDisposable {}

const apiOf = (model: string): string | undefined => model.split("/", 1)[0];

export function judgeName(machine: Machine, flags: ModelFlags): string {
  return flags.judgeModel ?? machine.judgeModel ?? flags.model ?? machine.model;
}

export async function openJudge(machine: Machine, flags: ModelFlags): Promise<OpenJudge> {
  const name = judgeName(machine, flags);
  // The model's key and headers go to no other address than the one that they were given for.
  const sharesEndpoint = !flags.judgeBaseUrl && apiOf(name) === apiOf(flags.model ?? machine.model);
  const model = await machineModel(machine, {
    ...(sharesEndpoint ? flags : { baseUrl: flags.judgeBaseUrl }),
    model: name,
  });
  const makeRuntime = runtimeFor(model);
  const bridge = await startBridge({ upstream: model.upstream });
  const pool = createPool({
    runtime: makeRuntime({ model: model.profile.id, baseUrl: bridge.baseUrl, apiKey: bridge.token }),
  });
  return {
    ...createJudge({ pool, model: name, price: model.profile.price }),
    [Symbol.asyncDispose]: () => pool.close().finally(bridge.close),
  };
}

type MakeRuntime = (options: { model: string; baseUrl: string; apiKey: string }) => Runtime;

function runtimeFor({ endpoint }: ChosenModel): MakeRuntime {
  // Other servers may refuse OpenAI's cache fields.
  const cache = new URL(endpoint.baseUrl).host === "api.openai.com" ? undefined : "none";
  const runtimes: Record<typeof endpoint.api, MakeRuntime> = {
    "openai-chat": (options) => openaiRuntime({ ...options, cache }),
    "openai-responses": (options) => openaiRuntime({ ...options, cache, api: "openai-responses" }),
    "anthropic-messages": anthropicRuntime,
  };
  return runtimes[endpoint.api];
}
