import { attempt, isPlain } from "@fairlead/internals";
import type { ApprovalRequest, Approve, Verdict } from "@fairlead/live-session/host";
import { invalid } from "./errors.ts";
import type { ProjectRules } from "./project-rules.ts";
import { labelOf, type SettingLabels } from "./settings/schemas.ts";
import type { HarnessSettings } from "./settings/table.ts";

/** An approved Python cell can do whatever these tools do, so its calls to them need no further approval. */
const WORKSPACE_TOOLS = ["bash", "read", "write", "edit"];

/** The tools that run a command line, ours and other agents', each with the argument that holds it. */
const SHELL_TOOLS = new Map([
  ["bash", "command"],
  ["exec_command", "cmd"],
  ["shell_command", "command"],
  ["exec", "cmd"],
]);
const FIELD = /\s*(\w+|"\w+")\s*:\s*("(?:[^"\\\n]|\\.)*"|\d+|true|false)\s*(?:,|(?=\}))/g;
const CALL = String.raw`await tools\.exec_command\((\{(?:${FIELD.source})*\s*\})\)`;
/** Codex's `exec` runs JavaScript. These scripts only run one command with literal arguments, and show its result. */
const PLAIN_SCRIPTS = [
  new RegExp(String.raw`^\s*text\(${CALL}\);?\s*$`),
  new RegExp(String.raw`^\s*const \w+ = ${CALL};\s*text\(\w+(?:\.output)?\);?\s*$`),
];

/** The name of a question about a host, as a call and as the kind of its wait. */
export const CONNECT = "connect";

export interface ApprovalContext {
  signal: AbortSignal;
  /** Set if the user can allow the like for good. `what` names that, and `save` adds it to the project's rules. */
  offer?: { what: string; save(this: void): void } | undefined;
  /** Set if the call is no tool's, and asks whether a command may connect to its `host`. */
  isHost?: true;
}

/** As a session's `approve`, with more in its context. */
export type AskUser = (call: ApprovalRequest, context: ApprovalContext) => Verdict | Promise<Verdict>;

interface Parts {
  /** The caller's own. */
  approve?: AskUser | undefined;
  rules: ProjectRules | undefined;
  labels?: SettingLabels | undefined;
}

/** Who decides on a tool call, given the settings, the project's rules and the caller's own `approve`. */
export async function chooseApprove(settings: HarnessSettings, parts: Parts): Promise<Approve | undefined> {
  const { ask, trustReads, allowCommands = [], allowTools = [] } = settings;
  const { approve: own, rules, labels } = parts;
  // The call with which the harness waits for an answer about a host is itself the question.
  const isQuestion = ({ name, parentCallId, isReadOnly }: ApprovalRequest): boolean =>
    name === CONNECT && parentCallId !== undefined && isReadOnly === true;
  if (!ask) return own && ((call, context) => isQuestion(call) || own(call, context));

  const { isCovered, isRule, rulesFor } = await import("./command-rules.ts");
  const bad = allowCommands.find((rule) => !isRule(rule));
  if (bad !== undefined) {
    const form = 'one plain command, such as "npm test", or "npm test *" for any arguments';
    throw invalid(`${labelOf("allowCommands", labels)} takes ${form}, not ${JSON.stringify(bad)}`);
  }

  function isAllowed(call: ApprovalRequest): boolean {
    if (isQuestion(call) || (trustReads && call.isReadOnly)) return true;
    if ([...allowTools, ...(rules?.all("tool") ?? [])].includes(call.name)) return true;
    const command = commandOf(call);
    return command !== undefined && isCovered(command, [...allowCommands, ...(rules?.all("command") ?? [])]);
  }

  function offerFor(call: ApprovalRequest): ApprovalContext["offer"] {
    if (!rules) return undefined;
    if (!SHELL_TOOLS.has(call.name.toLowerCase()))
      return /^[\w.-]+$/.test(call.name)
        ? { what: `every call of ${call.name}`, save: () => rules.add("tool", [call.name]) }
        : undefined;
    const commands = rulesFor(commandOf(call) ?? "");
    return (
      commands && {
        what: commands.map((text) => `"${text}"`).join(" and "),
        save: () => rules.add("command", commands),
      }
    );
  }

  return async (call, context) => {
    if (isAllowed(call)) return true;
    const offer = offerFor(call);
    const verdict = await (own ?? putOff)(call, { ...context, offer });
    const waits = isPlain(verdict) && verdict.wait === true;
    if (call.isAlways && (waits || verdict === true)) offer?.save();
    return waits ? { ...verdict, offer: offer?.what } : verdict;
  };
}

/** Undefined too if the call chooses its own shell or variables, with which the same line could run anything. */
function commandOf({ name, arguments: input }: ApprovalRequest): string | undefined {
  const given = name === "exec" ? argumentsIn(String(input.input)) : input;
  const argument = SHELL_TOOLS.get(name.toLowerCase());
  const command = argument && given[argument];
  return typeof command === "string" && !given.shell && !given.env ? command : undefined;
}

function argumentsIn(script: string): Record<string, unknown> {
  const literal = PLAIN_SCRIPTS.map((form) => form.exec(script)?.[1]).find(Boolean) ?? "";
  const fields = Array.from(literal.matchAll(FIELD), ([, key = "", value]) => `"${key.replaceAll('"', "")}":${value}`);
  return attempt(() => JSON.parse(`{${fields.join()}}`) as Record<string, unknown>) ?? {};
}

const putOff: AskUser = ({ name, parentCallId }) => {
  if (parentCallId === undefined) return { wait: true };
  // A cell does not outlive its host, so a call that it makes cannot wait.
  return WORKSPACE_TOOLS.includes(name) || "it needs approval, which a call inside a Python cell cannot wait for";
};
