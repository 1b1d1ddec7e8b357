import { z } from "zod";

export const pathInput: z.ZodString = z
  .string()
  .min(1)
  .max(4096)
  .refine((path) => !path.includes("\0"), "A path cannot hold a NUL character")
  .describe("Relative to the workspace, or absolute");
