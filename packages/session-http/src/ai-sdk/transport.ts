import type { Message } from "@fairlead/live-session/host";
import { type ChatTransport, generateId, type UIMessage, type UIMessageChunk } from "ai";
import type { SessionClient } from "../client.ts";
import { SessionHttpError, unlessMissing } from "../errors.ts";
import { readRuns } from "./runs.ts";
import { chunksOf, type Following, type Place, streamOf } from "./stream.ts";

export interface ChatTransportOptions {
  /** Hears that a run could not be stopped, which `stop()` has no way to say. Default: the browser's `reportError`. */
  onStopFailed?(this: void, error: unknown): void;
}

/** Stands for the message that creates a session, whose id the server chooses. */
const FIRST = Symbol("first");
const ALL = Number.POSITIVE_INFINITY;

type Plan = Omit<Following, "client" | "name" | "unfinished">;

/** The approvals that the user has answered in this message, and that the session has not confirmed. */
export function answersIn({ parts }: UIMessage): { id: string; answer: boolean | string }[] {
  return parts.flatMap((part) => {
    if (!("approval" in part) || part.state !== "approval-responded") return [];
    const { id, approved, reason } = part.approval;
    return { id, answer: approved || reason || false };
  });
}

/**
 * A transport for `useChat`. The chat's `id` is the session's name, and its first message creates the session. Only the
 * newest message is sent, since the history is the journal's. `stop()` aborts the run; closing the page does not.
 * `useChat` also stops a chat that it made itself when its component unmounts, so give it a `Chat` of your own.
 *
 * - A message may hold text and images. During a wait, it stays queued behind the answer.
 * - A tool part's output is the text that the model saw, parsed if that is a JSON object or list.
 * - Text that broke off is taken back. If another process runs the session, a reply appears only when it ends.
 * - A run that did not complete is the chat's `error`. `regenerate` and an edit abort any run first.
 */
export function chatTransport<Shown extends UIMessage = UIMessage>(
  client: SessionClient,
  options: ChatTransportOptions = {},
): ChatTransport<Shown> {
  return transportOf(client, new Map(), options);
}

export function transportOf<Shown extends UIMessage>(
  client: SessionClient,
  unfinished: Following["unfinished"],
  { onStopFailed = (globalThis as { reportError?: (error: unknown) => void }).reportError }: ChatTransportOptions,
): ChatTransport<Shown> {
  /** The last stop or message. A stop must land after its own message, and before the next. */
  let settled: Promise<unknown> = Promise.resolve();
  let resumes = 0;
  /** The session's id for each of the chat's messages that this transport has tried to send. A loaded one has that id itself. */
  const sentAs = new Map<string, string | typeof FIRST>();

  function open(name: string, plan: Plan | undefined, stop: AbortSignal | undefined): ReadableStream<UIMessageChunk> {
    const resumesBefore = resumes;
    const abortRun = (): void => {
      // A chat also aborts the stream that it is about to replace with a resumed one.
      settled = settled
        .then(() => (resumes === resumesBefore ? client.abort(name) : undefined))
        .catch(onStopFailed ?? (() => {}));
    };
    if (stop?.aborted) abortRun();
    stop?.addEventListener("abort", abortRun);
    return streamOf(async function* (cancelled) {
      try {
        if (plan)
          yield* chunksOf({ ...plan, client, name, unfinished }, stop ? AbortSignal.any([cancelled, stop]) : cancelled);
      } finally {
        stop?.removeEventListener("abort", abortRun);
      }
    });
  }

  /** Undefined if the run only waits, so that the message stays queued behind its answer. */
  async function send(
    name: string,
    shown: UIMessage,
    isAgain: boolean,
    signal?: AbortSignal,
  ): Promise<Plan | undefined> {
    const id = generateId();
    // The chat keeps a message that is refused, too.
    if (!isAgain) sentAs.set(shown.id, id);
    const message = messageOf(shown);
    if (isAgain) await takeBack(name, shown.id, signal);
    sentAs.set(shown.id, id);
    const page = await client.history(name, { limit: 1, signal }).catch(unlessMissing);
    if (!page) sentAs.set(shown.id, FIRST);
    // No signal from here on: once it is sent, only an abort can take it back.
    if (!page) return client.create({ name, message }).then(() => ({ after: 0 }));
    if (page.session.status === "waiting") return client.send(name, message, { id }).then(() => undefined);
    return {
      after: page.through,
      async send() {
        signal?.throwIfAborted();
        const sending = client.send(name, message, { id });
        settled = sending.catch(() => {});
        return (await sending).id;
      },
    };
  }

  /** Takes the session back to just before this message, with its files if the server keeps any. */
  async function takeBack(name: string, shownId: string, signal: AbortSignal | undefined): Promise<void> {
    const id = sentAs.get(shownId) ?? shownId;
    for (const count of id === FIRST ? [ALL] : [0, ALL]) {
      const { ended, underWay } = await readRuns(client, name, { count, signal });
      const found = [...ended.flat(), ...(underWay ?? [])].find(
        (event) => event.type === "user_message" && (id === FIRST || event.messageId === id),
      );
      if (!found) continue;
      if (underWay) await client.abort(name, { signal });
      const to = found.seq - 1;
      await client.undo(name, { to }).catch((error: unknown) => {
        if (!(error instanceof SessionHttpError && error.code === "not_offered")) throw error;
        return client.undo(name, { to, keepsFiles: true });
      });
      return;
    }
    if (!sentAs.has(shownId))
      throw new SessionHttpError("not_found", "The session has no such message now: load the chat again with loadChat");
    // It never arrived, but a later one may have, which the chat has now dropped.
    const shownIds = [...sentAs.keys()];
    const later = shownIds[shownIds.indexOf(shownId) + 1];
    if (later !== undefined) await takeBack(name, later, signal);
  }

  async function answer(name: string, reply: UIMessage | undefined): Promise<Plan> {
    const { from, through } = (reply?.metadata as { session?: Partial<Place> } | undefined)?.session ?? {};
    if (!reply || from === undefined)
      throw new SessionHttpError("invalid_option", "There is no message or answer to send");
    const answers = answersIn(reply);
    for (const { id, answer: given } of answers) {
      // If someone else was first, the stream shows their answer.
      await client.answer(name, id, given).catch((error: unknown) => {
        if (!(error instanceof SessionHttpError && error.code === "already_answered")) throw error;
      });
    }
    return { after: from - 1, shownThrough: through, answered: answers.map(({ id }) => id) };
  }

  return {
    resumeStreamIsReplay: true,
    async sendMessages({ chatId, trigger, messageId, messages, abortSignal }) {
      const named = messages.findLast(({ id }) => id === messageId);
      const isAgain = trigger === "regenerate-message" || named?.role === "user";
      await settled;
      const last = named ?? messages.at(-1);
      if (isAgain && last?.role !== "user")
        throw new SessionHttpError("invalid_option", "Only the reply to a message of the user's can be regenerated");
      const plan = last?.role === "user" ? await send(chatId, last, isAgain, abortSignal) : await answer(chatId, last);
      return open(chatId, plan, abortSignal);
    },
    async reconnectToStream({ chatId, abortSignal }) {
      resumes++;
      const { ended, underWay, through } = await readRuns(client, chatId, { count: 0, signal: abortSignal });
      abortSignal?.throwIfAborted();
      // The run may have ended since the chat last saw it. Then there is nothing to stop.
      const missed = ended.find(([first]) => first?.seq === unfinished.get(chatId));
      if (missed) return open(chatId, { after: missed.at(-1)?.seq ?? through, backlog: missed }, undefined);
      return underWay ? open(chatId, { after: through, backlog: underWay }, abortSignal) : null;
    },
  };
}

function messageOf({ parts }: UIMessage): Message {
  const content = parts.map((part) => {
    if (part.type === "text") return { type: "text" as const, text: part.text };
    const [, mimeType, data] = (part.type === "file" && /^data:(image\/[\w.+-]+);base64,(.*)$/s.exec(part.url)) || [];
    if (mimeType && data) return { type: "image" as const, mimeType, data };
    const what = part.type === "file" ? `the file ${part.filename ?? part.mediaType}` : `a part of type ${part.type}`;
    throw new SessionHttpError("invalid_option", `A message holds text, and images as data URLs, but not ${what}`);
  });
  const [only] = content;
  return content.length === 1 && only?.type === "text" ? only.text : content;
}
