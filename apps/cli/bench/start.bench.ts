// From spawn until one prompt is answered by an instant scripted model on loopback. The peer is `plain-pi.mjs`, which
// imports pi from node_modules.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { race, report } from "@fairlead/bench";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { commandRunner, openSession } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";

const model = await startScriptedModel({ script: () => "hello", keepRequests: false });
const upstream = httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl });

const ours = async (): Promise<number> => {
  const start = performance.now();
  const session = await openSession({ runner: commandRunner(liveRunnerCommand()), upstream, model: "m" });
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
    ours,
  },
  { rounds: 11, warmups: 1 },
);
report({
  work: "Spawn to first reply in a sandbox, against plain pi",
  value: ms.ours / ms.plain,
  atMost: 0.6,
  detail: ms,
});
await model.close();
