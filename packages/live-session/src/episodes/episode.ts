import { type Channel, createChannel, type Transport } from "@fairlead/frame-codec";
import { abortable, messageOf } from "@fairlead/internals";
import { z } from "zod";
import * as frames from "../protocol/frames.ts";
import { SUBMIT_TOOL } from "../protocol/model.ts";
import type { EpisodeOutcome, EpisodeSpec } from "./frames.ts";

const MAX_TURNS_WITHOUT_ACTION = 3;
const NUDGE = "Your last reply called no tool. Go on by calling one, or call submit with your answer if you are done.";

const choiceSchema = z.object({
  message: z
    .object({
      content: z.string().optional().catch(undefined),
      tool_calls: z.array(z.unknown()).optional().catch(undefined),
    })
    .optional()
    .catch(undefined),
  finish_reason: z.unknown().optional(),
  wmo_unparsed_tool_calls: z.array(z.unknown()).optional().catch(undefined),
});
const completionSchema = z.object({ choices: z.array(choiceSchema) });

/** Plays one episode as a live session of its own, by acting as that runner's host. Rejects if there is no outcome. */
export async function playEpisode(
  spec: EpisodeSpec,
  runner: Transport,
  host: Channel,
  signal: AbortSignal,
): Promise<EpisodeOutcome> {
  const session = createChannel(runner, { controlFrames: false, drainTimeoutMs: 500 });
  const outcome = Promise.withResolvers<EpisodeOutcome>();
  let [turns, turnsAtPrompt, turnsWithoutAction] = [0, 0, 0];
  let lastChoice: z.infer<typeof choiceSchema> | undefined;
  let lastText = "";
  let hasHostFailed = false;

  /** Closing at once keeps the calls after a `submit` from running. */
  const finish = (result: EpisodeOutcome): void => {
    outcome.resolve(result);
    void session.close();
  };
  /** Ends the episode if it may have no further turn. */
  const endIfSpent = (hasAgentFailed: boolean): boolean => {
    const isAtCap = turns >= spec.max_turns;
    if (!hasHostFailed && !hasAgentFailed && !isAtCap && turnsWithoutAction < MAX_TURNS_WITHOUT_ACTION) return false;
    const reasons = [
      ["provider_error", hasHostFailed],
      ["unparsed_tool_call", lastChoice?.wmo_unparsed_tool_calls?.length],
      ["output_truncated", lastChoice?.finish_reason === "length"],
      ["max_turns", isAtCap],
      ["provider_error", hasAgentFailed],
    ] as const;
    finish({ reason: reasons.find(([, applies]) => applies)?.[0] ?? "no_tool_call", answer: lastText });
    return true;
  };

  session.handle(frames.wholeModelCall, async (request, context) => {
    if (endIfSpent(false)) return { error: "The episode is over" };
    turns++;
    turnsWithoutAction++;
    const reply = await host
      .request(frames.wholeModelCall, request, context)
      .catch((error: unknown) => ({ error: messageOf(error), completion: undefined }));
    hasHostFailed = typeof reply.error === "string";
    lastChoice = completionSchema.safeParse(reply.completion).data?.choices[0];
    if (lastChoice?.message?.content?.trim()) lastText = lastChoice.message.content;
    // A call that the agent refuses never gets here, but the model is told why and may put it right.
    if (lastChoice?.message?.tool_calls?.length && lastChoice.finish_reason !== "length") turnsWithoutAction = 0;
    return reply;
  });
  session.handle(frames.toolCall, (request, context) => {
    turnsWithoutAction = 0;
    if (request.name !== SUBMIT_TOOL.name) {
      return host
        .request(frames.toolCall, request, context)
        .catch((error: unknown) => ({ content: messageOf(error), is_error: true }));
    }
    const { answer } = request.arguments;
    finish({ reason: "submit", answer: typeof answer === "string" ? answer : (JSON.stringify(answer) ?? "") });
    return { content: "submitted" };
  });
  session.on(frames.state, ({ reason }) => {
    if (reason === undefined) return;
    // An agent that stops without calling the model would otherwise be prompted for ever.
    if (turns === turnsAtPrompt) turnsWithoutAction++;
    if (endIfSpent(reason === "error")) return;
    turnsAtPrompt = turns;
    session.post(frames.userMessage, { text: NUDGE });
  });
  session.on(frames.episodeError, ({ note }) => outcome.reject(new Error(note)));

  const { instruction, max_turns, episode_timeout_s: _timeout, ...start } = spec;
  session.post(frames.sessionStart, { ...start, turn_cap: max_turns });
  session.post(frames.userMessage, { text: instruction });
  void session.closed.then(() => outcome.reject(new Error("The agent's process ended before the episode did")));
  try {
    return await abortable(outcome.promise, signal);
  } finally {
    await session.close();
  }
}
