import { oneLine } from "@fairlead/cli-kit";
import type { CurrentSession } from "./current-session.ts";
import { paint } from "./style.ts";

/** The line under the editor. What matters least comes last, since a narrow terminal cuts it off. */
export function describeSession(current: CurrentSession, contextTokens: number | undefined): string {
  const { windowTokens, session, opened } = current;
  const { cost } = session.usage;
  const window = `${Math.round(windowTokens / 1000)}k`;
  const share = contextTokens === undefined ? "–" : `${Math.round((100 * contextTokens) / windowTokens)}%`;
  const facts = [
    opened.model,
    `context ${share} of ${window}`,
    ...(cost === undefined ? [] : [`$${cost.toFixed(cost < 1 ? 4 : 2)}`]),
    session.name,
  ];
  return paint("dim", oneLine(facts.join(" · ")));
}
