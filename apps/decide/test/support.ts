import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { onTestFinished } from "vitest";
import { startMockProvider } from "../../../packages/primed-pool/test/support/mock-provider.ts";
import { longSpec } from "../../../packages/primed-pool/test/support/specs.ts";

export const bin = join(import.meta.dirname, "../dist/bin.js");
export const jsonl = (inputs: string[]) => inputs.map((input) => `${JSON.stringify({ input })}\n`).join("");
export const parseLines = (text: string) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** A mock provider, a folder with a task in it, and the built command. */
export async function setUp(model = "openai/gpt-6") {
  const mock = await startMockProvider();
  onTestFinished(() => mock.close());
  const cwd = tempDir();
  const write = (name: string, content: string | Buffer) => writeFileSync(join(cwd, name), content);
  write("rules.md", longSpec().instructions);
  write("handbook.md", longSpec().context);
  const baseUrl = /^(anthropic|claude)/.test(model) ? mock.url : `${mock.url}/v1`;
  const common = ["--model", model, "--base-url", baseUrl, "--instructions", "rules.md", "--context", "handbook.md"];
  const env = {
    PATH: "/usr/bin:/bin",
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE ?? "",
    HOME: cwd,
    OPENAI_API_KEY: "dummy",
    ANTHROPIC_API_KEY: "dummy",
  };

  function start(...args: string[]) {
    const child = spawn(process.execPath, [bin, ...common, ...args], { cwd, env });
    onTestFinished(() => void child.kill("SIGKILL"));
    const seen = { stdout: "", stderr: "" };
    child.stdin.on("error", () => {});
    child.stdout.setEncoding("utf8").on("data", (text) => (seen.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (seen.stderr += text));
    const done = once(child, "close").then(([status]) => ({
      status,
      ...seen,
      lines: seen.stdout.startsWith("{") ? parseLines(seen.stdout) : [],
    }));
    return { child, seen, done };
  }
  function run(stdin: string, ...args: string[]) {
    const { child, done } = start(...args);
    child.stdin.end(stdin);
    return done;
  }
  return { mock, cwd, env, common, write, start, run, asked: () => mock.requests.map(({ input }) => input) };
}
