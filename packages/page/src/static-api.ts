// The types of `static-page.tsx`, for programs that must not see Preact's.
import type { StoredEvent } from "@fairlead/live-session/host";
import type { ReviewedFile } from "@fairlead/session-http/client";

export interface Step {
  from: string;
  to: string;
  edits?: string | undefined;
}

export interface PageSources {
  events(session: string): AsyncIterable<StoredEvent>;
  /** Of one step, or else of the whole session. Without it, the page only names the files. */
  review?(this: void, steps: Step[] | undefined, options: { maxBytes: number }): Promise<{ files: ReviewedFile[] }>;
}

/** One self-contained page. */
export declare function renderPage(name: string, sources: PageSources): Promise<string>;
