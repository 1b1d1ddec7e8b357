// The approvals of tools that the provider runs, such as those of a hosted MCP server.
import type { FrameworkLink } from "@fairlead/live-session/framework";
import type { ModelMessage, ToolApprovalRequestOutput, ToolApprovalResponse, ToolSet } from "ai";
import type { Step } from "./conversation.ts";

/** The AI SDK would send the answer without its request, so the call would never be made. */
export const NEEDS_STORE =
  "A hosted tool cannot be approved with store: false. Remove that option, or require no approval";

export function hostedRequestsOf({ content }: Step): ToolApprovalRequestOutput<ToolSet>[] {
  return content.flatMap((part) =>
    part.type === "tool-approval-request" && part.toolCall.providerExecuted && !part.isAutomatic ? part : [],
  );
}

/** Puts each of the step's requests to the session. Gives the messages that must follow the step. */
export async function answerHosted(step: Step, link: FrameworkLink): Promise<ModelMessage[]> {
  const content = await Promise.all(
    hostedRequestsOf(step).map(async ({ approvalId, toolCall }): Promise<ToolApprovalResponse> => {
      const reason = await link.approveHosted({ id: approvalId, name: toolCall.toolName, input: toolCall.input });
      const verdict = reason === undefined ? { approved: true } : { approved: false, reason };
      return { type: "tool-approval-response", approvalId, providerExecuted: true, ...verdict };
    }),
  );
  // OpenAI's provider does not send a `reason`.
  const reasons = content.flatMap(({ reason }): ModelMessage[] => (reason ? [{ role: "user", content: reason }] : []));
  return content.length > 0 ? [{ role: "tool", content }, ...reasons] : [];
}
