export type { CellEvent, CellResult, Display, ExecOptions } from "./cell.ts";
export { KernelError, type KernelErrorCode } from "./errors.ts";
export { type Kernel, type KernelInfo, startKernel } from "./kernel.ts";
export type { KernelLimits, KernelOptions } from "./options.ts";
export { type PythonTool, pythonTool, type PythonToolOptions } from "./python-tool.ts";
export type { Figure } from "./render.ts";
export type { Shell, ShellToolContext } from "./shell.ts";
export { pythonStubs } from "./stubs.ts";
