import type { Agrees } from "@fairlead/internals";
import type { Sandbox } from "@fairlead/sandbox";
import type { Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import { checked } from "../errors.ts";
import type { Message, RunEvent } from "../runs/run.ts";
import { contentHash } from "../text.ts";
import { type Criterion, callback, label, rubricSchema, text, uniqueNames } from "./criteria.ts";

/** What a machine adds to the context of its tools. */
export interface MachineContext {
  sandbox: Sandbox<string>;
  /** The history and this run so far, with the reply that made the call. */
  conversation(): Message[];
  /** True if a person is at the terminal. */
  interactive: boolean;
}

const WORKSPACE_TOOLS = ["bash", "read", "write", "edit"] as const;
export type MachineTool = (typeof WORKSPACE_TOOLS)[number] | Tool<MachineContext>;

const workspaceTool = z.enum(WORKSPACE_TOOLS, `must be ${WORKSPACE_TOOLS.join(", ")}, or a Tool`);
const ownTool = z.object({
  name: z.string().regex(/^[A-Za-z_][\w-]{0,63}$/, "must be up to 64 letters, digits, _ or -, and start with a letter"),
  description: z.string(),
  inputSchema: z.looseObject({ type: z.literal("object") }),
  execute: callback(),
});
// The tool itself is kept, not a copy: its schema's identity carries its zod refinements.
const toolSchema = z.custom<MachineTool>().superRefine((tool, context) => {
  const { error } = (typeof tool === "string" ? workspaceTool : ownTool).safeParse(tool);
  for (const { path, message } of error?.issues ?? []) {
    context.addIssue({ code: "custom", path, message, continue: false });
  }
});

const modelName = z.string().regex(/^[\w-]+\/\S+$/, "must be API/ID, such as openai-responses/gpt-5.6-sol");
const rate = z.number().nonnegative();
const priceSchema = z.strictObject({
  input: rate,
  output: rate,
  cacheRead: rate.optional(),
  cacheWrite: rate.optional(),
});

const definitionSchema = z.strictObject(
  {
    name: label,
    intent: text,
    instructions: text,
    model: modelName,
    modelOptions: z
      .strictObject({
        contextWindow: z.int().positive().optional(),
        maxOutputTokens: z.int().positive().optional(),
        thinking: z.enum(["off", "minimal", "low", "medium", "high", "xhigh", "max"]).optional(),
        images: z.boolean().optional(),
        price: priceSchema.optional(),
      })
      .default({}),
    tools: z.array(toolSchema).superRefine(uniqueNames).default([]),
    network: z.boolean().default(false),
    rubric: rubricSchema.default([]),
    judgeModel: modelName.optional(),
    onEvent: callback<(event: RunEvent) => unknown>().optional(),
  },
  { error: (issue) => (issue.code === "invalid_type" ? "must hold name, intent, instructions and model" : undefined) },
);

type ModelOptions = {
  contextWindow?: number | undefined;
  maxOutputTokens?: number | undefined;
  thinking?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max" | undefined;
  images?: boolean | undefined;
  /** Dollars for a million tokens. */
  price?:
    | { input: number; output: number; cacheRead?: number | undefined; cacheWrite?: number | undefined }
    | undefined;
};

export type MachineDefinition = {
  name: string;
  /** What the machine is for. Judges read it; the machine's model does not. */
  intent: string;
  /** The whole system prompt. */
  instructions: string;
  /** `API/ID`. */
  model: string;
  modelOptions?: ModelOptions | undefined;
  tools?: MachineTool[] | undefined;
  /** Whether commands in the sandbox may use the network. */
  network?: boolean | undefined;
  rubric?: Criterion[] | undefined;
  /** Default: the machine's own model. */
  judgeModel?: string | undefined;
  /** Hears the events of its runs. Your host must pass it to `openRunStore`. */
  onEvent?: ((event: RunEvent) => unknown) | undefined;
};
true satisfies Agrees<MachineDefinition, z.input<typeof definitionSchema>>;

/** A definition that has been checked, with its defaults filled in. */
export type Machine = MachineDefinition & {
  modelOptions: ModelOptions;
  tools: MachineTool[];
  network: boolean;
  rubric: Criterion[];
  /**
   * A digest of the content. For a module it also covers the source and the files that it imports, outside
   * `node_modules`. In YAML, comments, key order and line ends do not count.
   */
  version: string;
};

export function defineMachine(definition: MachineDefinition): Machine {
  return toMachine(definition, "The machine");
}

/** `sources` is the code that the definition's functions may reach, which their own text does not show. */
export function toMachine(definition: unknown, subject: string, sources: readonly string[] = []): Machine {
  const fields = checked(definitionSchema, withoutOwnVersion(definition), "invalid_machine", subject);
  const tools = fields.tools.map((tool) =>
    typeof tool === "string" ? tool : [tool.name, tool.description, tool.inputSchema, tool.execute],
  );
  const version = contentHash([{ ...fields, tools }, sources]);
  return Object.assign(fields, { version, [IS_MACHINE]: true });
}

// Registered, since a machine's module may import another copy of this package. It survives a spread.
const IS_MACHINE = Symbol.for("fairlead.machine");

function withoutOwnVersion(definition: unknown): unknown {
  if (typeof definition !== "object" || definition === null || !(IS_MACHINE in definition)) return definition;
  return Object.fromEntries(Object.entries(definition).filter(([key]) => key !== "version"));
}
