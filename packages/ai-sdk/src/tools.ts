// The agent's tools, run through the session, and the session's tools beside them.
import { type FrameworkLink } from "@fairlead/live-session/framework";
import type { AgentSetup } from "@fairlead/live-session/runner";
import {
  jsonSchema,
  type Tool,
  type ToolApprovalConfiguration,
  type ToolApprovalStatus,
  type ToolExecutionOptions,
  type ToolSet,
} from "ai";

type Approvals = ToolApprovalConfiguration<ToolSet, Record<string, unknown>>;
type Options = ToolExecutionOptions<unknown>;
type HostResult = Awaited<ReturnType<AgentSetup["callTool"]>>;

export interface Equipment {
  tools?: ToolSet | undefined;
  toolApproval?: Approvals | undefined;
}

interface Parts {
  link: FrameworkLink;
  setup: AgentSetup;
  /** The ids of this step's calls that need approval. Nothing else of a call is safe from the agent's callbacks. */
  marked: Set<string>;
}

/** The SDK would end its loop at a call that needs approval. Here its rules only mark the call, and the session asks. */
export function equip({ tools = {}, toolApproval }: Equipment, { link, setup, marked }: Parts): Equipment {
  link.checkNames(Object.keys(tools));
  const settle = (status: ToolApprovalStatus, id: string): ToolApprovalStatus => {
    if ((typeof status === "object" ? status.type : status) !== "user-approval") return status;
    marked.add(id);
    return "not-applicable";
  };

  const own = (name: string, tool: Tool<unknown, unknown, unknown>): Tool => {
    const { execute, needsApproval } = tool;
    if (!execute) return tool;
    return {
      ...tool,
      async needsApproval(input: unknown, options: Options) {
        const isNeeded = typeof needsApproval === "function" ? await needsApproval(input, options) : needsApproval;
        if (isNeeded) marked.add(options.toolCallId);
        return false;
      },
      async execute(input: unknown, options: Options) {
        const { toolCallId: id, abortSignal } = options;
        const call = { name, id, input, needsApproval: marked.has(id) };
        const outcome = await link.run(call, async ({ signal, idempotencyKey, progress }) => {
          // A tool that takes the key from its options, as a session's tool does, must not get `undefined`.
          const given = { ...options, idempotencyKey, abortSignal: AbortSignal.any([signal, abortSignal ?? signal]) };
          return lastOf(await execute.call(tool, input, given), progress);
        });
        if ("told" in outcome) throw new Error(outcome.told);
        return outcome.output;
      },
    } as Tool;
  };

  const all = [
    ...Object.entries(tools).map(([name, tool]) => [name, own(name, tool as Tool<unknown, unknown, unknown>)]),
    ...link.tools.map((spec) => [spec.name, hostTool(spec, setup, marked)]),
  ];
  return { tools: Object.fromEntries(all) as ToolSet, toolApproval: toolApproval && through(toolApproval, settle) };
}

function through(
  approvals: Approvals,
  settle: (status: ToolApprovalStatus, id: string) => ToolApprovalStatus,
): Approvals {
  if (typeof approvals === "function")
    return async (options) => settle(await approvals(options), options.toolCall.toolCallId);
  const rules: Exclude<Approvals, (...given: never) => unknown> = {};
  for (const [name, rule] of Object.entries(approvals)) {
    if (rule)
      rules[name] = async (input, options) =>
        settle(typeof rule === "function" ? await rule(input, options) : rule, options.toolCallId);
  }
  return rules;
}

/** A tool may yield its results so far. They show as its live output, and the last is its result. */
async function lastOf(output: unknown, progress: (text: string) => void): Promise<unknown> {
  if (typeof output !== "object" || output === null || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>)
    progress(`${typeof last === "string" ? last : JSON.stringify(last)}\n`);
  return last;
}

function hostTool(
  { name, description, inputSchema }: AgentSetup["tools"][number],
  setup: AgentSetup,
  marked: Set<string>,
): Tool {
  const tool: Tool<Record<string, unknown>, string | HostResult> = {
    description,
    inputSchema: jsonSchema(inputSchema),
    // A strict schema would make a provider fill in every optional argument.
    strict: false,
    async execute(input, { toolCallId: id }) {
      const result = await setup.callTool({ name, arguments: input, id, needsApproval: marked.has(id) });
      if (result.isError) throw new Error(result.content);
      // Over Chat Completions, the SDK would send an image as its base64 text.
      return result.parts && setup.model.images && setup.model.api !== "openai-chat" ? result : result.content;
    },
    toModelOutput: ({ output }) =>
      typeof output === "string"
        ? { type: "text", value: output }
        : {
            type: "content",
            value: (output.parts ?? []).map((part) =>
              part.type === "text"
                ? part
                : { type: "file", mediaType: part.mimeType, data: { type: "data", data: part.data } },
            ),
          },
  };
  return tool as Tool;
}
