// The index of each owner's sessions: an empty log for each, which any store can list by its prefix. An entry is made
// before its journal names the owner, and removed after the journal is. So it may be stale, and the journal decides.
import type { LogInfo, Store } from "@fairlead/durable-outbox";
import { OWNER } from "@fairlead/internals";
import { z } from "zod";
import { SessionError } from "../errors.ts";
import { digestOf } from "./digest.ts";
import { logName } from "./reader.ts";

export const ownerSchema = z.string().regex(OWNER.pattern, OWNER.rule);

const ownedSchema = z.object({ owner: z.string() });

/** From a journal's cursor, even that of a newer release. */
export function ownerOf(cursor: unknown): string | undefined {
  return ownedSchema.safeParse(cursor).data?.owner;
}

export function chooseOwner(name: string, stored: string | undefined, given: string | undefined): string | undefined {
  if (stored === undefined || given === undefined || stored === given) return stored ?? given;
  throw new SessionError("name_taken", `There is already a session named "${name}"`);
}

export async function addToIndex(store: Store, owner: string, name: string): Promise<void> {
  const entry = prefixOf(owner) + name;
  if (!(await store.stat(entry))) await (await store.openLog(entry)).close();
}

export async function removeFromIndex(store: Store, owner: string, name: string): Promise<void> {
  await store.delete(prefixOf(owner) + name);
  // The name may be in use again by now.
  if (await store.stat(logName(name))) await addToIndex(store, owner, name);
}

/** Newest first. */
export async function journalsOf(store: Store, owner: string): Promise<LogInfo[]> {
  const prefix = prefixOf(owner);
  const entries = await store.list({ prefix });
  const logs = await Promise.all(entries.map(({ name }) => store.stat(logName(name.slice(prefix.length)))));
  return logs.filter((log): log is LogInfo => ownerOf(log?.cursor) === owner).sort((a, b) => b.id - a.id);
}

function prefixOf(owner: string): string {
  return `owner/${digestOf(owner)}/`;
}
