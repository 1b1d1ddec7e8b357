import { Agent, type FunctionTool, type Model, type RunContext, Runner, tool as toolOf, Usage } from "@openai/agents";
import { outside } from "./scope.ts";

/** The SDK's own `needsApproval: false`. With any other rule, arguments that are no JSON would stop the run for an approval. */
export const never: FunctionTool["needsApproval"] = toolOf({
  name: "never",
  description: "",
  parameters: { type: "object", properties: {}, required: [], additionalProperties: false },
  execute() {},
}).needsApproval as () => Promise<boolean>;

/** What the tool's own rule says of a call, whose arguments are as the model gave them. */
export async function needsApproval(
  tool: FunctionTool,
  context: RunContext,
  input: unknown,
  id: string | undefined,
): Promise<boolean> {
  // A rule that is only `true` or `false` has the same source as `never`, and needs no arguments.
  const given = String(tool.needsApproval) === String(never) ? input : await asParsed(tool, input);
  return tool.needsApproval(context, given as never, id);
}

/**
 * The arguments after the schema's defaults and transforms, which is how a rule expects them. The SDK keeps a tool's parser
 * to itself, and uses it only with that tool's own `invoke`. So a run is made up, and stops at the call's approval.
 */
async function asParsed({ parameters, strict, invoke }: FunctionTool, input: unknown): Promise<unknown> {
  let parsed = input;
  const probe: FunctionTool = {
    type: "function",
    name: "probe",
    description: "",
    parameters,
    strict,
    invoke,
    isEnabled: () => Promise.resolve(true),
    needsApproval: (_context, given) => {
      parsed = given;
      return Promise.resolve(true);
    },
  };
  const call = { type: "function_call", callId: "probe", name: "probe", arguments: JSON.stringify(input) } as const;
  const model = { getResponse: () => Promise.resolve({ usage: new Usage(), output: [call] }) } as unknown as Model;
  const agent = new Agent({ name: "Probe", model, tools: [probe] });
  // Arguments that do not fit fail this run, and the real call too.
  await outside(() => new Runner({ tracingDisabled: true }).run(agent, "", { maxTurns: 1 })).catch(() => {});
  return parsed;
}
