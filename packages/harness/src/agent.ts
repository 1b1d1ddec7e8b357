// Another program's CLI as the session's agent: which settings go with that, and what they become.
import type { AgentCli, AgentProfile } from "@fairlead/agent-cli";
import { isPlain } from "@fairlead/internals";
import type { SessionModel } from "@fairlead/live-session/host";
import type { Api, Upstream } from "@fairlead/llm-sse-bridge";
import type { SandboxOptions } from "@fairlead/sandbox";
import { invalid } from "./errors.ts";
import { type Endpoint, resolveEndpoint } from "./model/endpoint.ts";
import { MAKERS } from "./model/providers.ts";
import { describeModel } from "./model/resolve-model.ts";
import { labelOf, type SettingLabels } from "./settings/schemas.ts";
import type { HarnessSettings } from "./settings/table.ts";

/** In place of a model's id: the program chooses. */
const ITS_CHOICE = "default";
/** For a model that the catalogue lacks. The program asks for what it knows the model to take, and this only caps that. */
const MAX_OUTPUT_TOKENS = 32_000;
/** These shape Fairlead's own agent. */
const OWN_AGENTS = ["system", "subagents", "outputSchema", "thinking", "replay"] as const;
/** These need the model calls, which a program that signs in by itself makes unseen. */
const BRIDGES = ["maxCost", "maxTotalTokens", "maxTurns", "record", "baseUrl", "apiKeyEnv", "headers"] as const;

type Settings = Omit<HarnessSettings, "state"> & { labels?: SettingLabels | undefined };

/** Throws if the settings do not fit the agent. Gives the model's whole name, with the program's own choice filled in. */
export async function checkAgent(settings: Settings): Promise<string> {
  const { labels, agentLogin } = settings;
  const profile = await withLibrary(({ resolveProfile }) => resolveProfile(settings.agent));
  const unfit = OWN_AGENTS.find((name) => settings[name]);
  if (unfit)
    throw invalid(
      `${labelOf(unfit, labels)} does not apply to ${profile.name}: use its own flags, with ${labelOf("agentArgs", labels)}`,
    );
  const unseen = agentLogin && BRIDGES.find((name) => settings[name] !== undefined);
  if (unseen)
    throw invalid(
      `${labelOf(unseen, labels)} cannot be kept with ${labelOf("agentLogin", labels)}, since no model call is seen`,
    );

  const apis = Object.keys(profile.apis) as Api[];
  const model = settings.model || (profile.choosesModel ? `${MAKERS[apis[0] as Api]}/${ITS_CHOICE}` : "");
  const { api, id } = resolveEndpoint({ ...settings, model, needsKey: false });
  if (apis.includes(api)) return model;
  const names = apis.map((one) => `${MAKERS[one]}/${one.split("-")[0] === api.split("-")[0] ? id : "ID"}`).join(" or ");
  throw invalid(
    `This session's agent, ${profile.name}, cannot use ${model}: give ${labelOf("model", labels)} ${names}`,
  );
}

export interface Agent {
  cli: AgentCli;
  /** In place of the settings of the same names. */
  sandbox: Pick<HarnessSettings, "allowHosts" | "secrets" | "surroundings"> & Pick<SandboxOptions, "env">;
  model: SessionModel;
  /** A program may ask other models of its provider, for a title or a sub-agent. */
  models(this: void, id: string): Promise<SessionModel>;
  /** Set if no model call may be made. */
  upstream: Upstream | undefined;
}

export async function openAgent(
  settings: Settings &
    Pick<SandboxOptions, "standIn"> & { isTerminal: boolean | undefined; warn(this: void, message: string): void },
  { endpoint, model }: { endpoint: Endpoint; model: SessionModel },
): Promise<Agent> {
  const {
    agentArgs: args,
    agentLogin: signsIn,
    isTerminal,
    warn,
    network,
    isolation,
    allowHosts = [],
    price,
  } = settings;
  const { api, id, prefix } = endpoint;
  const isItsChoice = id === ITS_CHOICE;
  const profile = settings.agent as string | AgentProfile;
  const cli = await withLibrary(({ openAgentCli }) =>
    openAgentCli({
      profile,
      api,
      model: isItsChoice ? undefined : id,
      args,
      signsIn,
      isTerminal,
      sandbox: settings,
      warn,
    }),
  );
  const capped = (one: SessionModel): SessionModel => ({
    ...one,
    maxOutputTokens: one.maxOutputTokens ?? MAX_OUTPUT_TOKENS,
  });
  return {
    cli,
    sandbox: {
      surroundings: false,
      allowHosts: network || isolation === "off" ? allowHosts : [...allowHosts, ...cli.allowHosts],
      secrets: [...(settings.secrets ?? []), ...cli.secrets],
      env: cli.env,
    },
    // No call goes to "default", so it needs no price.
    model: capped({ ...model, ...(isItsChoice && { reportsCost: true }) }),
    async models(other) {
      const { baseUrl, maxOutputTokens } = settings;
      const found = (await describeModel({ model: `${prefix}/${other}`, baseUrl, maxOutputTokens, needsKey: false }))
        .model;
      return capped({ ...found, price: (isItsChoice ? price : undefined) ?? found.price ?? price });
    },
    upstream: signsIn
      ? { api, call: () => Promise.reject(new Error("This agent reaches its model by itself")) }
      : undefined,
  };
}

/** A session has one agent for life, since no other can read its conversation. */
export function refuseOtherAgent(name: string, earlier: unknown, now: unknown): void {
  const [was, is] = [earlier, now].map((agent) => (isPlain(agent) ? agent.name : agent));
  if (String(was).toLowerCase() === String(is).toLowerCase()) return;
  const label = typeof was === "string" ? was : "Fairlead's own agent";
  throw invalid(
    `Session "${name}" was begun with ${label}, and no other agent can read its conversation: start a new one`,
  );
}

/** The library is loaded only for a session that needs it. */
async function withLibrary<Result>(
  work: (library: typeof import("@fairlead/agent-cli")) => Result,
): Promise<Awaited<Result>> {
  const library = await import("@fairlead/agent-cli");
  try {
    return await work(library);
  } catch (error) {
    throw error instanceof library.AgentCliError ? invalid(error.message) : error;
  }
}
