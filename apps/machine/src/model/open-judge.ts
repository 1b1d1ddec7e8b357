import { startBridge } from "@fairlead/llm-sse-bridge";
import { createJudge, type Judge, type Machine } from "@fairlead/machine-core";
import { createPool, type Runtime } from "@fairlead/primed-pool";
import type { OpenAIOptions } from "@fairlead/primed-pool/openai";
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
  const makeRuntime = await loadRuntime(model);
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

function loadRuntime({ endpoint }: ChosenModel): Promise<MakeRuntime> {
  const openai = async (api: OpenAIOptions["api"]): Promise<MakeRuntime> => {
    const { openaiRuntime } = await import("@fairlead/primed-pool/openai");
    // Other servers may refuse OpenAI's cache fields.
    const cache = new URL(endpoint.baseUrl).host === "api.openai.com" ? undefined : "none";
    return (options) => openaiRuntime({ ...options, api, cache });
  };
  const loaders: Record<typeof endpoint.api, () => Promise<MakeRuntime>> = {
    "openai-chat": () => openai("openai-chat"),
    "openai-responses": () => openai("openai-responses"),
    "anthropic-messages": async () => (await import("@fairlead/primed-pool/anthropic")).anthropicRuntime,
  };
  return loaders[endpoint.api]();
}
