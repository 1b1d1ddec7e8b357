import { join } from "node:path";
import { movingFrames } from "./descriptors.ts";

/**
 * The command that starts this runner in a sandbox, for `commandRunner`. It moves the frames itself, which spares the
 * runner a second start of Node.
 */
export function liveRunnerCommand(): { command: string; args: string[]; readable: string[]; isolation: "auto" } {
  const folder = import.meta.dirname;
  return {
    command: "/bin/sh",
    args: movingFrames([process.execPath, join(folder, "bin.cjs")]),
    // Some builds of Node load libraries from beside their own `bin` folder.
    readable: [folder, process.execPath, join(process.execPath, "../../lib")],
    isolation: "auto",
  };
}
