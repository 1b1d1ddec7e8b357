export { abortable, abortableOpening } from "./abort.ts";
export { notify } from "./listeners.ts";
export { describeIssues, describeUnknownLimit } from "./options.ts";
export { isWithin } from "./paths.ts";
export { classifyFailure } from "./provider-failures.ts";
export { readAnthropicUsage, readChatUsage, readCodexUsage, readResponsesUsage } from "./provider-usage.ts";
export { isLoopback, takesOpenAiFields } from "./providers.ts";
export { messageOf } from "./thrown.ts";
export { addUsage, noUsage, promptTokens, type Usage, withTotal } from "./usage.ts";
