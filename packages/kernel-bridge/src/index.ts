export type { CellEvent, CellResult, Display } from "./cell.ts";
export { KernelError, type KernelErrorCode } from "./errors.ts";
export { type Kernel, type KernelInfo, startKernel } from "./kernel.ts";
export type { KernelLimits } from "./limits.ts";
export type { KernelOptions } from "./options.ts";
export { type PythonTool, pythonTool, type PythonToolOptions } from "./python-tool.ts";
export type { Figure } from "./render.ts";
export type { ExecOptions, Shell, ShellToolContext } from "./shell.ts";
export { pythonStubs } from "./stubs.ts";
