import assert from "node:assert/strict";
import { messageOf } from "@fairlead/internals";
import { ANSWERS, type Fault, MESSAGES, NOTES, REFUSED_NOTE, runTrial, type Subject, type Trial } from "./trial.ts";

export const CHECKS: Record<string, (subject: Subject) => Promise<void>> = {
  "runs its tools, and remembers the first message at the second": async (subject) =>
    checkWhole(await runTrial(subject)),

  "survives the loss of its runner at every step": async (subject) => {
    const unbroken = await runTrial(subject);
    await sweep(subject, "runner", (trial) => {
      // A call that the agent runs ends with its runner.
      if (subject.ownsTool && checkNoneTwice(trial) > 0) return;
      checkWhole(trial);
      checkSameConversation(trial, unbroken);
    });
  },

  "survives the death of its host at every step": (subject) => sweep(subject, "host", checkNoneTwice),

  "runs only the calls that are approved, each under a later host": async (subject) => {
    const trial = await runTrial({ ...subject, asks: true });
    checkAnswers(trial);
    const approved = NOTES.flat().filter((text) => text !== REFUSED_NOTE);
    assert.deepEqual(trial.notes, approved, `the tool noted ${JSON.stringify(trial.notes)}`);
  },

  "makes a model call again when its stream breaks": async (subject) => {
    const unbroken = await runTrial(subject);
    await sweep(subject, "stream", (trial) => {
      checkWhole(trial);
      checkSameConversation(trial, unbroken);
    });
  },

  "answers the next message after an abort at any step": (subject) =>
    sweep(subject, "abort", (trial) => {
      const [first, second] = trial.results.map(({ reason, error, answer }) => error ?? `${reason}: ${answer}`);
      assert.match(first ?? "", /^(aborted|completed)/, `the aborted run ended with: ${first}`);
      assert.equal(second, `completed: ${ANSWERS[1]}`, `the next run ended with: ${second}`);
    }),
};

/** Moves the fault from step to step, until the task ends before it. */
async function sweep(subject: Subject, fault: Fault, check: (trial: Trial) => void): Promise<void> {
  for (let step = 1; ; step++) {
    const trial = await runTrial(subject, fault, step);
    if (!trial.wasHit) return assert.ok(step > 1, "the agent took no step");
    try {
      check(trial);
    } catch (cause) {
      const events = trial.events.map(({ type }) => type).join(", ");
      throw new Error(`With the ${fault} fault at step ${step}, ${messageOf(cause)}\nThe events were: ${events}`, {
        cause,
      });
    }
  }
}

function checkAnswers({ results, events, requests }: Trial): void {
  for (const [index, { reason, error, answer }] of results.entries()) {
    assert.equal(reason, "completed", `run ${index + 1} ended as ${reason}: ${error}`);
    assert.equal(answer, ANSWERS[index], `run ${index + 1} gave the wrong answer: ${answer}`);
  }
  const unseen = events.some((event) => event.type === "tool_call" && (event.isUnannounced ?? event.isWithheld));
  assert.ok(!unseen, "a tool call went through neither callTool nor runTool");
  const divergence = events.find((event) => event.type === "warning");
  assert.equal(divergence, undefined, divergence?.message);
  const said = conversationOf(requests).filter((line) => line.startsWith("user"));
  for (const message of MESSAGES) {
    const times = said.filter((line) => line.includes(message)).length;
    assert.equal(times, 1, `the last request has the message "${message}" ${times} times`);
  }
}

/** Gives the number of calls whose outcome is unknown. */
function checkNoneTwice(trial: Trial): number {
  checkAnswers(trial);
  const results = trial.events.flatMap((event) => (event.type === "tool_result" ? event : []));
  const unknown = results.filter(({ outcome }) => outcome === "unknown").length;
  const known = results.filter(({ content }) => content.startsWith("Note")).length;
  assert.equal(known + unknown, NOTES.flat().length, "a tool call was repeated or left out");
  assert.ok(trial.notes.length <= known + unknown, "a tool ran twice");
  return unknown;
}

function checkWhole(trial: Trial): void {
  checkAnswers(trial);
  assert.deepEqual(trial.notes, NOTES.flat(), `the tool noted ${JSON.stringify(trial.notes)}`);
}

function checkSameConversation(trial: Trial, unbroken: Trial): void {
  const [actual, expected] = [conversationOf(trial.requests), conversationOf(unbroken.requests)];
  assert.deepEqual(actual, expected, `the last request is not that of an unbroken run:\n${actual.join("\n")}`);
  const replies = ({ events }: Trial): number => events.filter(({ type }) => type === "model_reply").length;
  assert.equal(replies(trial), replies(unbroken), "a model call was paid for twice");
}

function conversationOf(requests: Trial["requests"]): string[] {
  const history = requests.findLast(({ tools }) => tools.length > 0)?.history ?? [];
  return history.map(
    ({ role, text, toolCalls }) =>
      `${role}: ${text}${toolCalls.map((call) => ` ${call.name}${call.arguments}`).join("")}`,
  );
}
