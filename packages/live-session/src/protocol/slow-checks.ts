// A model can write arguments whose check takes for ever, and both a host and a runner may serve other sessions too.
import { codeOf } from "@fairlead/internals";
import type { JsonSchema } from "@fairlead/tool-stream";

const SLOW_KEYWORD = /"(pattern|format|\$ref|\$dynamicRef|\$recursiveRef)":"|"(patternProperties|uniqueItems)":/;
let context: object | undefined;

export function mayBeSlowToCheck(schema: JsonSchema): boolean {
  return SLOW_KEYWORD.test(JSON.stringify(schema));
}

/** Cuts synchronous `work` off after `ms`. If it throws, it has ended. */
export function endsWithin(ms: number, work: () => unknown): boolean {
  const { runInContext, createContext } = process.getBuiltinModule("node:vm");
  try {
    runInContext("work()", Object.assign((context ??= createContext()), { work }), { timeout: ms });
    return true;
  } catch (error) {
    return codeOf(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT";
  }
}
