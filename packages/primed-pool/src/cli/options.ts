import { z } from "zod";

/**
 * With an API key, the CLI's config and transcripts stay in the pool's private folder. On a login, transcripts lie in
 * your config folder, and the pool deletes only those whose ids it recorded. If the host is killed, its CLI processes
 * end with it, and the next pool on that `stateDir` deletes what it left.
 */
export interface CliOptions {
  model: string;
  /** An API key, or the login that the user made with the CLI itself. */
  auth: { apiKey: string } | "login";
  baseUrl?: string;
  effort?: string;
  /** The program to run. Default: the CLI's usual name, on `PATH`. */
  command?: string;
  /** Holds each pool's private folder. Default: `fairlead/primed-pool` in `$XDG_STATE_HOME` or `~/.local/state`. */
  stateDir?: string;
  /** Where the login is kept, if not in the CLI's usual place. Unused with an API key. */
  configDir?: string;
  /** Further variables for the CLI, which inherits only basics such as `PATH` and `HOME`. `undefined` removes one. */
  env?: Record<string, string | undefined>;
}

const word = z.string().regex(/^[^-\0][^\0]*$/, "must not be empty or start with a dash");

export const cliSettings = z.object({
  model: word,
  auth: z.union([z.literal("login"), z.object({ apiKey: z.string().min(1) })], 'must be "login" or { apiKey }'),
  baseUrl: z.url().optional(),
  effort: word.optional(),
  command: z.string().min(1).optional(),
  stateDir: z.string().min(1).optional(),
  configDir: z.string().min(1).optional(),
  env: z.record(z.string(), z.string().optional()).optional(),
});
