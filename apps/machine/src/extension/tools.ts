import { stripVTControlCharacters } from "node:util";
import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { safeText } from "@fairlead/cli-kit";
import type { ToolClient } from "@fairlead/tool-stream/client";

const SHOWN_LINES = 12;
const KEPT_PROGRESS_CHARS = 8192;

export async function addTools(pi: ExtensionAPI, host: ToolClient): Promise<void> {
  for (const { name, description, inputSchema } of await host.tools()) {
    pi.registerTool({
      name,
      label: name,
      description,
      parameters: inputSchema,
      executionMode: "sequential",
      renderResult,
      async execute(callId, input, signal, onUpdate) {
        let progress = "";
        const onProgress = (text: string): void => {
          progress = (progress + text).slice(-KEPT_PROGRESS_CHARS);
          onUpdate?.({ content: [{ type: "text", text: progress }], details: {} });
        };
        const { content, parts, isError } = await host.call(name, input, { callId, signal, onProgress });
        return { content: parts ?? [{ type: "text", text: content }], details: {}, isError };
      },
    });
  }

  // Left alone, pi would run `!cmd` outside the sandbox.
  pi.on("user_bash", () => ({
    operations: {
      async exec(command, _cwd, { onData, signal }) {
        const onProgress = (text: string): void => onData(Buffer.from(text));
        return { exitCode: Number(await host.action("shell", { command }, { signal, onProgress })) };
      },
    },
  }));
}

/** The last lines of progress, or the first of a result. pi's own view always shows the first. */
const renderResult: NonNullable<ToolDefinition["renderResult"]> = ({ content }, { isPartial, expanded }, theme) => {
  const text = content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  // A progress bar redraws its line after a carriage return.
  const lines = stripVTControlCharacters(text)
    .trimEnd()
    .split(/\r*\n/)
    .map((line) => safeText(line.slice(line.lastIndexOf("\r") + 1)));
  const shown = isPartial ? lines.slice(-SHOWN_LINES) : expanded ? lines : lines.slice(0, SHOWN_LINES);
  const more = !isPartial && shown.length < lines.length ? [`… ${lines.length - shown.length} more lines`] : [];
  return new Text([...shown, ...more].map((line) => theme.fg("toolOutput", line)).join("\n"), 0, 0);
};
