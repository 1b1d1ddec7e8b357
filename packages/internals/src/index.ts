export { abortable, abortableOpening } from "./abort.ts";
export { notify } from "./listeners.ts";
export { messageOf } from "./thrown.ts";
