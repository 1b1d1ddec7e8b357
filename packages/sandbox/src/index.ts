export type { Child, ChildExit, StdioEntry, StopOptions } from "./child.ts";
export { SandboxError, type SandboxErrorCode } from "./errors.ts";
export { type Checkout, findCheckout } from "./git/checkout.ts";
export { type LimitSupport, probeLimits } from "./limits/limits.ts";
export { checkSandboxOptions, type Isolation, type SandboxEvent, type SandboxOptions } from "./options.ts";
export { type IsolationSupport, probeIsolation } from "./probe.ts";
export { createSandbox, type Sandbox, type SandboxSpawnOptions } from "./sandbox.ts";
export { spawnChild, type SpawnOptions } from "./spawn-child.ts";
