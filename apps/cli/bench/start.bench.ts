// From spawn until one prompt is answered by an instant scripted model on loopback. The peer is `plain-pi.mjs`, which
// imports pi from node_modules. Our runner is timed as our host starts it, and as a host of the base wire does: with
// a bare `node bin.cjs`. On the pipes that Python gives a child (here made by bash and `cat`, which are timed too) it
// moves its frames in place. On the sockets that Node gives one, that costs it a second start of Node, which has no
// `dup2`. So that target leaves out the time of one empty start of Node, whose share differs from machine to machine.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { race, report } from "@fairlead/bench";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { commandRunner, type CommandRunnerOptions, openSession } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";

const model = await startScriptedModel({ script: () => "hello", keepRequests: false });
const upstream = httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl });
const bin = fileURLToPath(new URL("bin.cjs", import.meta.resolve("@fairlead/live-runner")));

const ours = (command: CommandRunnerOptions) => async (): Promise<number> => {
  const start = performance.now();
  const session = await openSession({ runner: commandRunner(command), upstream, model: "m" });
  assert.equal((await session.prompt("hi")).answer, "hello");
  const elapsed = performance.now() - start;
  await session.close();
  return elapsed;
};

const ms = await race(
  {
    async plain() {
      const start = performance.now();
      const child = spawn(process.execPath, [join(import.meta.dirname, "plain-pi.mjs"), model.baseUrl], { env: {} });
      const exit = once(child, "exit");
      assert.equal(String(await once(child.stdout, "data")).trim(), "completed");
      const elapsed = performance.now() - start;
      await exit;
      return elapsed;
    },
    async emptyNode() {
      await once(spawn(process.execPath, ["-e", ""], { env: {} }), "exit");
    },
    isolated: ours({ ...liveRunnerCommand(), isolation: "required" }),
    unisolated: ours({ ...liveRunnerCommand(), isolation: "off" }),
    bareOnPipes: ours({
      command: "bash",
      args: ["--norc", "-c", 'exec "$@" < <(cat) > >(cat) 2>/dev/null', "bash", process.execPath, bin],
    }),
    bareOnSockets: ours({ command: process.execPath, args: [bin] }),
  },
  { rounds: 11, warmups: 1 },
);
report({
  work: "Spawn to first reply in a sandbox, against plain pi",
  value: ms.isolated / ms.plain,
  atMost: 0.6,
  detail: ms,
});
report({ work: "The same without isolation", value: ms.unisolated / ms.plain, atMost: 0.6 });
report({ work: "The same, as a bare command on pipes", value: ms.bareOnPipes / ms.plain, atMost: 0.6 });
report({ work: "The same, as a bare command on sockets", value: ms.bareOnSockets / ms.plain });
report({
  work: "That, less one empty start of Node",
  value: (ms.bareOnSockets - ms.emptyNode) / ms.plain,
  atMost: 0.6,
});
await model.close();
