export { type MachineModel, piMachineAgent, type PiMachineAgentOptions } from "./pi/agent.ts";
