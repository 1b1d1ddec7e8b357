export { abortable, abortableOpening } from "./abort.ts";
export type { Agrees } from "./agrees.ts";
export { brandError } from "./error-brand.ts";
export {
  convertRawNumbers,
  describeInexactNumber,
  endOfString,
  hasRawNumbers,
  inexactCallResult,
  inexactNumberIn,
  isRawNumber,
  parseExactly,
  quoteInexactNumbers,
  rawNumberIn,
} from "./exact-numbers.ts";
export { copyJson, isPlain, isSameJson, jsonBytes, sharedLength } from "./json-values.ts";
export { notify } from "./listeners.ts";
export { describeIssues, describeUnknownLimit, fieldsBesideOptions, withFields } from "./options.ts";
export { saysOverflow, saysRateLimit, windowNamedIn } from "./overflow.ts";
export { isWithin, userStateFolder, wholePath } from "./paths.ts";
export { readImageHeader } from "./pi/image-header.ts";
export { classifyFailure, saysCallFailed, statusOfReported } from "./provider-failures.ts";
export { readAnthropicUsage, readChatUsage, readCodexUsage, readCost, readResponsesUsage } from "./provider-usage.ts";
export { parseDuration } from "./provider-waits.ts";
export { isLoopback, isOpenAiModel, takesOpenAiFields } from "./providers.ts";
export { isSecretName } from "./secrets.ts";
export { loadSqlite } from "./sqlite.ts";
export { proxyOptions } from "./proxy.ts";
export { decodeText } from "./text.ts";
export { attempt, codeOf, messageOf } from "./thrown.ts";
export { addUsage, noUsage, promptTokens, stoppedAtLimit, type Usage, usageSince, withTotal } from "./usage.ts";
