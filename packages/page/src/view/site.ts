// What the components need of the page that they are on, whether live or static.
import { safeText } from "@fairlead/cli-kit/safe-text";
import type { Entry, EntryOf } from "@fairlead/live-session/story";
import type { FileChange } from "@fairlead/session-http/client";
import { type ComponentChildren, createContext, Fragment, options } from "preact";

export interface Site {
  /** Times are local, a call with no result is running, and what is folded is not drawn until it is opened. */
  isLive: boolean;
  /** Goes before each entry's id, since a static page holds several sessions. */
  idPrefix: string;
  /** What a call or a run changed. */
  changes(scope: { step: number } | { run: number }, files: { changes: FileChange[] }): ComponentChildren;
  child(call: EntryOf<"tool_call">, name: string): ComponentChildren;
  actions?(entry: Entry): ComponentChildren;
}

export const SiteContext = createContext(undefined as unknown as Site);

export function idOf({ idPrefix }: Pick<Site, "idPrefix">, { seq, type }: Entry): string {
  return `${idPrefix}${seq}${type === "host_lost" ? "-lost" : ""}`;
}

function visible(child: unknown): unknown {
  return typeof child === "string" ? safeText(child).toWellFormed() : Array.isArray(child) ? child.map(visible) : child;
}

// Preact keeps text from becoming markup. This keeps it from hiding or reordering what is around it, in every element.
options.vnode = ({ type, props }) => {
  const own = props as Record<string, unknown>;
  if (typeof type !== "string" && type !== Fragment) return;
  for (const key of ["children", "title", "alt"]) if (own[key]) own[key] = visible(own[key]);
};
