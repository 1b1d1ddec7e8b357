// The edit that a call of a file tool asks for: ours, or Claude Code's.
import { relative, resolve } from "node:path";
import { isWithin } from "@fairlead/internals";
import type { StandIn } from "@fairlead/sandbox";
import type { ProposedEdit } from "@fairlead/snapshots";
import { z } from "zod";

const text = z.string();
/** They are strict, since a diff must show all that a call would do. */
const EDITS: Record<string, z.ZodType<ProposedEdit>> = {
  edit: z.strictObject({ path: text, oldText: text, newText: text }),
  write: z.strictObject({ path: text, content: text }).transform(({ path, content }) => ({ path, newText: content })),
  Edit: z
    .strictObject({ file_path: text, old_string: text, new_string: text, replace_all: z.literal(false).optional() })
    .transform((given) => ({ path: given.file_path, oldText: given.old_string, newText: given.new_string })),
  Write: z
    .strictObject({ file_path: text, content: text })
    .transform(({ file_path: path, content }) => ({ path, newText: content })),
};

export function proposedEdit(
  call: { name: string; arguments: Record<string, unknown> },
  workspace: string,
  standIn: StandIn | undefined,
): ProposedEdit | undefined {
  const edit = Object.hasOwn(EDITS, call.name) ? EDITS[call.name]?.safeParse(call.arguments).data : undefined;
  // A tool may expand the first, and the second may lead through a link.
  if (!edit || /^~|(^|\/)\.\.(\/|$)/.test(edit.path)) return undefined;
  const given = resolve(workspace, edit.path);
  const isOriginal = standIn && isWithin(given, standIn.original) && !isWithin(given, workspace);
  const path = isOriginal ? resolve(standIn.copy, relative(standIn.original, given)) : given;
  return { ...edit, path: relative(workspace, path) };
}
