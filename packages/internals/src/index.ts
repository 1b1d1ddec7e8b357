export { abortable, abortableOpening } from "./abort.ts";
export { notify } from "./listeners.ts";
export { describeIssues, describeUnknownLimit } from "./options.ts";
export { isWithin } from "./paths.ts";
export { isLoopback, saysNoQuota, saysTooLarge, takesOpenAiFields } from "./providers.ts";
export { messageOf } from "./thrown.ts";
export { addUsage, noUsage } from "./usage.ts";
