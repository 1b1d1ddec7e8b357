import { inexactCallResult, inexactNumberIn } from "@fairlead/internals";
import { observe, type ToolCall, type Upstream } from "@fairlead/llm-sse-bridge";
import type { Tool } from "@fairlead/tool-stream";

/** pi rounds a long number as it reads a call. The reply that it was sent still has the digits, so the tools check that. */
export function withExactCalls(upstream: Upstream, tools: readonly Tool[]): { upstream: Upstream; tools: Tool[] } {
  let calls: ToolCall[] = [];
  const guard = (tool: Tool): Tool => ({
    ...tool,
    execute(input, context) {
      // For the Responses API pi joins two ids with a bar.
      const call = calls.find(({ id }) => `${context.callId}|`.startsWith(`${id}|`));
      const inexact = call && inexactNumberIn(call.arguments, { isFromModel: true });
      if (inexact !== undefined) throw new Error(inexactCallResult(tool.name, inexact));
      return tool.execute(input, context);
    },
  });
  return {
    upstream: observe(upstream, { onReply: (reply) => void (calls = reply.toolCalls) }),
    tools: tools.map(guard),
  };
}
