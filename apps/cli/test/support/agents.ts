// The real agent CLIs, and a scripted model that carries out a plan through any of them.
import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { networkInterfaces } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { ScriptedRequest, Step } from "@fairlead/llm-sse-bridge/testing";

const ROOT = resolve(import.meta.dirname, "../../../..");
const CONTRACT = join(ROOT, "packages/primed-pool/contract");
type ToolCall = NonNullable<Step["toolCalls"]>[number];

export interface AgentKind {
  agent: string;
  model: string;
  shell(command: string): ToolCall;
  delegate?(prompt: string): ToolCall;
  /** What the parent does while a sub-agent works in the background. */
  wait?: Step;
}

const spawnAgent = (message: string): ToolCall => ({
  name: "spawn_agent",
  namespace: "collaboration",
  arguments: { task_name: `helper_${randomBytes(3).toString("hex")}`, message, fork_turns: "none" },
});
export const AGENTS = {
  claude: {
    agent: "claude",
    // This model checks that its thinking comes back with the history that it was made for.
    model: "anthropic/claude-opus-5-5",
    shell: (command) => ({ name: "Bash", arguments: { command } }),
    delegate: (prompt) => ({
      name: "Agent",
      arguments: { description: "help", prompt, subagent_type: "general-purpose" },
    }),
    wait: { text: "waiting" },
  },
  codex: {
    agent: "codex",
    model: "openai-responses/gpt-5.5",
    shell: (cmd) => ({ name: "exec_command", arguments: { cmd } }),
  },
  "codex in code mode": {
    agent: "codex",
    model: "openai-responses/gpt-6.3-astra",
    shell: (cmd) => ({
      name: "exec",
      isCustom: true,
      arguments: `text(await tools.exec_command(${JSON.stringify({ cmd })}));`,
    }),
    delegate: spawnAgent,
    wait: { toolCalls: [{ name: "wait_agent", namespace: "collaboration", arguments: { timeout_ms: 30_000 } }] },
  },
  opencode: {
    agent: "opencode",
    model: "anthropic/claude-sonnet-4-6",
    shell: (command) => ({ name: "bash", arguments: { command, description: "a step" } }),
    delegate: (prompt) => ({ name: "task", arguments: { description: "help", prompt, subagent_type: "general" } }),
  },
  pi: {
    agent: join(ROOT, "packages/agent-cli/examples/pi.json"),
    model: "anthropic/claude-sonnet-4-6",
    shell: (command) => ({ name: "bash", arguments: { command } }),
  },
} satisfies Record<string, AgentKind>;

export const apiOf = ({ model }: AgentKind) =>
  model.startsWith("anthropic") ? "anthropic-messages" : "openai-responses";

export function agentPath(): string {
  const isConfined = process.env.FAIRLEAD_CONFINED && Object.keys(networkInterfaces()).every((name) => name === "lo");
  if (!isConfined) throw new Error("The real CLIs run only under packages/primed-pool/contract/confine.sh.");
  return [join(ROOT, ".toolchain/vendor-clis/bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(":");
}

/** For a benchmark or a chaos suite: installs the programs, and runs the script again with no network and no environment. */
export function confineSelf(script: string): void {
  if (process.env.FAIRLEAD_CONFINED) return;
  execFileSync(join(CONTRACT, "install.sh"), { stdio: "inherit" });
  const passed = ["FAIRLEAD_SEED", "FAIRLEAD_KILLS"].flatMap((name) =>
    process.env[name] ? `${name}=${process.env[name]}` : [],
  );
  const command = [...passed, process.execPath, script, ...process.argv.slice(2)];
  process.exit(spawnSync(join(CONTRACT, "confine.sh"), command, { stdio: "inherit" }).status ?? 1);
}

export const isSubagents = ({ headers }: ScriptedRequest): boolean =>
  ["x-claude-code-agent-id", "x-codex-parent-thread-id", "x-parent-session-id"].some((name) => name in headers);

/**
 * Carries out the newest `PLAN a,b+c,@d+e`: one reply for each group, where `@` gives the group to a sub-agent. Each step
 * adds its name to the file `ran`. Like a real model, it makes a step again if it finds no word of it, or only `aborted`.
 */
export function planner(kind: AgentKind, commandOf = (name: string) => `echo ${name} >> ran`) {
  return (request: ScriptedRequest): Step => {
    const { history, rawBody, headers } = request;
    const isSide = /auxiliary|"thread_source":"(?!user")/.test(
      [headers["x-claude-code-request-class"], headers["x-codex-turn-metadata"]].join(),
    );
    const isSub = isSubagents(request);
    if ((isSide && !isSub) || !/"tools":\[\{/.test(rawBody)) return { text: "A title" };
    const plans = [...rawBody.matchAll(isSub ? /HELP ([\w,]+)/g : /PLAN ([\w,+@]+)/g)];
    const groups = plans.at(-1)?.[1]?.split(",") ?? [];
    const results = new Map(history.map(({ toolCallId, text }) => [toolCallId, text]));
    const words = history.flatMap(({ role, text, toolCalls }) => [
      ...(role === "user" ? text.split("\n").filter((line) => !line.includes("was not run")) : []),
      ...toolCalls.flatMap(({ id, arguments: json }) =>
        /^aborted|interrupted|was not run/i.test(results.get(id) ?? "aborted") ? [] : json,
      ),
    ]);
    const isMade = (name: string) =>
      words.some((line) => line.includes(`echo ${name} >>`)) || new RegExp(`HELPED[\\w ]* ${name}\\b`).test(rawBody);
    const reply = (...calls: ToolCall[]): Step => ({
      reasoning: "Next step",
      toolCalls: calls.map((call) => ({ ...call, id: `call_${randomBytes(9).toString("hex")}` })),
    });
    for (const group of groups) {
      const left = group
        .replace("@", "")
        .split("+")
        .filter((name) => !isMade(name));
      if (left.length === 0) continue;
      if (!group.startsWith("@")) return reply(...left.map((name) => kind.shell(commandOf(name))));
      const sinceRestart = history.slice(
        history.findLastIndex(({ text }) => text.includes("You were interrupted")) + 1,
      );
      const isAtWork = sinceRestart.some(({ toolCalls }) =>
        toolCalls.some((call) => call.arguments.includes(`${left.at(-1)}"`)),
      );
      if (!isAtWork || !kind.wait) return reply(kind.delegate!(`HELP ${left.join()}`));
      return kind.wait.toolCalls ? reply(...kind.wait.toolCalls) : kind.wait;
    }
    return { reasoning: "All done", text: isSub ? `HELPED ${groups.join(" ")}` : `finished ${groups.join()}` };
  };
}
