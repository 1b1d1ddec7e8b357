import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { undoSession } from "@fairlead/live-session/host";
import { openSnapshots } from "@fairlead/snapshots";
import { tempDir, until } from "@fairlead/testkit";
import { Agent, applyPatchTool, computerTool, MCPServerStdio, shellTool } from "@openai/agents";
import { expect, onTestFinished, test, vi } from "vitest";
import { builtIn, call, MCP_SERVER, rig } from "../../ai-sdk/test/support/rig.ts";
import { currentCall, openAiAgent } from "../src/index.ts";

const strict = { api: "openai-responses", profile: "openai" } as const;
const sh = (command: string) => builtIn("shell", { action: { commands: [command] } });
const together = (...steps: ReturnType<typeof call>[]) => ({ toolCalls: steps.flatMap(({ toolCalls }) => toolCalls) });

test("a shell call runs once, waits for its approval across hosts, and is not repeated when it was cut off", async () => {
  const ran: string[] = [];
  const shell = shellTool({
    name: "terminal",
    needsApproval: async (_context, { commands }) => commands[0]!.startsWith("rm"),
    shell: {
      async run({ commands: [command] }) {
        ran.push(command!);
        const { signal } = currentCall();
        if (command === "hang") await until(() => signal.aborted);
        return { output: [{ stdout: `did ${command}`, stderr: "", outcome: { type: "exit", exitCode: 0 } }] };
      },
    },
  });
  const script = [together(sh("ls"), sh("rm a")), sh("rm b"), "done", sh("hang"), "checked"];
  const agent = openAiAgent(new Agent({ name: "A", tools: [shell] }));
  const { answering, open, items, eventsOf } = await rig(agent, script, strict);
  expect(await answering("go", true, "keep it")).toMatchObject({ reason: "completed", answer: "done", turns: 3 });
  const host = await open();
  await host.send("more");
  await until(() => ran.includes("hang"));
  await host.close();
  expect(await (await open()).wait()).toMatchObject({ answer: "checked" });
  expect(ran).toEqual(["ls", "rm a", "hang"]);
  expect(items("shell_call_output").map(({ output }) => output[0].stdout + output[0].stderr)).toEqual([
    "did ls",
    "did rm a",
    expect.stringContaining("keep it"),
    expect.stringContaining("outcome unknown"),
  ]);
  expect(eventsOf("tool_call").map(({ name, isWithheld }) => isWithheld ?? name)).toEqual(Array(4).fill("terminal"));
  expect(eventsOf("warning")).toEqual([]);
});

test("a tool's own onApproval decides, and nobody else is asked", async () => {
  const run = vi.fn(async () => ({ output: [] }));
  const onApproval = async (_context, { rawItem }) => ({ approve: rawItem.action.commands[0] === "ls" });
  const agent = new Agent({ name: "A", tools: [shellTool({ shell: { run }, needsApproval: true, onApproval })] });
  const { session } = await rig(openAiAgent(agent), [sh("ls"), sh("rm"), "done"], strict);
  expect([(await session.prompt("go")).answer, run.mock.calls.length]).toEqual(["done", 1]);
});

test("a patch is approved, and an undo takes it back", async () => {
  const workspace = tempDir();
  const snapshots = await openSnapshots({ workspace, path: tempDir() });
  onTestFinished(() => snapshots.close());
  const write = async ({ path, diff }) => writeFileSync(join(workspace, path), diff);
  const editor = { createFile: write, updateFile: write, deleteFile: vi.fn() };
  const agent = openAiAgent(new Agent({ name: "A", tools: [applyPatchTool({ editor, needsApproval: true })] }), {
    tools: { apply_patch: { writes: ({ path }) => [String(path)] } },
  });
  const script = [
    builtIn("apply_patch", { operation: { type: "create_file", path: "a", diff: "+x" } }),
    builtIn("apply_patch", { operation: { type: "delete_file", path: "a" } }),
    "done",
  ];
  const { answering, store, items } = await rig(agent, script, { ...strict, snapshots });
  expect((await answering("go", true, false)).files?.changes).toEqual([{ path: "a", kind: "added" }]);
  expect(items("apply_patch_call_output")).toMatchObject([{ status: "completed" }, { status: "failed" }]);
  await undoSession(store, "s", { snapshots });
  expect([existsSync(join(workspace, "a")), editor.deleteFile.mock.calls]).toEqual([false, []]);
});

test("a computer's actions are one call, and the model is told of one that was refused or failed", async () => {
  const log: string[] = [];
  class Screen {
    #typed = "";
    screenshot = () => "U0NSRUVO";
    type(text: string) {
      if (text === "crash") throw new Error("The screen is locked");
      log.push((this.#typed += text));
    }
  }
  const computer = {
    create: () => (log.push("create"), new Screen()),
    dispose: ({ computer: made }) => void log.push(`dispose ${made instanceof Screen}`),
  };
  const typing = (...texts: string[]) =>
    builtIn("computer", { actions: texts.map((text) => ({ type: "type", text })) });
  const agent = openAiAgent(new Agent({ name: "A", tools: [computerTool({ name: "computer", computer } as never)] }));
  const script = [typing("a", "b"), typing("secret"), typing("crash"), typing("c"), "done"];
  const approve = (asked) => !JSON.stringify(asked.arguments).includes("secret") || "not that";
  const { session, model, items, eventsOf } = await rig(agent, script, { ...strict, approve });
  expect((await session.prompt("go")).answer).toBe("done");
  expect(log).toEqual(["create", "a", "ab", "abc", "dispose true"]);
  expect(eventsOf("tool_call")[0]?.arguments).toEqual({ actions: script[0].toolCalls[0].arguments.actions });
  expect(items("computer_call_output").map(({ output }) => output.image_url.endsWith("U0NSRUVO"))).toEqual([
    true,
    false,
    false,
    true,
  ]);
  expect(model.requests.map(({ system }) => system.match(/not that|is locked/)?.[0] ?? "")).toEqual([
    "",
    "",
    "not that",
    "is locked",
    "",
  ]);
});

test("a computer call waits if any of its actions needs approval, and earlier ones are not made again", async () => {
  const type = vi.fn();
  const computer = { screenshot: () => "U0NSRUVO", type };
  const needsApproval = async (_context, { text }) => text === "buy";
  const tools = [computerTool({ name: "computer", computer, needsApproval } as never)];
  const typing = (...texts: string[]) =>
    builtIn("computer", { actions: texts.map((text) => ({ type: "type", text })) });
  const script = [together(typing("a"), typing("b", "buy")), "done"];
  const { answering, eventsOf } = await rig(openAiAgent(new Agent({ name: "A", tools })), script, strict);
  expect((await answering("go", true)).answer).toBe("done");
  expect([type.mock.calls.map(([text]) => text), eventsOf("warning")]).toEqual([["a", "b", "buy"], []]);
});

test("an MCP server's tool is approved, and runs once", async () => {
  const file = join(tempDir(), "calls");
  const server = new MCPServerStdio({ command: process.execPath, args: [MCP_SERVER, file] });
  await server.connect();
  onTestFinished(() => server.close());
  const agent = openAiAgent(new Agent({ name: "A", mcpServers: [server] }));
  const script = [together(call("note", { text: "a" }), call("note", { text: "b" })), "done"];
  const approve = (asked) => asked.arguments.text === "a" || { wait: true as const };
  const { answering, said } = await rig(agent, script, { approve });
  expect((await answering("go", true)).answer).toBe("done");
  expect([readFileSync(file, "utf8"), said().join()]).toEqual(["ab", expect.stringMatching(/noted a.*noted b/)]);
});
