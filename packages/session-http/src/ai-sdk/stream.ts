// One UI message stream: a run from its first message, until it ends or only waits.
import type { SessionEvent, StoredEvent } from "@fairlead/live-session/host";
import type { UIMessageChunk } from "ai";
import type { SessionClient } from "../client.ts";
import { Reply } from "./reply.ts";
import { replyIdOf } from "./runs.ts";

/** Kept as a message's `metadata.session`, so that its stream can go on after an approval. */
export interface Place {
  /** The `seq` of the run's first message, and of the last event that the assistant's message shows. */
  from: number;
  through: number;
}

export interface Following {
  client: SessionClient;
  name: string;
  after: number;
  /** The run's events up to `after`, for a stream that joins it late. */
  backlog?: StoredEvent[];
  /** Sends the message with which the run starts, and gives its id. It is called once no live event can be missed. */
  send?(this: void): Promise<string>;
  /** The chat has the events up to this one already. */
  shownThrough?: number;
  /** The waits that have been answered, though the journal may not say so yet. */
  answered?: readonly string[];
  /** Where the run starts, by the session's name, for as long as the chat has not been shown its end. */
  unfinished: Map<string, number>;
}

export async function* chunksOf(following: Following, signal: AbortSignal): AsyncGenerator<UIMessageChunk> {
  const { client, name, after, backlog, send, shownThrough = 0, answered = [], unfinished } = following;
  const reply = new Reply();
  const { story } = reply;
  let place: Place | undefined;
  let messageId: string | undefined;

  function* take(event: SessionEvent): Generator<UIMessageChunk> {
    if (!place && event.type === "user_message" && event.messageId === (messageId ?? event.messageId)) {
      place = { from: event.seq, through: event.seq };
      unfinished.set(name, event.seq);
      yield { type: "start", messageId: replyIdOf(event) };
    }
    if (!place) return;
    const chunks = reply.add(event);
    if ("seq" in event) place.through = event.seq;
    if (place.through > shownThrough) yield* chunks;
  }
  /** The last chunks, if the stream ends after this event. */
  function endAt(event: SessionEvent | undefined): UIMessageChunk[] {
    const staysWaiting = story.status === "waiting" && !answered.some((id) => story.waits.has(id));
    if (!place || place.through < shownThrough || (story.pending.length > 0 && !staysWaiting)) return [];
    if (!staysWaiting) unfinished.delete(name);
    const hasFailed = event?.type === "result" && event.reason !== "completed" && event.reason !== "aborted";
    return [
      { type: "message-metadata", messageMetadata: { session: place } },
      hasFailed ? { type: "error", errorText: event.error ?? `The run ended as ${event.reason}` } : { type: "finish" },
    ];
  }

  for (const event of backlog ?? []) yield* take(event);
  let end = endAt(backlog?.at(-1));
  if (end.length > 0) return yield* end;
  if (backlog) reply.mute();

  const [tried, over] = [Promise.withResolvers<void>(), new AbortController()];
  const events = client.events(name, {
    after,
    signal: AbortSignal.any([signal, over.signal]),
    onConnection({ isConnected }) {
      tried.resolve();
      if (!isConnected) reply.mute();
    },
  });
  try {
    const first = events.next();
    await Promise.race([first, tried.promise]);
    messageId = await send?.();
    for (let next = await first; !next.done; next = await events.next()) {
      yield* take(next.value);
      if ((end = endAt(next.value)).length > 0) break;
    }
  } finally {
    over.abort();
  }
  yield* end;
}

/** `signal` aborts when the reader cancels. */
export function streamOf<Chunk>(
  chunks: (signal: AbortSignal) => AsyncIterator<Chunk> | Iterator<Chunk>,
): ReadableStream<Chunk> {
  const cancelled = new AbortController();
  const iterator = chunks(cancelled.signal);
  return new ReadableStream({
    async pull(controller) {
      const next = await iterator.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    cancel: (reason) => cancelled.abort(reason),
  });
}
