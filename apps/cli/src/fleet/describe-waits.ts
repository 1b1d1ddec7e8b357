import type { TaskWait } from "@fairlead/fleet";

const MAX_PREVIEW_CHARS = 80;

/** Describes the first wait in one line. The caller must escape it before printing. */
export function describeWaits([first, ...rest]: TaskWait[]): string {
  if (!first) return "";
  const { kind, id, name, preview, deadline } = first;
  const shown = preview.length > MAX_PREVIEW_CHARS ? `${preview.slice(0, MAX_PREVIEW_CHARS).toWellFormed()}…` : preview;
  const until = deadline === undefined ? "" : `, until ${new Date(deadline).toLocaleString("sv")}`;
  return `${kind} ${id}: ${name} ${shown}${until}${rest.length > 0 ? `, and ${rest.length} more` : ""}`;
}
