import type { ScriptedRequest, Step } from "@fairlead/llm-sse-bridge/testing";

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

/** The stand-in for a model. It goes by the history that it is sent, so a runner that forgot a turn would derail it. */
export function demoScript({ turn }: ScriptedRequest): Step {
  return { ...(STEPS[turn] ?? { text: "The script has no more to say." }), chunkChars: 8, chunkDelayMs: 5 };
}
