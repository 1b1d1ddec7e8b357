import { endpointOptions, type Settings } from "@fairlead/cli-kit";
import { type Endpoint, resolveModel } from "@fairlead/harness/model";
import { guard, type Upstream } from "@fairlead/llm-sse-bridge";
import type { Machine } from "@fairlead/machine-core";
import type { MachineModel } from "@fairlead/machine-core/pi";

export interface ChosenModel {
  /** API/ID. */
  name: string;
  endpoint: Endpoint;
  profile: MachineModel;
  /** Holds the key, and is pinned to this model. */
  upstream: Upstream;
}

/** The model that the flags name, or else the machine's own. */
export async function machineModel(machine: Machine, flags: Settings): Promise<ChosenModel> {
  const name = flags.model ?? machine.model;
  const { endpoint, model, upstream } = await resolveModel(endpointOptions({ ...flags, model: name }));
  // The machine's `modelOptions`, such as its price and window, describe only its own model.
  const own = name === machine.model ? machine.modelOptions : {};
  return { name, endpoint, profile: { ...model, ...own }, upstream: guard(upstream, { model: model.id }) };
}
