export { configPathsToHide, configuredConfinement, configuredLimits, readConfig, rulesFileOf } from "./config.ts";
export { addSettings } from "./flags.ts";
export {
  endpointOptions,
  FLAG_LABELS,
  flagKey,
  fromFlagKeys,
  longFlag,
  REVOCABLE,
  SETTINGS,
  type Settings,
  storedSchema,
} from "./settings.ts";
export { verdictOf } from "./terminal/answers.ts";
export { maskPasswords } from "./terminal/mask-passwords.ts";
export { collect, parseSeconds, positiveInteger, positiveNumber, readTextFile } from "./flag-values.ts";
export { createProgram, describeError, runProgram, UsageError } from "./program.ts";
export { jsonLine, oneLine, safeText, shellWord } from "./terminal/safe-text.ts";
export { isReaderGone } from "./terminal/stdout.ts";
