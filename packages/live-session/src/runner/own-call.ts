// What a call that the agent runs can ask of the host.
import type { Channel } from "@fairlead/frame-codec";
import { describeIssues } from "@fairlead/internals";
import type { NoteKind } from "@fairlead/tool-stream";
import { invalid } from "../errors.ts";
import * as frames from "../protocol/frames.ts";
import { jsonFault } from "../protocol/json-fault.ts";
import type { OwnCallContext } from "./adapter.ts";

export function reachOf(
  channel: Channel,
  ref: number,
  signal: AbortSignal,
): Pick<OwnCallContext, "progress" | "waitFor" | "notes"> {
  const use = async (action: frames.NoteAction): Promise<{ key: string; value: unknown }[]> =>
    (await channel.request(frames.ownCallNotes, { ref, action })).notes;
  const read = async <Value>(kind: NoteKind<Value>, key?: string): Promise<Map<string, Value>> => {
    const notes = await use({ do: "get", kind: { name: kind.name }, key });
    return new Map(notes.map((note) => [note.key, checked(kind, note.key, note.value)]));
  };
  return {
    progress: (text) => channel.post(frames.ownCallOutput, { ref, text }),
    async waitFor({ signal: own, ...request }) {
      requireJson("waitFor.details", request.details);
      const options = { signal: own ? AbortSignal.any([signal, own]) : signal };
      const { is_expired: isExpired, answer } = await channel.request(frames.ownCallWait, { ...request, ref }, options);
      return { isExpired, answer };
    },
    notes: {
      get: async (kind, key) => (await read(kind, key)).get(key),
      all: (kind) => read(kind),
      async set(kind, key, given) {
        const { name, maxKeys, endsWithTask, isListed } = kind;
        const value = given === undefined ? undefined : checked(kind, key, given);
        requireJson(`The note "${name}"`, value);
        await use({ do: "set", kind: { name, maxKeys, endsWithTask, isListed }, key, value });
      },
      save: () => use({ do: "save" }).then(() => undefined),
    },
  };
}

function checked<Value>({ name, schema }: NoteKind<Value>, key: string, value: unknown): Value {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw invalid(`The note "${name}" of ${JSON.stringify(key)} does not fit its schema: ${describeIssues(error)}`);
}

/** A frame would change such a value in silence, as it does a `Date`. */
function requireJson(what: string, value: unknown): void {
  const fault = value !== undefined && jsonFault(value);
  if (fault) throw invalid(`${what} must be JSON, and holds ${fault}`);
}
