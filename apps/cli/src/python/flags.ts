import { resolve } from "node:path";
import { collect, positiveInteger, positiveNumber } from "@fairlead/cli-kit";
import { pythonSettingsSchema } from "./settings.ts";
import type { Command } from "commander";
import type { z } from "zod";

/** None has a default here: a flag that is absent must leave a resumed session's own value in force. */
export function addPythonFlags(command: Command): Command {
  return command
    .optionsGroup("Python:")
    .option("--interpreter <path>", "CPython 3.10 or later (default: python3)")
    .option("--with <package>", "have uv install this first; may be repeated", collect)
    .option("--cell-timeout <seconds>", "time for one cell (default 600)", positiveNumber)
    .option("--max-memory <MiB>", "memory of the shell (default: half of the machine's)", positiveInteger)
    .option("--figures <dir>", "where in the workspace figures are saved (default: figures)");
}

export function settingsFromFlags(flags: unknown): z.infer<typeof pythonSettingsSchema> {
  const settings = pythonSettingsSchema.parse(flags);
  if (settings.interpreter?.includes("/")) settings.interpreter = resolve(settings.interpreter);
  return settings;
}
