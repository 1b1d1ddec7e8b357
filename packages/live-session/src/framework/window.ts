// A framework sends its whole history each time, so one that outgrows the model's window would end every later run.
import { messageOf } from "@fairlead/internals";
import { saysOverflow } from "@fairlead/llm-sse-bridge/providers";
import { clip } from "../clip.ts";
import type { AgentMessage, AgentSetup } from "../runner/adapter.ts";

/** Times in a row that a request may be too long. Each makes the next one shorter. */
const MAX_OVERFLOWS = 4;
/** Half of a window, at three characters for a token. */
const CHARS_PER_WINDOW_TOKEN = 1.5;
const SHORTEST_EXTRACT = 200;
const TASK =
  "Write the notes from which an agent can carry on the conversation below: the user's requests and constraints in their own words, what was done and found, and what is left to do. Reply with the notes alone.";

/** An agent's conversation, whatever the form of its messages. */
export interface History {
  messages(): readonly { role?: unknown }[];
  /** Leaves one message of the user's, with this text. The count of the run's steps stays. */
  replace(text: string): void;
  add(message: AgentMessage): void;
  /** Runs the agent on from its conversation as it is. */
  run(): Promise<void>;
  /** One call of the agent's model, with no tools. */
  ask(prompt: string): Promise<string>;
}

/** An adapter's `prompt` and `resume`. They summarise when the provider refuses the length, or the host asks for it. */
export function withinWindow(
  { compact, model }: AgentSetup,
  history: History,
): { prompt(message: AgentMessage): Promise<void>; resume(): Promise<void> } {
  async function summarise(share: number, goesOn: boolean): Promise<boolean> {
    const messages = history.messages();
    const texts = messages.map((message) => JSON.stringify(message));
    const chars = Math.min(model.contextWindow * CHARS_PER_WINDOW_TOKEN, texts.join("").length * share);
    const notes = await compact?.(async () => {
      const summary = await history.ask(`${TASK}\n\n${extracts(texts, chars)}`).catch(() => "");
      return summary.trim() || extracts(texts, chars / 2);
    });
    if (notes === undefined) return false;
    const request = goesOn ? texts[messages.findLastIndex(({ role }) => role === "user")] : undefined;
    const rest = request ? `\n\nGo on with the user's last message, which was:\n${clip(request, chars / 2)}` : "";
    history.replace(`The conversation so far was replaced by these notes:\n\n${notes}${rest}`);
    return true;
  }

  async function resume(): Promise<void> {
    for (let overflows = 1; ; overflows++) {
      try {
        return await history.run();
      } catch (error) {
        // More than the last summary shows that the run has got further since.
        if (history.messages().length > 1) overflows = 1;
        const canShorten = saysOverflow(messageOf(error)) && overflows <= MAX_OVERFLOWS;
        if (!canShorten || !(await summarise(0.5, true))) throw error;
      }
    }
  }

  return {
    async prompt(message) {
      if (message.compacts && history.messages().length > 0) await summarise(1, false);
      history.add(message);
      return resume();
    },
    resume,
  };
}

/** The start of the first text and of the latest ones, in about `chars` characters. */
function extracts(texts: readonly string[], chars: number): string {
  const room = Math.max(2, Math.floor(chars / SHORTEST_EXTRACT));
  const kept = texts.length > room ? [...texts.slice(0, 1), ...texts.slice(1 - room)] : texts;
  // What the short ones leave goes to the long ones.
  let [left, count] = [chars, kept.length];
  for (const { length } of kept.toSorted((a, b) => a.length - b.length)) {
    if (count === 1 || length > left / count) break;
    [left, count] = [left - length, count - 1];
  }
  return kept.map((text) => clip(text, left / count)).join("\n");
}
