export { addSandboxFlags, type SandboxFlags } from "./sandbox-flags.ts";
export { checkSandboxFlags, openSandbox } from "./session/open-sandbox.ts";
