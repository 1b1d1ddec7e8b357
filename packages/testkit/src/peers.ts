import { existsSync } from "node:fs";
import { join } from "node:path";
import { repoRoot } from "./index.ts";

/** The script of a program that `.ci/tools/protocol-peers.sh` installs, to run with Node; "" where it is absent. */
export function protocolPeer(name: "mcp-server-everything" | "mcp-inspector" | "conformance" | "acpx"): string {
  const path = join(repoRoot, ".toolchain/protocol-peers/node_modules/.bin", name);
  return existsSync(path) ? path : "";
}
