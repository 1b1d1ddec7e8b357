import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { matchesKey, Text } from "@earendil-works/pi-tui";
import { describeError } from "@fairlead/cli-kit";
import type { ToolClient } from "@fairlead/tool-stream/client";
import { COMMANDS, type CommandName, type Setup } from "../link.ts";
import { lastRunId, warn } from "./recording.ts";

const NOTICE_ENTRY = "machine-notice";

type RunCommand = (
  name: CommandName,
  context: ExtensionContext,
  request: { note: string; isAutomatic: boolean },
) => Promise<void>;

export function addCommands(pi: ExtensionAPI, host: ToolClient, setup: Setup): RunCommand {
  // pi's own notices replace each other. An entry stays in the transcript, and the model never sees it.
  pi.registerEntryRenderer<string>(NOTICE_ENTRY, ({ data = "" }) => new Text(data, 1, 0));
  pi.on("session_start", (_event, { ui }) => {
    ui.setHeader(() => new Text(setup.greeting, 1, 0));
    ui.setStatus("machine", setup.name);
  });

  const run: RunCommand = async (name, context, request) => {
    const { ui } = context;
    const controller = new AbortController();
    const stopListening = ui.onTerminalInput((data) => {
      if (name !== "score" || !matchesKey(data, "escape")) return undefined;
      controller.abort(new Error("Grading was stopped"));
      return { consume: true };
    });
    if (name === "score") ui.setWidget(name, ["Grading… (Escape stops it)"]);
    try {
      const text = await host.action(name, { ...request, runId: lastRunId(context) }, { signal: controller.signal });
      if (context.hasUI) pi.appendEntry(NOTICE_ENTRY, text);
    } catch (error) {
      warn(context, describeError(error));
    } finally {
      stopListening();
      ui.setWidget(name, undefined);
    }
  };

  for (const [name, description] of Object.entries(COMMANDS)) {
    pi.registerCommand(name, {
      description,
      async handler(note, context) {
        // A command typed during an exchange applies to that exchange, so wait for it to end.
        if (name !== "machine") await context.waitForIdle();
        await run(name as CommandName, context, { note: note.trim(), isAutomatic: false });
      },
    });
  }
  return run;
}
