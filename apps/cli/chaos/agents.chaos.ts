// Real SIGKILLs of the real command and of the real Claude Code and Codex, at seeded moments, some while sub-agents work.
// The model is scripted, and makes a step again if it finds no word of it. The last passes open the gate, and must be caught.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { resolveProfile } from "../../../packages/agent-cli/src/profiles.ts";
import { scratchDir } from "@fairlead/bench";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { AGENTS, type AgentKind, agentPath, apiOf, confineSelf, isSubagents, planner } from "../test/support/agents.ts";
import { startCli } from "../test/support/processes.ts";
import { descendants, haveEnded, readProc, seededRandom, waitFor } from "../test/support/rig.ts";

confineSelf(import.meta.filename);
const KILLS = Number(process.env.FAIRLEAD_KILLS ?? 200);
const [KILLS_PER_SESSION, AIMED_KILLS] = [10, 3];
const random = seededRandom();
/** Loaded into the command, it lets a reply's calls through as they stream. */
const OPEN_GATE = `import { registerHooks } from "node:module";
registerHooks({ load(url, context, next) {
  const loaded = next(url, context), text = String(loaded.source ?? "");
  return text.includes(".holdsCalls = true") ? { ...loaded, source: text.replace(".holdsCalls = true", ".holdsCalls = false") } : loaded;
} });`;

interface Totals {
  kills: number;
  ofProgram: number;
  inSubagents: number;
  steps: number;
  unknown: number;
  undosAsked: number;
  twice: string[];
}

async function torture(
  kind: AgentKind,
  kills: number,
  totals: Totals,
  { hasHooks = true, hasGate = true, isAimed = false } = {},
): Promise<void> {
  const root = scratchDir();
  const project = join(root, "project");
  mkdirSync(project);
  const { hooks, login, ...rest } = resolveProfile(kind.agent);
  writeFileSync(join(root, "profile.json"), JSON.stringify(hasHooks ? { ...rest, hooks, login } : rest));
  writeFileSync(join(root, "open-gate.mjs"), OPEN_GATE);
  const env = {
    HOME: join(root, "home"),
    PATH: agentPath(),
    NODE_OPTIONS: hasGate ? "" : `--import=${root}/open-gate.mjs`,
  };

  const path = join(project, "ran");
  const ran = (): string[] => (existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : []);
  let count = 0;
  const names = (length: number): string => Array.from({ length }, () => `s${++count}`).join("+");
  const groups = Array.from({ length: kills }, () => {
    const choice = isAimed ? 1 : random();
    return kind.delegate && choice < 0.3 ? `@${names(3)}` : names(choice < 0.6 ? 2 : 1);
  });
  const plan = planner(kind, (name) => `sleep 0.02; echo ${name} >> ran; sleep 0.03`);
  let isInSubagent = false;
  const model = await startScriptedModel({
    api: apiOf(kind),
    profile: apiOf(kind) === "anthropic-messages" ? "anthropic" : "openai",
    keepRequests: false,
    script(request) {
      const step = plan(request);
      if (isSubagents(request)) isInSubagent = Boolean(step.toolCalls);
      // A real stream's last events come a while after its first call.
      return { ...step, chunkChars: 200, chunkDelayMs: isAimed ? 400 : hasHooks ? 4 : 100 };
    },
  });

  const flags = ["--agent", join(root, "profile.json"), "--model", kind.model, "--base-url", model.baseUrl];
  let [done, isAccepted] = [0, false];
  for (;;) {
    const args = isAccepted ? ["resume", "s"] : ["run", `PLAN ${groups.join()}`, "--session", "s", ...flags];
    const { child, done: exit, seen } = startCli([...args, "--json"], { cwd: project, env });
    const isAlive = (): boolean => child.exitCode === null && child.signalCode === null;
    let processes: number[] = [];
    while (done < kills && isAlive() && !child.killed) {
      // Most kills fall in the work, many of those just as a command has had its effect, and some in start-up or recovery.
      const [choice, from, size] = [isAimed ? 1 : random(), seen.events.length, ran().length];
      const hasReply = (): boolean => seen.events.slice(from).some(({ type }) => type.endsWith("_delta"));
      const isDue = choice < 0.2 ? () => true : choice < 0.6 ? hasReply : () => ran().length > size;
      while (isAlive() && !isDue()) await sleep(2);
      await sleep(random() * (choice < 0.2 ? 800 : choice < 0.6 ? 250 : 20));
      processes = descendants(child.pid);
      const program = processes.findLast(
        (pid) => readProc(pid, "comm").trim() === kind.agent && !readProc(pid, "cmdline").includes("--version"),
      );
      if (!isAlive()) break;
      if (program !== undefined && !isAimed && random() < 0.3) {
        if (!haveEnded([program])) process.kill(program, "SIGKILL");
        totals.ofProgram++;
      } else child.kill("SIGKILL");
      [done, totals.kills, totals.inSubagents] = [
        done + 1,
        totals.kills + 1,
        totals.inSubagents + Number(isInSubagent),
      ];
      isInSubagent = false;
    }
    const { events, result, stderr } = await exit;
    await waitFor("the processes to end", () => haveEnded(processes));
    isAccepted ||= events.some(({ type }) => type === "user_message");
    if (child.signalCode === "SIGKILL") continue;
    assert.equal(result?.answer, `finished ${groups.join()}`, `${stderr} ${JSON.stringify(result)}`);
    break;
  }
  await model.close();

  const command = async (...args: string[]) => await startCli(args, { cwd: project, env }).done;
  const unknown = (await command("log", "s", "--json")).events.filter(({ outcome }) => outcome === "unknown").length;
  const steps = ran();
  totals.twice.push(...steps.filter((name, at) => steps.indexOf(name) !== at));
  [totals.steps, totals.unknown] = [totals.steps + steps.length, totals.unknown + unknown];
  if (!hasGate) return;
  assert.deepEqual(totals.twice, [], "a command ran twice");
  assert.ok(count - steps.length <= unknown, "a step is missing whose outcome was not given as unknown");
  let undo = await command("undo", "s");
  // A host that is killed while a command has the file open cannot know who wrote it next, and asks.
  if (undo.stderr.includes("by it or by someone else: ran.")) {
    totals.undosAsked++;
    undo = await command("undo", "s", "--yes");
  }
  assert.ok(undo.status === 0 && !existsSync(path), `the undo failed: ${undo.stderr}`);
}

async function suite(name: string, kinds: AgentKind[], kills: number, options = {}): Promise<Totals> {
  const totals: Totals = { kills: 0, ofProgram: 0, inSubagents: 0, steps: 0, unknown: 0, undosAsked: 0, twice: [] };
  for (let round = 0; totals.kills < kills; round++)
    await torture(
      kinds[round % kinds.length] as AgentKind,
      Math.min(KILLS_PER_SESSION, kills - totals.kills),
      totals,
      options,
    );
  const { ofProgram, inSubagents, steps, unknown, undosAsked, twice } = totals;
  console.log(
    `${name}: ${totals.kills} kills (${ofProgram} of the program alone, ${inSubagents} during sub-agents), ${steps} commands, ${unknown} unknown outcomes, ${undosAsked} undos that asked first, ${twice.length} run twice`,
  );
  return totals;
}

const { claude, codex, "codex in code mode": codeMode, opencode } = AGENTS;
for (const [name, kinds] of Object.entries({ "Claude Code": [claude], Codex: [codeMode, codex] })) {
  const { inSubagents } = await suite(name, kinds, KILLS);
  assert.ok(inSubagents > 0 || KILLS < 50, "no kill fell during a sub-agent");
}
await suite("The gate alone, with no hooks", [claude, codex], 20, { hasHooks: false });

// The control: two passes that differ in the gate alone. The host is killed just as a command has had its effect, and
// streams end slowly. A hook would journal the call by itself, so none may fire: opencode has none in its profile.
for (const kind of [opencode, claude, codex]) {
  const way = { hasHooks: false, isAimed: true };
  await suite(`${kind.agent} with the gate`, [kind], AIMED_KILLS, way);
  const { twice } = await suite(`${kind.agent} with the gate open`, [kind], AIMED_KILLS, { ...way, hasGate: false });
  assert.ok(twice.length > 0, `with the gate open ${kind.agent} ran no command twice, so this suite cannot fail`);
}
