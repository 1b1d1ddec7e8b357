import { z } from "zod";

/** The flags that a session remembers. This is a stored format. */
export const pythonSettingsSchema = z
  .object({
    interpreter: z.string(),
    with: z.array(z.string()),
    cellTimeout: z.number(),
    maxMemory: z.number(),
    figures: z.string(),
  })
  .partial();
