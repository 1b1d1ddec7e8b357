import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive, repoRoot, until } from "@fairlead/testkit";
import { protocolPeer } from "@fairlead/testkit/peers";
import { processesUsing } from "@fairlead/testkit/processes";
import { expect, onTestFinished, test } from "vitest";
import { CLI } from "./support/processes.ts";
import { bash, newUser, submit } from "./support/user.ts";

const acpx = protocolPeer("acpx");
const odd = {
  name: "odd",
  command: process.execPath,
  args: [join(repoRoot, "packages/mcp/test/support/odd-server.mjs")],
  env: [],
};

test("uses the editor's MCP server, explains a bad session, and ends with its input", async () => {
  const reply = { name: "odd__reply", arguments: { content: [{ type: "text", text: "from the editor" }] } };
  const user = await newUser([{ toolCalls: [reply] }, submit("done")]);
  const agent = user.cli(["acp", ...user.modelFlags, "--no-ask"], { cwd: user.tmp });
  const request = (id: number, method: string, params: object) => {
    agent.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    return until(() => agent.seen.events.find((message) => message.id === id));
  };
  await request(1, "initialize", { protocolVersion: 1 });
  const refusal = await request(2, "session/new", { cwd: join(user.root, "none"), mcpServers: [] });
  expect(refusal).toMatchObject({ error: { message: expect.stringContaining("none") } });
  const { result } = await request(3, "session/new", { cwd: user.project, mcpServers: [odd] });
  const turn = await request(4, "session/prompt", { ...(result as object), prompt: [{ type: "text", text: "go" }] });
  expect(turn.result).toEqual({ stopReason: "end_turn" });
  expect(user.lastSaid()).toContain("from the editor");
  agent.child.stdin.end();
  expect((await agent.done).status).toBe(0);
  if (process.platform === "linux") expect(processesUsing(user.root)).toEqual([]);
});

test.skipIf(!acpx)("acpx: two turns, permissions, a cancel, and a load after SIGKILL", async () => {
  const user = await newUser([
    { reasoning: "Thinking it over", ...bash("echo one > allowed") },
    "First done",
    bash("touch refused"),
    "Second done",
    bash("touch cancelling; sleep 100"),
    bash("echo once >> killed; sleep 100"),
    "Recovered",
  ]);
  const [launcher, pidFile] = [join(user.root, "agent.sh"), join(user.root, "agent.pid")];
  const command = [process.execPath, CLI, "acp", ...user.modelFlags].map((word) => `'${word}'`).join(" ");
  writeFileSync(launcher, `#!/bin/sh\necho $$ > '${pidFile}'\nexec ${command}\n`, { mode: 0o755 });
  const run = (...args: string[]) =>
    new Promise<string>((resolve) => {
      const options = { cwd: user.project, env: { PATH: process.env.PATH, ...user.env } };
      const all = [acpx, "--agent", launcher, "--format", "json", "--ttl", "20", ...args];
      execFile(process.execPath, all, options, (_error, stdout, stderr) => resolve(stdout + stderr));
    });
  onTestFinished(async () => {
    await run("sessions", "close");
    // acpx keeps its sockets here, whatever TMPDIR says.
    const sockets = `/tmp/acpx-${createHash("sha256").update(user.env.HOME).digest("hex").slice(0, 10)}`;
    rmSync(sockets, { recursive: true, force: true });
  });

  await run("sessions", "new");
  expect(await run("--approve-all", "prompt", "first")).toMatch(
    /agent_thought_chunk[^]*session\/request_permission[^]*"completed"[^]*end_turn/,
  );
  expect(user.file("allowed")).toBe("one\n");
  expect(await run("--deny-all", "prompt", "second")).toContain("did not allow");
  expect(user.file("refused")).toBeUndefined();

  const cancelled = run("--approve-all", "prompt", "third");
  await until(() => user.file("cancelling") !== undefined);
  await run("cancel");
  expect(await cancelled).toContain('"stopReason":"cancelled"');

  const killed = run("--approve-all", "prompt", "fourth");
  await until(() => user.file("killed"));
  const pid = Number(readFileSync(pidFile, "utf8"));
  process.kill(pid, "SIGKILL");
  await killed;
  await until(() => !isAlive(pid));
  expect(await run("--approve-all", "prompt", "fifth")).toMatch(/session\/load[^]*end_turn/);
  expect(user.lastSaid()).toEqual(
    expect.arrayContaining(["first", "First done", expect.stringContaining("outcome unknown"), "fifth"]),
  );
  expect(user.file("killed")).toBe("once\n");
});
