// Each owner has names of their own. All sessions share one store, so there a name starts with a mark of its owner.
// A name then tells nobody of another's session, and a folder that is named after it never passes to another owner.
import { hash } from "node:crypto";
import type { Store } from "@fairlead/durable-outbox";
import type { SessionEntry } from "./api/types.ts";
import { SessionHttpError } from "./errors.ts";
import { findSession, rootOf } from "./reading.ts";
import type { Work } from "./work/work.ts";

const LONGEST_STORED = 200;

/** A stored name stands for itself. So does that of a session which a program has made for this owner directly. */
export async function storedName(store: Store, work: Work, name: string, owner: string | undefined): Promise<string> {
  if (owner === undefined || givenName(name, owner) !== name) return name;
  const found = await findSession(store, work, name);
  if (found && (await rootOf(store, found.entry)).owner === owner) return name;
  const room = LONGEST_STORED - markOf(owner).length;
  if (name.length > room) throw new SessionHttpError("invalid_option", `A name may have ${room} characters at most`);
  return markOf(owner) + name;
}

export function givenName(stored: string, owner: string | undefined): string {
  return (stored.startsWith(markOf(owner)) && stored.slice(markOf(owner).length)) || stored;
}

export function asGiven(entry: SessionEntry, owner: string | undefined): SessionEntry {
  const given = { ...entry };
  for (const key of ["name", "parent", "forkedFrom"] as const)
    if (entry[key] !== undefined) given[key] = givenName(entry[key], owner);
  return given;
}

export function withGivenNames(message: string, owner: string | undefined): string {
  return message.replaceAll(`"${markOf(owner)}`, '"');
}

/** A stored format. */
function markOf(owner: string | undefined): string {
  return owner === undefined ? "" : `${hash("sha256", owner).slice(0, 16)}-`;
}
