import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { probeIsolation } from "@fairlead/sandbox";
import { repoRoot, tempDir } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";

const KEY = "dummy-key-3c9e";
const COMMAND = "env > made";
const packages = join(repoRoot, ".toolchain/vendor-clis/node_modules");
// Claude's own package is a stub until its install script has run.
const folders = [join(packages, `@anthropic-ai/claude-code-linux-${process.arch}`), join(packages, ".bin")];
const canRun = folders.every((folder) => existsSync(folder)) && (await probeIsolation()).available;

describe.skipIf(!canRun).each([
  { name: "claude", api: "anthropic-messages", tool: { name: "Bash", arguments: { command: COMMAND } } },
  { name: "codex", api: "openai-responses", tool: { name: "exec_command", arguments: { cmd: COMMAND } } },
] as const)("$name in the sandbox", ({ name, api, tool }) => {
  async function run(maxTokens: number) {
    const script = [{ toolCalls: [tool], usage: { inputTokens: 900, outputTokens: 100 } }, "All done"];
    await using model = await startScriptedModel({ script, api, apiKey: KEY });
    const cwd = tempDir();
    const child = spawn(process.execPath, [join(import.meta.dirname, "../vendor-cli.ts"), name, "Go"], {
      cwd,
      env: {
        PATH: [...folders, dirname(process.execPath), "/usr/bin", "/bin"].join(":"),
        HOME: tempDir(),
        TMPDIR: tempDir(),
        MODEL: "scripted",
        MAX_TOKENS: String(maxTokens),
        ANTHROPIC_BASE_URL: model.baseUrl,
        ANTHROPIC_API_KEY: KEY,
        OPENAI_BASE_URL: model.baseUrl,
        OPENAI_API_KEY: KEY,
      },
    });
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { status, said: stdout + stderr, calls: model.requests.length, made: join(cwd, "made") };
  }

  test("works in the folder, and never sees the key", async () => {
    const { made, ...outcome } = await run(1_000_000);
    expect(outcome).toEqual({ status: 0, calls: 2, said: expect.stringContaining("All done") });
    expect(readFileSync(made, "utf8")).not.toContain(KEY);
  });

  test("stops at a spent budget, and does not try again", async () => {
    const { status, calls, said } = await run(500);
    expect(said).toMatch(/budget is spent[^]*Spent 1000 tokens in 1 calls/);
    expect(said).not.toMatch(/Reconnecting|retrying/i);
    expect([status, calls]).toEqual([1, 1]);
  });
});
