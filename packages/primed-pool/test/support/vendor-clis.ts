import { globSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { resolve } from "node:path";

const PATTERNS = {
  claude: "@anthropic-ai/claude-code-linux-{x64,arm64}/claude",
  codex: "@openai/codex-linux-*/vendor/*/bin/codex",
};

export const DUMMY_AUTH = { apiKey: "dummy-not-a-key" };

/** The pinned copy of a CLI. It is handed out only inside `contract/confine.sh`, where it can reach nothing but the mock. */
export function vendorCli(name: keyof typeof PATTERNS): string {
  const isConfined = process.env.FAIRLEAD_CONFINED && Object.keys(networkInterfaces()).every((each) => each === "lo");
  if (!isConfined) throw new Error("The real CLIs run only under packages/primed-pool/contract/confine.sh.");
  const modules = resolve(import.meta.dirname, "../../../../.toolchain/vendor-clis/node_modules");
  const [path] = globSync(PATTERNS[name], { cwd: modules });
  if (!path) throw new Error("Run packages/primed-pool/contract/install.sh first.");
  return resolve(modules, path);
}
