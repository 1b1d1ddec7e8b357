export { addEndpointFlags, type EndpointFlags, endpointOptions, priceOption } from "./endpoint-flags.ts";
export { collect, positiveInteger, positiveNumber, readTextFile } from "./flag-values.ts";
export { createProgram, describeError, runProgram, UsageError } from "./program.ts";
export { jsonLine, oneLine, safeText } from "./terminal/safe-text.ts";
export { isReaderGone } from "./terminal/stdout.ts";
