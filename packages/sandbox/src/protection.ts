// Unlike a read-only mount, this also holds for a path that does not exist yet, and for a file that the host replaces.
import { toText } from "@fairlead/internals/byte-paths";
import type { Intent } from "./trace/notice.ts";

/** Gives the reason why a path of the host's must stay as it is. With `isTree`, all below it would change too. */
export type Protection = (path: string, isTree: boolean) => string | undefined;

export function objectionTo({ does, path, from, linked }: Intent, protection: Protection): string | undefined {
  const ask = (name: string | undefined, isTree: boolean): string | undefined =>
    name === undefined ? undefined : protection(toText(name), isTree);
  return ask(path, does === "move" || does === "link") ?? ask(from, true) ?? ask(linked, false);
}
