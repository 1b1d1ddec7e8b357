export { abortable, abortableOpening } from "./abort.ts";
export { notify } from "./listeners.ts";
export { isLoopback, saysNoQuota, saysTooLarge, takesOpenAiFields } from "./providers.ts";
export { messageOf } from "./thrown.ts";
