import type { Tool } from "@fairlead/tool-stream";
import { KernelError } from "./errors.ts";
import { annotations, asList, asSchema, identifiers, literal } from "./python-types.ts";

type Described = Pick<Tool, "name" | "description" | "inputSchema">;

interface ParameterSpec {
  name: string;
  identifier: string;
  annotation: string;
  required: boolean;
  default: string;
  /** The schema has no null, so None stands for an argument that is left out. */
  omit_none: boolean;
}

/** What the Python side builds a function from. */
export interface ToolSpec {
  name: string;
  identifier: string;
  doc: string;
  parameters: ParameterSpec[];
  /** The name of the `**` parameter, if the schema takes arguments that it does not list. */
  rest: string | null;
}

const cache = new WeakMap<readonly Described[], { tools: Described[]; specs: ToolSpec[] }>();

/** Gives the same array for as long as `tools` holds the same tools, so that a change is cheap to notice. */
export function describeTools(tools: readonly Described[]): ToolSpec[] {
  const known = cache.get(tools);
  if (known?.tools.length === tools.length && known.tools.every((tool, index) => tool === tools[index])) {
    return known.specs;
  }
  const names = tools.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated !== undefined) throw new KernelError("invalid_option", `Two tools are named "${repeated}". Rename one`);
  const pythonNames = identifiers(names);
  const specs = tools.map((tool, index) => describeTool(tool, pythonNames[index] ?? tool.name));
  cache.set(tools, { tools: [...tools], specs });
  return specs;
}

/** The tools as Python stubs, for a prompt: the signatures and docstrings that `fairlead.tools` will have. */
export function pythonStubs(tools: readonly Described[]): string {
  return describeTools(tools).map(toStub).join("\n\n");
}

function describeTool({ name, description, inputSchema }: Described, identifier: string): ToolSpec {
  const schema = asSchema(inputSchema);
  const properties = Object.entries(asSchema(schema.properties));
  const pythonNames = identifiers(properties.map(([key]) => key));
  const notes: string[] = [];
  const parameters = properties.map(([key, given], index): ParameterSpec => {
    const property = asSchema(given);
    const pythonName = pythonNames[index] ?? key;
    const required = asList(schema.required).includes(key);
    const members = annotations(property, schema);
    const takesNone = members.includes("None") || members.includes("Any");
    const shown = required || takesNone || property.default !== undefined ? members : [...members, "None"];
    if (typeof property.description === "string") notes.push(`${pythonName}: ${property.description}`);
    return {
      name: key,
      identifier: pythonName,
      annotation: shown.join(" | "),
      required,
      default: literal(property.default),
      omit_none: !required && !takesNone,
    };
  });
  let rest = (schema.additionalProperties ?? !schema.properties) ? "arguments" : null;
  while (rest && pythonNames.includes(rest)) rest += "_";
  const doc = [description, notes.join("\n")].filter(Boolean).join("\n\n");
  return { name, identifier, doc, parameters, rest };
}

function toStub({ identifier, doc, parameters, rest }: ToolSpec): string {
  const declared = parameters.map(
    (parameter) =>
      `${parameter.identifier}: ${parameter.annotation}${parameter.required ? "" : ` = ${parameter.default}`}`,
  );
  const signature = [...(declared.length > 0 ? ["*", ...declared] : []), ...(rest ? [`**${rest}`] : [])].join(", ");
  const text = doc
    .replaceAll("\\", "\\\\")
    .replace(/"(?=""|$)/g, '\\"')
    .replaceAll("\0", "\\0")
    .replace(/\n(?=.)/g, "\n    ");
  return `async def ${identifier}(${signature}):\n    """${text}"""`;
}
