export { describeArguments, describeChanges, EventPrinter } from "./event-printer.ts";
export { beginClosing, exitStatus, GRACE_MS, INTERRUPTED_STATUS, STOPPING } from "./leave.ts";
export { LineInput } from "./line-input.ts";
export { describeApplied, describeWentBack } from "./outcomes.ts";
export { onInterrupt, onTerminate } from "./signals.ts";
