import { execFileSync } from "node:child_process";
import { isSupported } from "@fairlead/launcher/supported";

const DESCRIBE = "JSON.stringify([process.execPath, process.versions.bun ? '' : process.versions.node])";

/** The runner needs Node itself. A host that runs on Bun or Deno uses the one on `PATH`. */
export function findNode(): string {
  if (!process.versions.bun && !process.versions.deno) return process.execPath;
  const advice = "liveRunnerCommand needs Node 22.22.3, 24.15 or later on PATH, since the runner runs on Node";
  let [path, version] = ["", ""];
  try {
    const printed = execFileSync("node", ["-p", DESCRIBE], { encoding: "utf8", stdio: "pipe", timeout: 10_000 });
    [path, version] = JSON.parse(printed) as [string, string];
  } catch (cause) {
    throw new Error(advice, { cause });
  }
  if (!version || !isSupported({ node: version })) throw new Error(`${advice}, and ${path} is not that`);
  return path;
}
