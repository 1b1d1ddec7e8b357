import type { ScriptedRequest, Step } from "@fairlead/llm-sse-bridge/testing";

export const TASK = "A test in this project fails. Find out why, and fix it.";
export const TEST_COMMAND = "node --test --test-reporter=dot";

const STEPS: Step[] = [
  { text: "I will run the tests first.", toolCalls: [{ name: "bash", arguments: { command: TEST_COMMAND } }] },
  { text: "One fails. Let me read the code.", toolCalls: [{ name: "read", arguments: { path: "median.js" } }] },
  {
    text: "sort() compares numbers as text, so 11 comes before 2. It needs a comparison.",
    toolCalls: [
      { name: "edit", arguments: { path: "median.js", oldText: ".sort()", newText: ".sort((a, b) => a - b)" } },
    ],
  },
  { text: "Now the tests again.", toolCalls: [{ name: "bash", arguments: { command: TEST_COMMAND } }] },
  {
    toolCalls: [
      {
        name: "submit",
        arguments: { answer: "median() sorted its heights as text. It now compares them as numbers." },
      },
    ],
  },
];

/**
 * The scripted model. It picks each reply from the history that it is sent, so a runner that forgot a turn would derail
 * it.
 */
export function demoScript({ turn }: ScriptedRequest): Step {
  return { ...(STEPS[turn] ?? { text: "The script has no more to say." }), chunkChars: 8, chunkDelayMs: 5 };
}

/** The same at a pace that a person can follow. It does not claim a repair that was refused. */
export function browserScript(request: ScriptedRequest): Step {
  const editTurn = STEPS.findIndex(({ toolCalls }) => toolCalls?.[0]?.name === "edit");
  const results = request.history.filter(({ role }) => role === "tool");
  const isUnedited = request.turn > editTurn && !results[editTurn]?.text.startsWith("Edited");
  const step = isUnedited
    ? {
        text: "The edit was not made, and my script ends here. **Undo** this run, and send any message to start again.",
      }
    : demoScript(request);
  return { ...step, chunkChars: 4, chunkDelayMs: 25 };
}
