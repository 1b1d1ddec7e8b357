import { resolve } from "node:path";
import { Agent } from "@earendil-works/pi-agent-core";

import { loadStreamFn, piModel } from "./pi/model.ts";
import { PiAdapter, type PiClass } from "./pi/pi-adapter.ts";
import type { AgentFactory } from "./runner/adapter.ts";

const AGENT_ENTRY = "src/agent.ts";

export interface PiAgentOptions {
  /** Where the host's files are written. Default `./live`. */
  filesDir?: string;
  /** Module URLs by import specifier, for packages that the host's files import and that are not installed near them. */
  fallbackModules?: Readonly<Record<string, string>>;
  /** For a bundle in which `import()` does not work. */
  importModule?(url: string): Promise<unknown>;
}

/** Hosts pi: the `Agent` in the host's `src/agent.ts` if it sent one, and otherwise pi's own. */
export function piAgent({
  filesDir = "live",
  fallbackModules = {},
  importModule = (url) => import(url),
}: PiAgentOptions = {}): AgentFactory {
  return async (setup) => {
    const { files, endpoint } = setup;
    // What only a host's own files need is loaded only for them.
    const hasFiles = Object.keys(files).length > 0;
    const folder = hasFiles
      ? await (await import("./pi/agent-files.ts")).writeAgentFiles(resolve(filesDir), files)
      : undefined;
    const hasOwnAgent = Object.keys(files).some((path) => resolve(path) === resolve(AGENT_ENTRY));
    const streamFn = await loadStreamFn(setup, { mayChangeMessages: hasOwnAgent });
    if (folder === undefined || !hasOwnAgent) {
      const model = piModel(setup, endpoint.baseUrl);
      return new PiAdapter(setup, { AgentClass: Agent, model, token: endpoint.token, streamFn });
    }

    const { loadAgentClass } = await import("./pi/load-agent.ts");
    const AgentClass = await loadAgentClass(folder, AGENT_ENTRY, { fallbackModules, importModule });
    if (typeof AgentClass !== "function") throw new Error(`${AGENT_ENTRY} does not export a class named Agent`);
    // The host's code may call the model with any client, so it gets a real port.
    const { baseUrl, token } = await endpoint.listen();
    return new PiAdapter(setup, {
      AgentClass: AgentClass as PiClass,
      model: piModel(setup, baseUrl),
      token,
      streamFn,
      isHostsOwn: true,
    });
  };
}
