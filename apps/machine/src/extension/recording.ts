import { convertToLlm, type ExtensionAPI, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { describeError } from "@fairlead/cli-kit";
import type { Message } from "@fairlead/machine-core";
import { fromPiMessages } from "@fairlead/machine-core/pi-messages";
import type { ToolClient } from "@fairlead/tool-stream/client";

const RUN_ENTRY = "machine-run";

/** The id is kept in pi's own session, so it follows /new, /fork, /tree and --continue. */
export function lastRunId({ sessionManager }: ExtensionContext): string | undefined {
  const entry = sessionManager.getBranch().findLast((each) => each.type === "custom" && each.customType === RUN_ENTRY);
  return entry?.type === "custom" ? String(entry.data) : undefined;
}

export function warn({ hasUI, ui }: ExtensionContext, text: string): void {
  if (hasUI) ui.notify(text, "error");
  else console.error(`fairlead: ${text}`);
}

/**
 * An exchange lasts from its first message to `agent_settled`. `agent_end` is no end: it also comes before each retry.
 * Messages go over as they are made, so tools can see them and they outlive pi.
 */
export function recordExchanges(
  pi: ExtensionAPI,
  host: ToolClient,
  onGradable: (context: ExtensionContext) => Promise<void>,
): void {
  let exchange: { history: Message[]; runId?: unknown; isMarked?: boolean } | undefined;

  pi.on("agent_start", (_event, { sessionManager }) => {
    exchange ??= { history: fromPiMessages(convertToLlm(sessionManager.buildSessionProjection().messages)) };
  });

  pi.on("message_end", async (event, { sessionManager }) => {
    const [message] = fromPiMessages(convertToLlm([event.message]));
    if (!exchange || !message) return;
    const start = { session: sessionManager.getSessionId(), input: message.content, history: exchange.history };
    exchange.runId ??= await host.action("begin", start);
    await host.action("add", { message });
    // Stored after the user's message, so that a branch from before that message does not include this run's id.
    if (message.role === "assistant" && !exchange.isMarked) {
      exchange.isMarked = true;
      pi.appendEntry(RUN_ENTRY, exchange.runId);
    }
  });

  pi.on("agent_settled", async ({ aborted }, context) => {
    exchange = undefined;
    try {
      const { isGradable } = (await host.action("end", { aborted })) as { isGradable: boolean };
      if (!isGradable) return;
    } catch (error) {
      return warn(context, `This exchange was not recorded: ${describeError(error)}`);
    }
    await onGradable(context);
  });
}
