// Asks the user about a host that a command wants and has no grant for, while its connection waits.
import { randomUUID } from "node:crypto";
import type { SessionToolContext } from "@fairlead/live-session/host";
import type { SandboxOptions } from "@fairlead/sandbox";
import { defineTool, type Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import { type AskUser, CONNECT } from "./approvals.ts";
import type { ProjectRules } from "./project-rules.ts";

/** Few programs wait longer for a connection, and a client that answers no waits must not stall its session. */
const MAX_WAIT_MS = 120_000;

type SessionTool = Tool<SessionToolContext>;

const waitForUser: SessionTool = defineTool({
  name: CONNECT,
  description: 'Waits for the user\'s word on a host: "once", "project", or anything else for no.',
  input: z.object({ host: z.string() }),
  readOnly: true,
  async execute(_input, { waitFor }: SessionToolContext) {
    const { answer, isExpired } = await waitFor({ kind: CONNECT, deadline: Date.now() + MAX_WAIT_MS });
    return isExpired
      ? "no answer"
      : answer === "project"
        ? answer
        : answer === "once" || answer === true
          ? "once"
          : "no";
  },
});

export interface HostApprovals {
  approveHost: SandboxOptions["approveHost"];
  /** The same tool, through whose running call a question can become a wait of the session. */
  follow(this: void, tool: SessionTool): SessionTool;
}

/** `agentCalls` are those at work that the agent runs itself. */
export function hostApprovals(
  ask: AskUser | undefined,
  rules: ProjectRules | undefined,
  agentCalls: Iterable<Pick<SessionToolContext, "callTool">> = [],
): HostApprovals {
  if (!ask) return { approveHost: undefined, follow: (tool) => tool };
  const running = new Set<SessionToolContext>();
  let isUnattended = false;
  return {
    async approveHost({ host: name, port }, { signal }) {
      const host = `${name.includes(":") ? `[${name}]` : name}:${port}`;
      if (rules?.all("host").includes(host)) return true;
      const offer = rules && { what: host, save: () => rules.add("host", [host]) };
      const call = { callId: `${CONNECT}_${randomUUID()}`, name: CONNECT, arguments: { host } };
      const verdict = await ask(call, { signal, offer, isHost: true });
      if (typeof verdict !== "object") return verdict === true;
      const caller = isUnattended ? undefined : [...agentCalls, ...running].at(-1);
      const { content } = (await caller?.callTool(waitForUser, { host }, { signal })) ?? {};
      isUnattended ||= content === "no answer";
      if (content === "project") offer?.save();
      return content === "project" || content === "once";
    },
    follow: (tool) => ({
      ...tool,
      async execute(input, context) {
        running.add(context);
        try {
          return await tool.execute(input, context);
        } finally {
          running.delete(context);
        }
      },
    }),
  };
}
