import { lastingFlagsSchema } from "@fairlead/cli-kit/session/flags";
import { z } from "zod";

/** What `submit` stores as a task's settings. This is a stored format. */
export const taskSettingsSchema = lastingFlagsSchema.extend({
  setup: z.string().optional(),
  setupTimeout: z.number().optional(),
});
