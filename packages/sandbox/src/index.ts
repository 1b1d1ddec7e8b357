export type { Child, ChildExit, StdioEntry, StopOptions } from "./child.ts";
export { SandboxError, type SandboxErrorCode } from "./errors.ts";
export { type IsolationSupport, probeIsolation } from "./probe.ts";
export {
  createSandbox,
  type Isolation,
  type Sandbox,
  type SandboxOptions,
  type SandboxSpawnOptions,
} from "./sandbox.ts";
export { spawnChild, type SpawnOptions } from "./spawn-child.ts";
