import { oneLine } from "@fairlead/cli-kit";
import type { Conversation } from "./conversation.ts";
import { paint } from "./style.ts";

/** The line under the editor. What matters least comes last, since a narrow terminal cuts it off. */
export function describeSession(conversation: Conversation, contextTokens: number | undefined): string {
  const { windowTokens, session, started } = conversation;
  const { cost } = session.usage;
  const window = `${Math.round(windowTokens / 1000)}k`;
  const share = contextTokens === undefined ? "–" : `${Math.round((100 * contextTokens) / windowTokens)}%`;
  const facts = [
    started.flags.model,
    `context ${share} of ${window}`,
    ...(cost === undefined ? [] : [`$${cost.toFixed(cost < 1 ? 4 : 2)}`]),
    session.name,
  ];
  return paint("dim", oneLine(facts.join(" · ")));
}
