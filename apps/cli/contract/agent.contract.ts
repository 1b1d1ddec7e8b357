// pi's CLI stands for the wrapped agents, since its prompt is short enough for this model.
import { existsSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { repoRoot, tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, newProject, ofType, startLlama } from "./llama-server.ts";

test("a wrapped agent's command is journalled, does not run again after a kill, and can be undone", async () => {
  const server = await startLlama("--ctx-size", "8192");
  onTestFinished(() => server.close());
  const [bin, pi] = [tempDir(), "apps/machine/node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js"];
  symlinkSync(realpathSync(join(repoRoot, pi)), join(bin, "pi"));
  vi.stubEnv("PATH", [bin, dirname(process.execPath), process.env.PATH].join(":"));
  onTestFinished(() => void vi.unstubAllEnvs());
  const project = newProject(server, "anthropic");
  const log = join(project.cwd, "log.txt");
  const command = "echo one >> log.txt; sleep 600";
  const first = project.run(`Run: ${command}`, "--agent", join(repoRoot, "packages/agent-cli/examples/pi.json"));
  await Promise.race([first.done, eventually(() => existsSync(log) && readFileSync(log, "utf8"))]);
  first.child.kill("SIGKILL");
  const killed = await first.done;
  expect(ofType(killed.events, "tool_call"), killed.stdout + killed.stderr).toMatchObject([
    { name: "bash", arguments: { command } },
  ]);

  const { events } = await project.resume().done;
  expect(ofType(events, "tool_result")[0]).toMatchObject({ content: expect.stringContaining("unknown") });
  expect([ofType(events, "model_reply").length > 0, readFileSync(log, "utf8")]).toEqual([true, "one\n"]);
  // The kill may come before the write is recorded, and the change is then uncertain.
  const { status, stderr } = await project.undo("--yes").done;
  expect([status, existsSync(log)], stderr).toEqual([0, false]);
});
