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
  isPlainlyExact,
  isRawNumber,
  parseExactly,
  quoteInexactNumbers,
  rawNumberIn,
} from "./exact-numbers.ts";
export { FairSlots } from "./fair-slots.ts";
export { copyJson, isPlain, isSameJson, jsonAround, jsonBytes, sharedLength } from "./json-values.ts";
export { resolveReference } from "./json-pointer.ts";
export { notify } from "./listeners.ts";
export { describeIssues, describeUnknownLimit, fieldsBesideOptions, withFields } from "./options.ts";
export { OWNER } from "./owner.ts";
export { homeFolder, isWithin, userStateFolder, wholePath, xdgPath } from "./paths.ts";
export { type ImageHeader, imageTypeOf, readImageHeader } from "./image-header.ts";
export { isSecretName, secretsAmong } from "./secrets.ts";
export { loadSqlite } from "./sqlite.ts";
export { isLoopback, proxyOptions } from "./proxy.ts";
export { decodeText, encodingOf, words } from "./text.ts";
export { attempt, codeOf, messageOf } from "./thrown.ts";
export { addUsage, noUsage, promptTokens, type Usage, usageSince, withTotal } from "./usage.ts";
export { editSchemas } from "./edit-schemas.ts";
export { isSameSecret, readRequestBody } from "./requests.ts";
export { MAX_TIMER_MS, settlesWithin } from "./settles-within.ts";
