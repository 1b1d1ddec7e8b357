// What an operation is given, and how it finds its session.
import type { Store } from "@fairlead/durable-outbox";
import type { InputOf, RouteName } from "./api/routes.ts";
import { notFound, SessionHttpError } from "./errors.ts";
import type { Access, SessionFiles, SessionHandlerOptions, Settings } from "./options.ts";
import { findSession, type Found, rootOf } from "./reading.ts";
import type { Streams } from "./stream/streams.ts";
import type { Target, Work } from "./work/work.ts";

export interface Call extends Pick<SessionHandlerOptions<never>, "files" | "copy" | "remove"> {
  store: Store;
  settings: Settings;
  work: Work;
  streams: Streams;
  /** The user's, if the handler has owners. */
  owner: string | undefined;
  request: Request;
  /** From the path, and the name as it is stored. Empty where the path has none. */
  name: string;
  id: string;
  /** Aborted when the handler closes. */
  closing: AbortSignal;
  /** Aborted when its grace is over too. */
  cutOff: AbortSignal;
  may(access: Access): boolean | string | Promise<boolean | string>;
}

export type Operations = { [Name in RouteName]: (call: Call, input: InputOf<Name>) => Promise<object> };

/** No refusal tells whether the session exists. `seq` is an event of it that the client names. */
export async function reach(call: Call, action: Access["action"], seq = 0): Promise<Found & { target: Target }> {
  const { store, work, name, owner } = call;
  const found = await findSession(store, work, name);
  const root = await rootOf(store, found?.entry ?? { name });
  if (owner !== undefined && root.owner !== owner) throw notFound(name);
  await allow(call, accessTo(root, action));
  if (root.name !== name && action !== "read") {
    const problem = `Session "${name}" is a child of "${root.name}": use that session instead`;
    throw new SessionHttpError("invalid_option", problem);
  }
  if (!found) throw notFound(name);
  if (seq > 0 && seq < found.firstSeq - 1)
    throw new SessionHttpError("not_found", `Event ${seq} is of an earlier session named "${name}", which was removed`);
  return { ...found, target: { name, owner: root.owner, signal: readingSignal(call) } };
}

export function accessTo(
  { name, owner }: { name: string; owner?: string | undefined },
  action: Access["action"],
): Access {
  return { action, name, ...(owner !== undefined && { owner }) };
}

export async function allow({ may }: Call, access: Access): Promise<void> {
  const verdict = await may(access);
  if (verdict === true) return;
  throw new SessionHttpError("forbidden", verdict || `You may not ${access.action} here: session "${access.name}"`);
}

export async function withFiles<Result>(
  { work, files, name }: Call,
  signal: AbortSignal,
  use: (files: SessionFiles, isQueues: boolean) => Promise<Result>,
): Promise<Result> {
  const queues = await work.files?.(name, signal);
  const opened = queues ?? (await files?.(name, signal));
  if (!opened) {
    const problem = "This server keeps no files, so it offers no diff or fork, and undo only with keepsFiles";
    throw new SessionHttpError("not_offered", problem);
  }
  return use(opened, queues !== undefined).finally(() => opened.close());
}

export function readingSignal({ request, closing }: Call): AbortSignal {
  return AbortSignal.any([request.signal, closing]);
}
