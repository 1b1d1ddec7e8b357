// Kills runners that serve many sessions, at random moments. Every session must finish with each call run once, and with
// a history that holds its own results and no other's. The model is a scripted one.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { commandRunner, openSession } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { liveRunnerCommand } from "../dist/index.js";

const KILLS = Number(process.env.FAIRLEAD_KILLS ?? 30);
const SESSIONS = 64;
const TURNS = 6;

const model = await startScriptedModel({
  keepRequests: false,
  script({ history }) {
    const results = history.filter(({ role }) => role === "tool").map(({ text }) => text);
    if (results.length === TURNS) return results.join();
    return { toolCalls: [{ name: "work", arguments: { step: `${history[0]?.text}.${results.length}` } }] };
  },
});

/** Gives how many sessions lost their runner. */
async function round(): Promise<number> {
  const ran: string[] = [];
  const killAt = randomInt(SESSIONS, SESSIONS * TURNS * 3);
  let [events, lost] = [0, 0];
  const names = Array.from({ length: SESSIONS }, (_, at) => `s${at}`);
  const stepsOf = (name: string): string[] => Array.from({ length: TURNS }, (_, turn) => `${name}.${turn}`);
  const run = async (name: string): Promise<void> => {
    let pid: number | undefined;
    await using session = await openSession({
      runner: commandRunner(liveRunnerCommand()),
      upstream: httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }),
      model: "m",
      tools: [
        {
          name: "work",
          description: "Works",
          inputSchema: { type: "object" },
          execute: ({ step }) => (ran.push(String(step)), String(step)),
        },
      ],
      onEvent(event) {
        if (event.type === "runner_started") pid = event.pid;
        if (event.type === "runner_lost") lost++;
        if (pid !== undefined && ++events === killAt) process.kill(pid, "SIGKILL");
      },
    });
    assert.equal((await session.prompt(name)).answer, stepsOf(name).join());
  };
  await Promise.all(names.map(run));
  assert.deepEqual(ran.toSorted(), names.flatMap(stepsOf).toSorted());
  return lost;
}

let recoveries = 0;
for (let kill = 0; kill < KILLS; kill++) {
  const lost = await round();
  assert.ok(lost > SESSIONS / 2, `The kill hit only ${lost} sessions`);
  recoveries += lost;
}
console.log(`${KILLS} kills of a shared runner, ${recoveries} sessions recovered, no call run twice`);
await model.close();
