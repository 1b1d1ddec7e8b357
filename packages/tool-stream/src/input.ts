import { Validator } from "@cfworker/json-schema";
import { inexactCallResult, messageOf, rawNumberIn } from "@fairlead/internals";
import type { z } from "zod";
import { expandNullable } from "./nullable.ts";
import type { JsonSchema, Tool } from "./tool.ts";

type FindProblems = (input: unknown) => string[];

const MAX_PROBLEMS_SHOWN = 8;
const checkers = new WeakMap<JsonSchema, FindProblems>();

/**
 * Says what is wrong with a call's arguments, in words meant for the model; undefined if nothing is. It honours
 * OpenAPI's `nullable`.
 */
export function checkToolInput(tool: Pick<Tool, "name" | "inputSchema">, input: unknown): string | undefined {
  if (typeof input !== "object" || input === null || Array.isArray(input)) {
    return describeProblems(tool.name, ["expected an object"]);
  }
  try {
    const raw = rawNumberIn(input);
    if (raw !== undefined) return inexactCallResult(tool.name, raw);
    let findProblems = checkers.get(tool.inputSchema);
    if (!findProblems) checkers.set(tool.inputSchema, (findProblems = jsonSchemaChecker(tool.inputSchema)));
    const problems = findProblems(input);
    return problems.length > 0 ? describeProblems(tool.name, problems) : undefined;
  } catch (error) {
    return `Cannot check the arguments of tool "${tool.name}": ${messageOf(error)}`;
  }
}

/** Makes `source` the judge for the JSON Schema made from it, which cannot express refinements. */
export function checkWithZod(schema: JsonSchema, source: z.ZodType): void {
  checkers.set(schema, (input) => zodProblems(source.safeParse(input).error));
}

export function zodProblems(error: z.ZodError | undefined): string[] {
  return (error?.issues ?? []).map(({ path, message }) => located(path.join("."), message));
}

export function describeProblems(toolName: string, problems: string[]): string {
  const hidden = problems.length - MAX_PROBLEMS_SHOWN;
  const shown = problems.slice(0, MAX_PROBLEMS_SHOWN).join("; ");
  return `Invalid arguments for tool "${toolName}": ${shown}${hidden > 0 ? `; and ${hidden} more` : ""}`;
}

function jsonSchemaChecker(schema: JsonSchema): FindProblems {
  const dialect = typeof schema.$schema === "string" ? schema.$schema : "";
  const draft = dialect.includes("draft-04") ? "4" : dialect.includes("draft-0") ? "7" : "2020-12";
  // The validator annotates the schema that it is given, so it needs a copy: the caller's may be frozen.
  const validator = (stopsAtFirst: boolean): Validator => new Validator(expandNullable(schema), draft, stopsAtFirst);
  // To collect every error is to descend into each branch of a union, which is exponential if it refers to itself.
  const quick = validator(true);
  return (input) => {
    if (quick.validate(input).valid) return [];
    const { errors } = validator(false).validate(input);
    // An error in a field is repeated by every keyword above it; only the innermost says what is wrong.
    return errors
      .filter((error, index) => !errors[index + 1]?.keywordLocation.startsWith(`${error.keywordLocation}/`))
      .map((error) => located(decodeURI(error.instanceLocation.slice(2)).replaceAll("/", "."), error.error));
  };
}

function located(path: string, message: string): string {
  return path ? `${path}: ${message}` : message;
}
