// What the machine's process and its extension inside pi agree on. Both come from one build.
import type { Api, Model } from "@earendil-works/pi-ai";

/** Holds `{ url, token, pid }` of the machine's tool server, as JSON. */
export const HOST_VARIABLE = "FAIRLEAD_MACHINE_HOST";

/** The answer to the `setup` action. */
export interface Setup {
  name: string;
  instructions: string;
  /** Absent in the terminal UI. */
  prompt?: string;
  /** Its address is the bridge's. */
  model: Model<Api>;
  bridgeToken: string;
  thinking: string;
  tools: string[];
  evaluate: boolean;
  greeting: string;
}

/** The slash commands. Each is an action that answers with text to show. */
export const COMMANDS = {
  score: "Grade the last exchange",
  good: "Mark the last exchange as good, with a note if you like",
  bad: "Mark the last exchange as bad, with a note if you like",
  correct: "Say what the last exchange should have done",
  machine: "Show the machine's model, criteria, tools, runs and spend",
} as const;

export type CommandName = keyof typeof COMMANDS;
