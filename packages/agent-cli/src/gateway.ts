// The program's own choice of a server is replaced by the bridge, so the host must be able to tell that the user made one.
import { join } from "node:path";
import type { Api } from "@fairlead/llm-sse-bridge";
import type { AgentProfile } from "./profile.ts";
import { fieldsOf, readSettings } from "./settings-files.ts";
import { matchesIn, userFolder } from "./user-files.ts";

export async function findGateway({ user }: AgentProfile, api: Api): Promise<string | undefined> {
  const { files = "", keys = [], maker = "" } = user?.gateways?.[api] ?? {};
  if (!user || !files) return undefined;
  for (const name of matchesIn(userFolder(user), files)) {
    const path = join(userFolder(user), name);
    const settings = await readSettings(path);
    for (const key of keys) {
      const value = key.split(".").reduce((within, field) => fieldsOf(within)[field], settings);
      if (typeof value === "string" && value && !new RegExp(maker).test(value)) return `${key} in ${path}`;
    }
  }
  return undefined;
}
