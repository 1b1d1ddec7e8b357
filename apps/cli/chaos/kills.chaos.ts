// Real SIGKILLs of the real command and its runner, at seeded moments, while a scripted model has bash append to a
// file. The model is strict about histories. A last pass wipes the journal's tool records, and must be caught.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scratchDir } from "@fairlead/bench";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { type ScriptedRequest, startScriptedModel, type Step } from "@fairlead/llm-sse-bridge/testing";
import { processesUsing } from "@fairlead/testkit/processes";
import { startCli } from "../test/support/processes.ts";

const KILLS = Number(process.env.FAIRLEAD_KILLS ?? 200);
const KILLS_PER_SESSION = 20;
let randomState = Number(process.env.FAIRLEAD_SEED ?? 1);
const random = (): number => (randomState = (randomState * 48_271) % 2_147_483_647) / 2_147_483_647;
const totals = { host: 0, runner: 0, lines: 0, messages: 0, unknown: 0 };

async function torture(kills: number, forgetsToolCalls: boolean): Promise<void> {
  const root = scratchDir();
  const [project, state] = [join(root, "project"), join(root, "state")];
  mkdirSync(project);
  const accepted = new Set<string>();
  const journalled = new Set<string>();
  const faults: string[] = [];
  let isFinishing = false;
  let last: ScriptedRequest | undefined;

  await withModel(async (baseUrl) => {
    let [done, launches] = [0, 0];
    while (!isFinishing) {
      isFinishing = done >= kills;
      const message = `message ${++launches}`;
      const args =
        accepted.size === 0
          ? ["run", message, "--session", "s", "--model", "openai/m", "--base-url", baseUrl]
          : ["resume", "s", message];
      const {
        child,
        done: exit,
        seen,
        find,
      } = startCli([...args, "--state", state, "--json"], { cwd: project, env: { HOME: join(root, "home") } });
      const isAlive = (): boolean => child.exitCode === null && child.signalCode === null;
      const awaitEvent = async (type: string, from: number): Promise<void> => {
        while (isAlive() && !seen.events.slice(from).some((event) => event.type === type)) await sleep(2);
      };
      let killedPid: number | undefined;
      while (!isFinishing && isAlive()) {
        // Most kills fall in the work, and some in start-up or recovery.
        const duringRecovery = random() < 0.25 && killedPid === undefined;
        if (!duringRecovery) await awaitEvent("model_reply", seen.events.length);
        await sleep(random() * (duringRecovery ? 700 : 120));
        const pid = find("runner_started")?.pid;
        const victim = forgetsToolCalls || pid === undefined || pid === killedPid || random() < 0.5 ? "host" : "runner";
        assert.ok(isAlive(), `the host ended by itself: ${seen.stderr}`);
        if (victim === "host") child.kill("SIGKILL");
        else process.kill((killedPid = pid ?? Number.NaN), "SIGKILL");
        if (!forgetsToolCalls) totals[victim]++;
        if (++done >= kills || victim === "host") break;
      }
      // SIGTERM only clears the way for the last launch, and is not counted.
      if (!isFinishing && !child.killed) child.kill("SIGTERM");
      const { events, result, stderr } = await exit;
      for (const { type, text } of events) if (type === "user_message" && text) accepted.add(text);
      if (isFinishing) assert.equal(result?.reason, "completed", stderr);
      for (let waited = 0; processesUsing(root).length > 0; waited += 20) {
        assert.ok(waited < 10_000, "a process outlived its host");
        await sleep(20);
      }
      await readJournal();
    }
  });

  async function withModel(work: (baseUrl: string) => Promise<void>): Promise<void> {
    const script = (request: ScriptedRequest): Step => {
      const text = `turn ${request.turn}`;
      if (journalled.has(text)) faults.push(`a journalled model call was repeated: ${text}`);
      last = request;
      const append = (n: number) => ({
        id: `same_${n}`,
        name: "bash",
        arguments: { command: `echo ${request.turn}.${n} >> log; sleep 0.02` },
      });
      const toolCalls = isFinishing ? [{ name: "submit", arguments: { answer: "done" } }] : [append(0), append(1)];
      return { text, toolCalls, chunkChars: 24, chunkDelayMs: 2 };
    };
    const model = await startScriptedModel({ script });
    try {
      await work(model.baseUrl);
    } finally {
      await model.close();
    }
    for (const { refusal } of model.requests) assert.equal(refusal, undefined);
  }

  async function readJournal(): Promise<void> {
    const store = await openSqliteStore({ path: join(state, "sessions.db") });
    const records = (await Array.fromAsync(store.read("session/s"))).map(
      ({ record }) => record as { type: string; text?: string },
    );
    const replies = records.flatMap(({ type, text }) => (type === "model_reply" ? (text ?? "") : []));
    if (new Set(replies).size < replies.length) faults.push("a turn was journalled twice");
    for (const text of replies) journalled.add(text);
    if (forgetsToolCalls && (await store.delete("session/s"))) {
      await (await store.openLog("session/s")).appendAll(records.filter(({ type }) => !type.startsWith("tool_")));
    }
    await store.close();
  }

  const lines = existsSync(join(project, "log"))
    ? readFileSync(join(project, "log"), "utf8").trimEnd().split("\n")
    : [];
  assert.equal(new Set(lines).size, lines.length, "a line was appended twice");
  assert.deepEqual(faults, []);
  const history = last?.history ?? [];
  for (const text of accepted)
    assert.equal(
      history.filter((message) => message.text === text).length,
      1,
      `"${text}" did not reach the model once`,
    );
  const results = history.filter(({ role, text }) => role === "tool" && text !== "submitted");
  const unknown = results.filter(({ text }) => /outcome unknown|abort/i.test(text)).length;
  assert.ok(
    lines.length >= results.length - unknown && lines.length <= results.length,
    "the file and the history disagree",
  );
  totals.lines += lines.length;
  totals.messages += accepted.size;
  totals.unknown += unknown;
}

for (let left = KILLS; left > 0; left -= KILLS_PER_SESSION) await torture(Math.min(left, KILLS_PER_SESSION), false);
console.log(
  `${totals.host} hosts and ${totals.runner} runners killed; ${totals.lines} lines, none twice; ${totals.unknown} calls cut short; ${totals.messages} messages, none lost; no process left`,
);
await assert.rejects(torture(10, true), /a line was appended twice/);
console.log("With the journal's tool records wiped, the check fails as it should");
