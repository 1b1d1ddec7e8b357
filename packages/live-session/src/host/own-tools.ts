// The host's stand-in for a tool that the agent runs itself. Running it tells the runner to go ahead.
import type { Channel } from "@fairlead/frame-codec";
import { type Tool, type ToolFiles, toolContent, type WriteListener } from "@fairlead/tool-stream";
import * as frames from "../protocol/frames.ts";
import { jsonFault } from "../protocol/json-fault.ts";
import type { SessionToolContext } from "./options.ts";

/** Made for one call. */
export interface OwnTool extends Tool<SessionToolContext> {
  /** Set once the call is over, unless it ran to its end. */
  outcome?: "not_run" | "unknown" | undefined;
}

/** The calls that one runner's agent runs. */
export class OwnTools {
  /** Set if the runner gives every write to `willWrite`. */
  reportsWrites = false;
  readonly #atWork = new Map<number, { progress(text: string): void; files: ToolFiles | undefined }>();
  readonly #gone = Promise.withResolvers<void>();
  /** Hears the writes while no call is at work. */
  #lastWriter: WriteListener | undefined;

  constructor(hostWrites: WriteListener | undefined) {
    this.#lastWriter = hostWrites;
  }

  /** A write counts for the call that began last. With none at work it is a background command's, from an earlier call. */
  readonly willWrite: WriteListener = (write) =>
    ([...this.#atWork.values()].findLast(({ files }) => files)?.files?.willWrite ?? this.#lastWriter)?.(write);

  output({ ref, text }: { ref: number; text: string }): void {
    this.#atWork.get(ref)?.progress(text);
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
      execute: async (_input, { callId, idempotencyKey, progress, files }) => {
        this.#atWork.set(ref, { progress, files });
        this.#lastWriter = files?.willWrite ?? this.#lastWriter;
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
