// The real Claude Code and Codex under `fairlead run --agent`, against the same programs alone. The model is scripted, and
// answers at once. Both are timed where the requests arrive: from the spawn to the first, and between the later ones.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { median, race, report, scratchDir } from "@fairlead/bench";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { AGENTS, type AgentKind, agentPath, apiOf, confineSelf } from "../test/support/agents.ts";
import { CLI } from "../test/support/processes.ts";

confineSelf(import.meta.filename);
const TURNS = 30;
const cache = scratchDir();

function bareCommand({ agent, model }: AgentKind, url: string, state: string): [string[], Record<string, string>] {
  const id = model.split("/")[1] ?? "";
  if (agent === "claude") {
    const env = {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_AUTH_TOKEN: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    };
    return [
      ["claude", "-p", "--model", id, "--dangerously-skip-permissions", "go"],
      { ...env, CLAUDE_CONFIG_DIR: state, IS_SANDBOX: "1" },
    ];
  }
  const provider = `model_providers.mock={name="mock",base_url="${url}/v1",wire_api="responses"}`;
  const settings = [
    "model_provider=mock",
    provider,
    "web_search=disabled",
    "features.plugins=false",
    "analytics.enabled=false",
  ];
  const flags = ["--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox", "-m", id];
  return [["codex", "exec", ...flags, ...settings.flatMap((setting) => ["-c", setting]), "go"], { CODEX_HOME: state }];
}

for (const kind of [AGENTS.claude, AGENTS.codex]) {
  let arrivals: number[] = [];
  const model = await startScriptedModel({
    api: apiOf(kind),
    keepRequests: false,
    script: () =>
      arrivals.push(performance.now()) > TURNS ? "done" : { toolCalls: [kind.shell(`echo ${arrivals.length} >> ran`)] },
  });
  const turns = { bare: [] as number[], wrapped: [] as number[] };
  // Each keeps its home from round to round, as a user does.
  const homes = { bare: scratchDir(), wrapped: scratchDir() };
  const time = async (way: "bare" | "wrapped"): Promise<number> => {
    const [cwd, state] = [scratchDir(), join(homes[way], "state")];
    mkdirSync(state, { recursive: true });
    const wrapped = [
      process.execPath,
      CLI,
      "run",
      "go",
      "--agent",
      kind.agent,
      "--model",
      kind.model,
      "--base-url",
      model.baseUrl,
    ];
    const [[program = "", ...args], env] = way === "bare" ? bareCommand(kind, model.url, state) : [wrapped, {}];
    arrivals = [];
    const start = performance.now();
    const child = spawn(program, args, {
      cwd,
      stdio: "ignore",
      env: { ...env, PATH: agentPath(), HOME: homes[way], NODE_COMPILE_CACHE: cache },
    });
    assert.deepEqual([await once(child, "exit"), arrivals.length], [[0, null], TURNS + 1]);
    turns[way].push(median(arrivals.slice(1).map((at, turn) => at - (arrivals[turn] ?? 0))));
    return (arrivals[0] ?? 0) - start;
  };
  const emptyNode = async (): Promise<void> => {
    await once(spawn(process.execPath, ["-e", "0"]), "exit");
  };
  const first = await race(
    { bare: () => time("bare"), wrapped: () => time("wrapped"), emptyNode },
    { rounds: 7, warmups: 1 },
  );
  const turn = { bare: median(turns.bare), wrapped: median(turns.wrapped) };
  report({
    work: `${kind.agent}: a turn with one command, against the bare program`,
    value: turn.wrapped / turn.bare,
    atMost: 1.25,
    detail: turn,
  });
  report({
    work: `${kind.agent}: until the first request, against the bare time plus three empty starts of Node`,
    value: first.wrapped / (first.bare + 3 * first.emptyNode),
    atMost: 1,
    detail: first,
  });
  await model.close();
}
