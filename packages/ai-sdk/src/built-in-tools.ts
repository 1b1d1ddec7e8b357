// OpenAI takes the result of one of its own tools only in that tool's form. The SDK sends an error or a refusal as a
// function's result, and the provider would then refuse every later request of the session.
import { BLANK_SCREEN, blankScreenNotice } from "@fairlead/live-session/framework";
import type { JSONValue, LanguageModelMiddleware } from "ai";

type Params = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"];

const COMPUTER = "openai.computer";
const FAILURES: Record<string, (text: string) => JSONValue> = {
  "openai.shell": (stderr) => ({ output: [{ stdout: "", stderr, outcome: { type: "exit", exitCode: 1 } }] }),
  "openai.local_shell": (output) => ({ output }),
  "openai.apply_patch": (output) => ({ status: "failed", output }),
  [COMPUTER]: () => ({ output: { type: "computer_screenshot", imageUrl: `data:image/png;base64,${BLANK_SCREEN}` } }),
};

export function withFailuresInForm(params: Params): Params {
  const ids = new Map(params.tools?.flatMap((tool) => (tool.type === "provider" ? [[tool.name, tool.id]] : [])));
  if (ids.size === 0) return params;
  const prompt = params.prompt.flatMap((message): Params["prompt"] => {
    if (message.role !== "tool") return [message];
    const notices: Params["prompt"] = [];
    const content = message.content.map((part) => {
      if (part.type !== "tool-result" || part.output.type === "json") return part;
      const [{ output }, id = ""] = [part, ids.get(part.toolName)];
      const said = "value" in output ? output.value : (output.reason ?? "This call was denied");
      const text = typeof said === "string" ? said : JSON.stringify(said);
      const value = FAILURES[id]?.(text);
      if (id === COMPUTER) notices.push({ role: "user", content: [{ type: "text", text: blankScreenNotice(text) }] });
      return value ? { ...part, output: { type: "json" as const, value } } : part;
    });
    return [{ ...message, content }, ...notices];
  });
  return { ...params, prompt };
}
