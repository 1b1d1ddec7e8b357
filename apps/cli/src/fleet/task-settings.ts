// What a task holds for its worker. This is a stored format.
import { longFlag, SETTINGS, type Settings, storedSchema, UsageError } from "@fairlead/cli-kit";
import { secretSettings } from "@fairlead/harness/settings";
import { z } from "zod";
import { liftFlags } from "../session/saved.ts";

interface SetUp {
  setup?: string | undefined;
  /** In seconds. */
  setupTimeout?: number | undefined;
  /** In a shared folder too, the worker takes snapshots. They stay on its machine, where a server can read them. */
  keepsHistory?: boolean | undefined;
}

const specSchema = z.object({
  session: z.unknown().optional(),
  setup: z.string().optional(),
  setupTimeout: z.number().optional(),
  keepsHistory: z.boolean().optional(),
});

export function taskSettings(session: Settings, setUp: SetUp = {}): Record<string, unknown> {
  const [secret] = secretSettings(session);
  if (!secret) return { session, ...setUp };
  throw new UsageError(
    `This ${longFlag(SETTINGS[secret])} may hold a secret, so it cannot be stored: give it to "fairlead worker"`,
  );
}

/** An earlier release stored flags in the place of `session`. */
export function readTaskSettings(stored: Record<string, unknown>): SetUp & { session: Settings } {
  const { session = liftFlags(stored), ...setUp } = specSchema.parse(stored);
  return { ...setUp, session: storedSchema.parse(session) };
}
