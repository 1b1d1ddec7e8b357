import { readFileSync } from "node:fs";
import { join } from "node:path";
import { anthropic, createAnthropic } from "@ai-sdk/anthropic";
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAI, openai } from "@ai-sdk/openai";
import { tempDir } from "@fairlead/testkit";
import { ToolLoopAgent } from "ai";
import { expect, onTestFinished, test, vi } from "vitest";
import { aiSdkAgent } from "../src/index.ts";
import { builtIn, call, MCP_SERVER, rig } from "./support/rig.ts";

const imageUrl = "data:image/png;base64,U0NSRUVO";

test.for([
  [
    "shell",
    openai.tools.shell,
    { action: { commands: ["ls"] } },
    { output: [{ stdout: "", stderr: "", outcome: { type: "exit", exitCode: 0 } }] },
  ],
  ["local_shell", openai.tools.localShell, { action: { type: "exec", command: ["ls"] } }, { output: "" }],
  ["apply_patch", openai.tools.applyPatch, { operation: { type: "delete_file", path: "a" } }, { status: "completed" }],
  [
    "computer",
    openai.tools.computer,
    { actions: [{ type: "wait" }] },
    { output: { type: "computer_screenshot", imageUrl } },
  ],
] as const)(
  "OpenAI's %s runs once, and a refusal or an error reaches the model",
  async ([name, make, input, output]) => {
    const execute = vi.fn().mockResolvedValueOnce(output).mockRejectedValueOnce(new Error("It broke"));
    const tools = { [name]: make({ execute, needsApproval: true } as never) };
    // The scripted model stores no items.
    const settings = { tools, providerOptions: { openai: { store: false } } };
    const agent = aiSdkAgent((connection) => new ToolLoopAgent({ model: createOpenAI(connection)("m"), ...settings }));
    const script = [...Array(3).fill(builtIn(name, input)), "done"];
    const { answering, model, items, eventsOf } = await rig(agent, script, {
      api: "openai-responses",
      profile: "openai",
    });
    expect(await answering("go", true, "Not now", true)).toMatchObject({
      reason: "completed",
      answer: "done",
      turns: 4,
    });
    expect([execute.mock.calls.length, items(`${name}_call_output`).length, eventsOf("warning")]).toEqual([2, 3, []]);
    expect(model.requests.at(-1)?.rawBody).toMatch(/Not now.*It broke/);
  },
);

test("Anthropic's bash is one journalled call", async () => {
  const execute = vi.fn(async () => "listed");
  const tools = { bash: anthropic.tools.bash_20250124({ execute, needsApproval: true }) };
  const agent = aiSdkAgent((connection) => new ToolLoopAgent({ model: createAnthropic(connection)("m"), tools }));
  const script = [call("bash", { command: "ls" }), "done"];
  const { answering, said, eventsOf } = await rig(agent, script, { api: "anthropic-messages" });
  await answering("go", true);
  expect([said(), execute.mock.calls.length]).toEqual([["go", "listed"], 1]);
  expect([eventsOf("tool_call").map(({ name }) => name), eventsOf("warning")]).toEqual([["bash"], []]);
});

test("an MCP server's tool is approved, and runs once", async () => {
  const file = join(tempDir(), "calls");
  const transport = new Experimental_StdioMCPTransport({ command: process.execPath, args: [MCP_SERVER, file] });
  const client = await createMCPClient({ transport });
  onTestFinished(() => client.close());
  const tools = await client.tools();
  const agent = aiSdkAgent((connection) => new ToolLoopAgent({ model: createOpenAI(connection).chat("m"), tools }));
  const script = [{ toolCalls: ["a", "b"].flatMap((text) => call("note", { text }).toolCalls) }, "done"];
  const approve = (asked) => asked.arguments.text === "a" || { wait: true as const };
  const { answering, said } = await rig(agent, script, { approve });
  expect((await answering("go", true)).answer).toBe("done");
  expect([readFileSync(file, "utf8"), said().join()]).toEqual(["ab", expect.stringMatching(/noted a.*noted b/)]);
});
