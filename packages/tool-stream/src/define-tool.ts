import { messageOf } from "@fairlead/internals";
import { z } from "zod";
import { ToolStreamError } from "./errors.ts";
import { checkWithZod, describeProblems, zodProblems } from "./input.ts";
import type { JsonSchema, Tool, ToolContext } from "./tool.ts";

export interface ToolDefinition<Input extends z.ZodType, Extra>
  extends Omit<Tool, "inputSchema" | "writes" | "execute"> {
  /** A zod object. Refinements and transforms must be synchronous. */
  input: Input;
  writes?(input: z.output<Input>): ReturnType<NonNullable<Tool["writes"]>>;
  execute(input: z.output<Input>, context: ToolContext & Extra): unknown;
}

/** A `Tool` whose `execute` gets parsed, typed arguments, however it is called. */
export function defineTool<Input extends z.ZodType, Extra = unknown>(
  definition: ToolDefinition<Input, Extra>,
): Tool<Extra> {
  const { input, writes, execute, ...rest } = definition;
  // Some providers refuse a `$schema` key.
  const { $schema: _dialect, ...inputSchema } = jsonSchemaOf(input, rest.name);
  if (inputSchema.type !== "object") {
    throw new ToolStreamError(
      "invalid_option",
      `The input of tool "${rest.name}" must be a zod object, since models send named arguments`,
    );
  }
  checkWithZod(inputSchema, input);
  return {
    ...rest,
    inputSchema,
    ...(writes && { writes: (raw: unknown) => writes(input.parse(raw)) }),
    async execute(raw, context) {
      const parsed = input.safeParse(raw);
      if (!parsed.success) throw new TypeError(describeProblems(rest.name, zodProblems(parsed.error)));
      return await execute(parsed.data, context);
    },
  };
}

function jsonSchemaOf(input: z.ZodType, toolName: string): JsonSchema {
  const refuse = (problem: string, cause?: unknown): never => {
    throw new ToolStreamError("invalid_option", `The input of tool "${toolName}" ${problem}`, { cause });
  };
  if (!["_zod", "_def"].some((key) => key in Object(input))) refuse("is no zod schema. Give z.object({ … })");
  try {
    return z.toJSONSchema(input, { io: "input" });
  } catch (cause) {
    // This is how zod 4 trips over a schema of zod 3, at any depth.
    if (!(cause instanceof TypeError) && !/expected a Zod schema/.test(String(cause)))
      return refuse(`cannot be shown to a model. ${messageOf(cause)}`, cause);
    const fix = 'Install zod 4, or with zod 3.25 import { z } from "zod/v4"';
    return refuse(`is not wholly a schema of zod 4, and may be one of zod 3. ${fix}`, cause);
  }
}
