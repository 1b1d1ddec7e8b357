// The host's stand-in for a tool that the agent runs itself. Running it tells the runner to go ahead.
import type { Channel } from "@fairlead/frame-codec";
import { jsonBytes } from "@fairlead/internals";
import { type Notes, type Tool, type ToolContext, toolContent, type WriteListener } from "@fairlead/tool-stream";
import { z } from "zod";
import { invalid } from "../errors.ts";
import * as frames from "../protocol/frames.ts";
import { jsonFault } from "../protocol/json-fault.ts";
import type { SessionToolContext } from "./options.ts";

/** What a record costs beyond the request that causes it. */
const RECORD_BYTES = 1024;

type AtWork = ToolContext & SessionToolContext;

/** Made for one call. */
export interface OwnTool extends Tool<SessionToolContext> {
  /** Set once the call is over, unless it ran to its end. */
  outcome?: "not_run" | "unknown" | undefined;
}

/** The calls that one runner's agent runs. */
export class OwnTools {
  /** Set if the runner gives every write to `willWrite`. */
  reportsWrites = false;
  readonly #atWork = new Map<number, AtWork>();
  readonly #gone = Promise.withResolvers<void>();
  readonly #hostWrites: WriteListener | undefined;

  constructor(hostWrites: WriteListener | undefined) {
    this.#hostWrites = hostWrites;
  }

  /** For a write of which the runner cannot say whose it is. It counts for the call at work that began last, or for none. */
  readonly willWrite: WriteListener = (write) =>
    ([...this.#atWork.values()].findLast(({ files }) => files)?.files?.willWrite ?? this.#hostWrites)?.(write);

  readonly contextOf = (callId: string): AtWork | undefined =>
    [...this.#atWork.values()].find((call) => call.callId === callId);

  /** Serves the calls that are at work. `charge` is told of each request that may add to the journal. */
  serve(channel: Channel, charge: (bytes: number) => void): void {
    const callOf = (ref: number): AtWork => {
      const call = this.#atWork.get(ref);
      if (!call) throw new TypeError("The tool call has ended");
      return call;
    };
    channel.on(frames.ownCallOutput, ({ ref, text }) => this.#atWork.get(ref)?.progress(text));
    channel.handle(frames.ownCallWait, async ({ ref, ...request }, { signal }) => {
      charge(RECORD_BYTES + jsonBytes(request));
      // A wait outlasts its runner, so only a runner that is still there can take it back. A channel that ends
      // cancels its requests just before its own signal says so.
      const withdrawn = new AbortController();
      const withdraw = (): void => (channel.signal.aborted ? undefined : withdrawn.abort(signal.reason));
      signal.addEventListener("abort", () => queueMicrotask(withdraw));
      const { isExpired, answer } = await callOf(ref).waitFor({ ...request, signal: withdrawn.signal });
      return { is_expired: isExpired, answer };
    });
    channel.handle(frames.ownCallNotes, async ({ ref, action }) => {
      if (action.do === "set") charge(RECORD_BYTES + jsonBytes(action));
      return { notes: await useNotes(callOf(ref).notes, action) };
    });
  }

  /** The runner and all that it started have ended. */
  close(): void {
    this.#gone.resolve();
  }

  toolFor(channel: Channel, { name, ref = 0, own = {} }: frames.ToolRequest): OwnTool {
    const { readOnly, idempotent, writes = this.reportsWrites && !readOnly ? [] : undefined } = own;
    const tool: OwnTool = {
      name,
      description: "",
      inputSchema: {},
      readOnly,
      idempotent,
      ...(writes && { writes: () => writes }),
      execute: async (_input, context) => {
        const { callId, idempotencyKey } = context;
        this.#atWork.set(ref, context);
        try {
          // No signal: the agent is aborted as a whole, and only its answer shows what became of the call.
          const given = await channel.request(frames.ownCall, {
            ref,
            call_id: callId,
            idempotency_key: idempotencyKey,
          });
          tool.outcome = given.outcome;
          const value = given.value === undefined || jsonFault(given.value) ? undefined : given.value;
          return toolContent(given.parts ?? given.content, { isError: given.is_error ?? false, value });
        } catch (error) {
          tool.outcome = "unknown";
          // The call's files are looked at next, so it must not be writing any more.
          if (channel.signal.aborted) await this.#gone.promise;
          throw error;
        } finally {
          this.#atWork.delete(ref);
        }
      },
    };
    return tool;
  }
}

/** The runner checks values against their schemas. It is not trusted with the notes by which the host decides. */
async function useNotes(notes: Notes, action: frames.NoteAction): Promise<{ key: string; value: unknown }[]> {
  if (action.do === "save") return notes.save().then(() => []);
  const kind = { ...action.kind, schema: z.unknown() };
  if (kind.name.startsWith("fairlead.")) throw invalid(`The note "${kind.name}" is the host's own`);
  if (action.do === "set") {
    notes.set(kind, action.key, action.value);
    return [];
  }
  const found = action.key === undefined ? notes.all(kind) : new Map([[action.key, notes.get(kind, action.key)]]);
  return [...found].flatMap(([key, value]) => (value === undefined ? [] : { key, value }));
}
