// Which names an owner may give to a new session. All owners share one set of them.
import { hash } from "node:crypto";
import type { Store } from "@fairlead/durable-outbox";
import { nameTaken, SessionHttpError } from "./errors.ts";
import { findSession } from "./reading.ts";
import type { Target, Work } from "./work/work.ts";

const CHILD_NAME = /\.call_\d\w*$/;

export async function checkNewName(store: Store, work: Work, { name, owner }: Target): Promise<void> {
  if (owner === undefined) return;
  if (CHILD_NAME.test(name))
    throw new SessionHttpError("invalid_option", `A name that ends as "${name}" does is kept for a child session`);
  // In this order, since a name is kept before its session goes.
  const found = await findSession(store, work, name);
  if (found && found.entry.owner !== owner) throw nameTaken(name);
  const kept = await store.list({ prefix: keptPrefix(name) });
  if (!found && kept.some((log) => log.name !== keptLog(name, owner))) throw nameTaken(name);
}

/** Folders, keys and late requests that go by a deleted session's name must never become another owner's. */
export async function keepName(store: Store, { name, owner }: Target): Promise<void> {
  if (owner !== undefined) await (await store.openLog(keptLog(name, owner))).close();
}

/** A stored format: an empty log. */
function keptLog(name: string, owner: string): string {
  return keptPrefix(name) + hash("sha256", owner);
}

function keptPrefix(name: string): string {
  return `deleted/${hash("sha256", name)}/`;
}
