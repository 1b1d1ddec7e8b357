// An agent's tools and handoffs, run through the session, and the session's tools beside them.
import { attempt } from "@fairlead/internals";
import type { FrameworkLink } from "@fairlead/live-session/framework";
import type { AgentSetup } from "@fairlead/live-session/runner";
import {
  type AgentOutputType,
  type FunctionTool,
  type Handoff,
  type HostedTool,
  invokeFunctionTool,
  type RunContext,
  type RunToolApprovalItem,
  type Tool,
} from "@openai/agents";
import { needsApproval, never } from "./approval.ts";
import { ownComputer, ownEditor, ownShell } from "./built-in-tools.ts";
import type { AnyAgent } from "./scope.ts";

type AnyHandoff = Handoff<unknown, AgentOutputType>;
type OnApproval = (context: RunContext, item: RunToolApprovalItem) => Promise<{ approve: boolean; reason?: string }>;

/** The tools that cannot run without the session's knowledge. */
export const announced: WeakSet<Tool> = new WeakSet();

/** `tell` gets what the model must hear, and the call's result cannot hold. */
export function ownTool(tool: Tool, link: FrameworkLink, tell: (notice: string) => void): Tool {
  if (tool.type === "hosted_tool") return tool.providerData?.type === "mcp" ? ownHostedMcp(tool, link) : tool;
  let own: Tool;
  if (tool.type === "function") own = ownFunction(tool as FunctionTool, link);
  else if (tool.type === "shell") own = tool.shell ? ownShell(tool, tool.shell, link) : tool;
  else own = tool.type === "computer" ? ownComputer(tool, link, tell) : ownEditor(tool, link);
  announced.add(own);
  return own;
}

function ownFunction(tool: FunctionTool, link: FrameworkLink): FunctionTool {
  return {
    ...tool,
    // The time limit is for the tool's work, and not for its approval.
    timeoutMs: undefined,
    // The SDK would end its run at a call that needs approval. Here the session asks.
    needsApproval: never,
    async invoke(runContext, input, details) {
      const id = details?.toolCall?.callId;
      const call = { name: tool.name, id, input: parsed(input), context: runContext.context };
      const isNeeded = await needsApproval(tool, runContext, call.input, id);
      // Only what `asTool` gives has `on`.
      const traits = { needsApproval: Boolean(isNeeded), delegates: "on" in tool || undefined };
      const outcome = await link.run({ ...call, ...traits }, () =>
        invokeFunctionTool({ tool, runContext, input, details }),
      );
      return "told" in outcome ? outcome.told : outcome.output;
    },
  };
}

/** The provider runs its tools. What needs approval is put to the session, or to the tool's own `onApproval`. */
function ownHostedMcp(tool: HostedTool, link: FrameworkLink): HostedTool {
  const own = tool.providerData?.on_approval as OnApproval | undefined;
  const ask: OnApproval = async (context, item) => {
    const { id, name, arguments: json } = item.rawItem.providerData as Record<"id" | "name" | "arguments", string>;
    const decide = async (): Promise<string | undefined> => {
      const verdict = await own?.(context, item);
      return !verdict || verdict.approve ? undefined : (verdict.reason ?? "This call was not approved");
    };
    const reason = await link.approveHosted({ id, name, input: parsed(json) }, own && decide);
    return { approve: reason === undefined, reason };
  };
  return { ...tool, providerData: { ...tool.providerData, on_approval: ask } };
}

interface HandoffParts {
  from: AnyAgent;
  link: FrameworkLink;
  agentNamed(this: void, name: string): AnyAgent;
  /** For a handoff that has none of its own. */
  filter: Handoff["inputFilter"];
}

/** A handoff is journalled as a call, so its `onHandoff` runs once. One that is refused or cut off does not take place. */
export function ownHandoff(handoff: AnyHandoff, { from, link, agentNamed, filter }: HandoffParts): AnyHandoff {
  const { toolName: name, agent: target, inputFilter = filter } = handoff;
  // An agent that is listed as it is has no `onHandoff`.
  const readOnly = from.handoffs.includes(target) || undefined;
  let told: string | undefined;
  return handoff.clone({
    async onInvokeHandoff(context, input) {
      let next: AnyAgent | undefined;
      const outcome = await link.run({ name, input: parsed(input), context: context.context, readOnly }, async () => {
        next = await handoff.onInvokeHandoff(context, input);
        return { assistant: next.name };
      });
      if ("output" in outcome) {
        const { assistant } = outcome.output as { assistant: string };
        return next ?? (assistant === target.name ? target : agentNamed(assistant));
      }
      told = outcome.told;
      return from;
    },
    inputFilter(data) {
      if (told === undefined) return inputFilter ? inputFilter(data) : data;
      const last = data.newItems.at(-1);
      if (last?.type === "handoff_output_item") last.rawItem.output = { type: "text", text: told };
      return data;
    },
  });
}

export function hostTool({ name, description, inputSchema }: AgentSetup["tools"][number], setup: AgentSetup): Tool {
  const tool: FunctionTool = {
    type: "function",
    name,
    description,
    parameters: inputSchema as FunctionTool["parameters"],
    strict: false,
    needsApproval: never,
    isEnabled: () => Promise.resolve(true),
    async invoke(_context, input, details) {
      const call = { name, arguments: { ...(parsed(input) as object) }, id: details?.toolCall?.callId };
      const { content, parts } = await setup.callTool(call);
      if (!parts || !setup.model.images || setup.model.api !== "openai-responses") return content;
      return parts.map((part) =>
        part.type === "text" ? part : { type: "image", image: `data:${part.mimeType};base64,${part.data}` },
      );
    },
  };
  announced.add(tool);
  return tool;
}

function parsed(json: string): unknown {
  return attempt((): unknown => JSON.parse(json)) ?? {};
}
