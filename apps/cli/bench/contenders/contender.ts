/** What the tool `work` does. */
export type Work = () => Promise<string>;

export interface Conversation {
  /** Resolves when the run has completed. */
  prompt(text: string): Promise<void>;
  close(): Promise<void>;
}

/** A host of agents with one tool, which keeps its SQLite databases in `folder`. */
export type Contender = (
  folder: string,
  work: Work,
) => Promise<{ open(name: string, baseUrl: string): Promise<Conversation>; close?(): Promise<void> }>;

/** So large that neither side compacts. */
export const CONTEXT_WINDOW = 1e8;
export const SPEC = { name: "work", description: "Works" };
export const NO_ARGUMENTS = { type: "object", properties: {} };
