import { describeIssues } from "@fairlead/internals";
import { AgentCliError } from "./errors.ts";
import { type AgentProfile, profileSchema } from "./profile.ts";
import { CLAUDE } from "./profiles/claude.ts";
import { CODEX } from "./profiles/codex.ts";
import { OPENCODE } from "./profiles/opencode.ts";

const BUILT_IN = [CLAUDE, CODEX, OPENCODE];

/** Takes `claude`, `codex` or `opencode`, or checks a profile of your own. */
export function resolveProfile(given: unknown): AgentProfile {
  if (typeof given === "string") {
    const found = BUILT_IN.find(({ name }) => name === given.toLowerCase());
    if (found) return structuredClone(found);
    const names = BUILT_IN.map(({ name }) => name).join(", ");
    throw new AgentCliError("invalid_profile", `There is no agent named "${given}": give ${names} or a profile`);
  }
  const { data, error } = profileSchema.safeParse(given);
  if (data) return data;
  throw new AgentCliError("invalid_profile", `The agent's profile is not valid: ${describeIssues(error)}`, {
    cause: error,
  });
}
