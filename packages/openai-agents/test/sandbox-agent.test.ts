import { globSync, readdirSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { tempDir, until } from "@fairlead/testkit";
import { Agent, tool } from "@openai/agents";
import { file, Manifest, SandboxAgent } from "@openai/agents/sandbox";
import { UnixLocalSandboxClient } from "@openai/agents/sandbox/local";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { builtIn, call, rig } from "../../ai-sdk/test/support/rig.ts";
import { openAiAgent } from "../src/index.ts";

const strict = { api: "openai-responses", profile: "openai" } as const;
const gate = tool({
  name: "gate",
  description: "",
  parameters: z.object({}),
  execute: () => "passed",
  needsApproval: true,
});
const sh = (cmd: string) => call("exec_command", { cmd, login: false });
const together = (...steps: ReturnType<typeof call>[]) => ({ toolCalls: steps.flatMap(({ toolCalls }) => toolCalls) });
const defaultManifest = new Manifest({ entries: { log: file({ content: "start\n" }) } });
const box = new SandboxAgent({ name: "Box", tools: [gate], defaultManifest });

function local() {
  const folder = tempDir();
  const client = new UnixLocalSandboxClient({ workspaceBaseDir: folder });
  return { folder, sandbox: { client, snapshot: { type: "local", baseDir: tempDir() } as const } };
}

test.each([
  ["the first agent", [], (sandbox) => openAiAgent(box, { sandbox })],
  [
    "one that was handed the run",
    [call("transfer_to_Box")],
    (sandbox) => openAiAgent(Agent.create({ name: "A", handoffs: [box] }), { sandbox }),
  ],
  [
    "a tool",
    [call("box", { input: "go" })],
    (sandbox) =>
      openAiAgent(new Agent({ name: "A", tools: [box.asTool({ toolName: "box", runConfig: { sandbox } })] })),
  ],
])("as %s, it keeps its files across hosts, and each of its calls runs once", async (_name, opening, agentOf) => {
  const { folder, sandbox } = local();
  const patch = builtIn("apply_patch", { operation: { type: "create_file", path: "new", diff: "+patched\n" } });
  const steps = [sh("echo one >> log"), together(sh("echo two >> log"), call("gate")), patch, call("gate")];
  const script = [...opening, ...steps, sh("cat log new"), "done", "done"];
  const { answering, eventsOf } = await rig(agentOf(sandbox), script, strict);
  expect(await answering("go", true, true)).toMatchObject({ reason: "completed", answer: "done" });
  expect(eventsOf("tool_result").map(({ content }) => content)).toContainEqual(
    expect.stringContaining("start\none\ntwo\npatched"),
  );
  expect([
    eventsOf("tool_call")
      .slice(opening.length)
      .map(({ name }) => name),
    eventsOf("warning"),
  ]).toEqual([["create_sandbox", "exec_command", "exec_command", "gate", "apply_patch", "gate", "exec_command"], []]);
  await until(() => readdirSync(folder).length === 0);
});

test("it keeps them over a stream that breaks and an empty reply, and gets the session's prompt and tools", async () => {
  const { folder, sandbox } = local();
  const tools = [{ name: "date", description: "", inputSchema: { type: "object" }, execute: () => "Monday" }];
  const script = [sh("echo one >> log"), { text: "Half of it", cut: true }, {}, sh("cat log"), call("date"), "done"];
  const { session, said, model } = await rig(openAiAgent(box, { sandbox }), script, { system: "Its.", tools });
  expect((await session.prompt("go")).answer).toBe("done");
  expect([said().slice(-2), model.requests[0]?.system.endsWith("Its.")]).toEqual([
    [expect.stringContaining("start\none"), "Monday"],
    true,
  ]);
  await session.close();
  expect(readdirSync(folder)).toEqual([]);
});

test("after a restart it has its whole manifest, of which the journal and the snapshot get no secret", async () => {
  const { folder, sandbox } = local();
  const manifest = new Manifest({
    environment: { A: "secret-a", B: { value: "secret-b", ephemeral: true }, C: async () => "secret-c" },
    entries: { plain: file({ content: "secret-d" }), key: file({ content: "secret-e", ephemeral: true }) },
  });
  const agent = openAiAgent(new SandboxAgent({ name: "Box", tools: [gate], defaultManifest: manifest }), { sandbox });
  const script = [call("gate"), sh("echo $A $B $C $(cat key) | tr a-z A-Z"), "done"];
  const { answering, said, store } = await rig(agent, script, strict);
  await answering("go", true);
  expect(said().at(-1)).toContain("SECRET-A SECRET-B SECRET-C SECRET-E");
  const journal = JSON.stringify(await Array.fromAsync(store.read("session/s")));
  expect([journal.includes("workspaceRootPath"), journal.match(/secret-./g)]).toEqual([true, null]);
  const kept = () => globSync("*/{plain,key}", { cwd: sandbox.snapshot.baseDir }).map((path) => basename(path));
  await until(() => readdirSync(folder).length === 0);
  expect(kept()).toEqual(["plain"]);
});

test("two sessions have a sandbox each, and an abort removes it", async () => {
  const { folder, sandbox } = local();
  const agent = openAiAgent(box, { sandbox });
  const rigs = [await rig(agent, [{ hang: true }], strict), await rig(agent, [{ hang: true }], strict)];
  for (const { session, model } of rigs) await session.send("go").then(() => until(() => model.requests.length));
  expect(readdirSync(folder)).toHaveLength(2);
  for (const { session } of rigs) await session.abort();
  await until(() => readdirSync(folder).length === 0);
});

test("a host that fails to store the result leaves the sandbox, and the next one finishes the run", async () => {
  const { folder, sandbox } = local();
  const { open, store, model } = await rig(openAiAgent(box, { sandbox }), [sh("echo one >> log"), "done"], strict);
  const openLog = store.openLog.bind(store);
  vi.spyOn(store, "openLog").mockImplementationOnce(async (...given) => {
    const log = await openLog(...given);
    const appendAll = log.appendAll.bind(log);
    log.appendAll = (records, options) =>
      JSON.stringify(records).includes('"type":"result"')
        ? Promise.reject(new Error("Disk full"))
        : appendAll(records, options);
    return log;
  });
  const session = await open();
  await expect(session.prompt("go", { id: "task" })).rejects.toThrow("Disk full");
  await session.close().catch(() => {});
  expect(readdirSync(folder)).toHaveLength(1);
  expect(await (await open()).prompt("go", { id: "task" })).toMatchObject({ reason: "completed", answer: "done" });
  expect([readdirSync(folder), model.requests.length]).toEqual([[], 2]);
});

test.each([
  ["waits", call("gate"), false],
  ["waits, by a later host", call("gate"), true],
  ["has lost its host", { hang: true }, true],
])("a run that is aborted while it %s has its sandbox removed", async (_name, step, isReopened) => {
  const { folder, sandbox } = local();
  const { session, open, model, eventsOf } = await rig(openAiAgent(box, { sandbox }), [step, step], strict);
  await session.send("go");
  await ("hang" in step ? until(() => model.requests.length) : session.paused());
  if (isReopened) await session.close();
  expect(readdirSync(folder)).toHaveLength(1);
  await (isReopened ? await open() : session).abort();
  expect([readdirSync(folder), eventsOf("warning")]).toEqual([[], []]);
});

test("the sandbox of an agent that handed the run on before a restart is removed too", async () => {
  const { folder, sandbox } = local();
  const first = new SandboxAgent({ name: "Box", handoffs: [new Agent({ name: "B", tools: [gate] })] });
  const { answering } = await rig(
    openAiAgent(first, { sandbox }),
    [call("transfer_to_B"), call("gate"), "done"],
    strict,
  );
  expect([(await answering("go", true))?.answer, readdirSync(folder)]).toEqual(["done", []]);
});

test("a session that is closed on its result's event has removed the sandbox", async () => {
  const { folder, sandbox } = local();
  const closed = Promise.withResolvers<void>();
  const { session } = await rig(openAiAgent(box, { sandbox }), ["done"], {
    ...strict,
    onEvent: ({ type }) => type === "result" && closed.resolve(session.close()),
  });
  await session.send("go");
  await closed.promise;
  expect(readdirSync(folder)).toEqual([]);
});

test("a sandbox that is gone fails the run, and the next message gets a new one", async () => {
  const { folder, sandbox } = local();
  const { session, open } = await rig(openAiAgent(box, { sandbox }), [call("gate"), "done"], strict);
  await session.send("go");
  const [wait] = await session.paused();
  await session.close();
  rmSync(`${folder}/${readdirSync(folder).join()}`, { recursive: true });
  const host = await open();
  await host.answer(wait!.id, true);
  expect((await host.wait())?.error).toContain("workspace is unavailable");
  expect((await host.prompt("again")).answer).toBe("done");
});

test("a sandbox of the user's own is used, and left open", async () => {
  const own = await local().sandbox.client.create(defaultManifest);
  onTestFinished(() => own.close());
  const script = [together(sh("echo one >> log"), call("gate")), "done"];
  await (await rig(openAiAgent(box, { sandbox: { session: own } }), script, strict)).answering("go", true);
  expect(await own.execCommand({ cmd: "cat log", login: false })).toMatch(/start\none\n*$/);
});
